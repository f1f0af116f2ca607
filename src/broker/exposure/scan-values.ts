// Reads the values to look for, and tells a lane with none from one whose value goes unsearched.
import type { Context } from "../../context.js";
import { fieldsOf, type ServedLane } from "../../model/catalog.js";
import { explain, hasCode, type WardenError } from "../../model/errors.js";
import { locate, MissingSecret } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { decide } from "../../rules/access.js";
import { type Parcel, readLane } from "../access/read-lane.js";

interface Readings {
  parcels: [ServedLane, Parcel][];
  /** The lanes that hold a value, or may, which could not be read. */
  failures: [ServedLane, WardenError][];
  empty: ServedLane[];
}

export async function readLanes(context: Context, lanes: readonly ServedLane[]): Promise<Readings> {
  const outcomes = await mapConcurrently(lanes, async (lane) => {
    const refusal = decide(context.caller, lane, { mode: "scan" });
    const outcome = refusal ?? (await readStored(context, lane).catch(explain));
    const details =
      outcome instanceof Error
        ? { outcome: outcome.code }
        : { outcome: outcome ? "ok" : "missing", version: outcome?.version };
    context.audit({ event: "taint", mode: "scan", lane: lane.id, ...details });
    return { lane, outcome: refusal && (await holdsNothing(context, lane)) ? undefined : outcome };
  });
  const parcels: Readings["parcels"] = [];
  const failures: Readings["failures"] = [];
  for (const { lane, outcome } of outcomes) {
    if (outcome instanceof Error) failures.push([lane, outcome]);
    else if (outcome) parcels.push([lane, outcome]);
  }
  // With no way into the store there is nothing to look for, and its own error says best what to do.
  const fault = failures.find(([, error]) => hasCode(error, "unreachable", "denied"));
  if (parcels.length === 0 && fault) throw fault[1];

  const isSearched = (lane: ServedLane, field: string): boolean =>
    parcels.some(([other, { secretFields }]) => locate(other) === locate(lane) && secretFields.has(field));
  return {
    parcels,
    failures: failures.filter(([lane]) => !fieldsOf(lane).every((field) => isSearched(lane, field))),
    empty: outcomes.flatMap(({ lane, outcome }) => (outcome ? [] : [lane])),
  };
}

/** Those of the lane's fields that are stored, if any are. */
async function readStored(context: Context, lane: ServedLane): Promise<Parcel | undefined> {
  try {
    return await readLane(context, lane);
  } catch (error) {
    if (!hasCode(error, "missing")) throw error;
  }
  const reading = await (await context.store()).read(lane).catch((error: unknown) => {
    if (!(error instanceof MissingSecret)) throw error;
  });
  const fields = fieldsOf(lane).filter((field) => reading?.fields.has(field));
  return fields.length > 0 ? readLane(context, lane, { fields }) : undefined;
}

/** For a lane that may not be read. Where the store will not say, it may hold a value. */
async function holdsNothing(context: Context, lane: ServedLane): Promise<boolean> {
  if (lane.engine !== "kv2") return false;
  try {
    return (await (await context.store()).metadata(lane))?.versions.at(-1)?.state !== "readable";
  } catch {
    return false;
  }
}
