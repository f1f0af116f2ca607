// Reads the values to look for, and tells a lane with none from one whose value goes unsearched.
import { fieldsOf, type ServedLane, servedLanes } from "../../model/catalog.js";
import { explain, hasCode, ignoring, type WardenError } from "../../model/errors.js";
import type { SoughtValue } from "../../model/exposure.js";
import { locate, MissingSecret } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { objectToUse } from "../../rules/access.js";
import type { FetchedValues } from "../access/deliver.js";
import { readLane } from "../access/read-lane.js";
import type { Call } from "../call.js";

interface ValuesToScan {
  values: SoughtValue[];
  lanesRead: number;
  /** The lanes that hold a value, or may, which could not be read. */
  unread: { lane: string; reason: string }[];
  /** The lanes that have no stored value to look for. */
  dynamic: string[];
  empty: string[];
}

export async function valuesToScan(call: Call): Promise<ValuesToScan> {
  const served = servedLanes(await call.catalog());
  const stored = served.filter(({ engine }) => engine !== "dynamic");
  const outcomes = await mapConcurrently(stored, async (lane) => {
    const refusal = objectToUse(call.caller, lane);
    const outcome = refusal ?? (await readStored(call, lane).catch(explain));
    const details =
      outcome instanceof Error
        ? { outcome: outcome.code }
        : { outcome: outcome ? "ok" : "missing", version: outcome?.version };
    call.audit({ event: "taint", mode: "scan", lane: lane.id, ...details });
    return { lane, outcome: refusal && (await holdsNothing(call, lane)) ? undefined : outcome };
  });
  const fetched: [ServedLane, FetchedValues][] = [];
  const failures: [ServedLane, WardenError][] = [];
  for (const { lane, outcome } of outcomes) {
    if (outcome instanceof Error) failures.push([lane, outcome]);
    else if (outcome) fetched.push([lane, outcome]);
  }
  // With no way into the store there is nothing to look for, and its own error says best what to do.
  const fault = failures.find(([, error]) => hasCode(error, "unreachable", "denied"));
  if (fetched.length === 0 && fault) throw fault[1];

  const isSearched = (lane: ServedLane, field: string): boolean =>
    fetched.some(([other, { secretFields }]) => locate(other) === locate(lane) && secretFields.has(field));
  return {
    values: fetched.flatMap(([{ id }, { secretFields, version }]) =>
      [...secretFields].map(([field, secret]) => ({ lane: id, version, field, secret })),
    ),
    lanesRead: fetched.length,
    unread: failures
      .filter(([lane]) => !fieldsOf(lane).every((field) => isSearched(lane, field)))
      .map(([lane, error]) => ({ lane: lane.id, reason: error.message })),
    dynamic: served.flatMap(({ id, engine }) => (engine === "dynamic" ? id : [])),
    empty: outcomes.flatMap(({ lane, outcome }) => (outcome ? [] : lane.id)),
  };
}

/** Those of the lane's fields that are stored, if any are. */
async function readStored(call: Call, lane: ServedLane): Promise<FetchedValues | undefined> {
  const whole = await readLane(call, lane).catch(ignoring("missing"));
  if (whole) return whole;
  const reading = await (await call.store()).read(lane).catch((error: unknown) => {
    if (!(error instanceof MissingSecret)) throw error;
  });
  const fields = fieldsOf(lane).filter((field) => reading?.fields.has(field));
  return fields.length > 0 ? readLane(call, lane, fields) : undefined;
}

/** For a lane that may not be read. Where the store will not say, it may hold a value. */
async function holdsNothing(call: Call, lane: ServedLane): Promise<boolean> {
  if (lane.engine !== "kv2") return false;
  try {
    return (await (await call.store()).metadata(lane))?.versions.at(-1)?.state !== "readable";
  } catch {
    return false;
  }
}
