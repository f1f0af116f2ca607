// Reads the values for `scan` to look for, and reports which lanes are empty or unreadable.
import { isSetting } from "../../detect/stored.js";
import { fieldsOf, type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import { explain, hasCode, type WardenError } from "../../model/errors.js";
import type { SoughtValue } from "../../model/history/exposure.js";
import { isLeased } from "../../model/source.js";
import { locate } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { objectToBoundValue, objectToUse } from "../../rules/access.js";
import type { FetchedValues } from "../access/layered.js";
import { readLane } from "../access/read-lane.js";
import type { Call } from "../call.js";
import { onlyFields } from "../fields.js";

interface UnreadLane {
  lane: string;
  reason: string;
}

interface ValuesToScan {
  values: SoughtValue[];
  lanesRead: number;
  /** The lanes that hold a value, or may, which could not be read. */
  unread: UnreadLane[];
  /** The lanes whose current version was read, but not all earlier ones. */
  unreadEarlier: UnreadLane[];
  /** The lanes that have no stored value to look for. */
  dynamic: string[];
  empty: string[];
  catalogFile: string;
}

interface LaneValues {
  lane: ServedLane;
  versions: FetchedValues[];
  failure?: WardenError;
  earlierFailure?: WardenError;
}

export async function valuesToScan(call: Call): Promise<ValuesToScan> {
  const served = servedLanes(await call.catalog());
  const stored = served.filter((lane) => !isLeased(lane));
  const lanes = await mapConcurrently(stored, async (lane): Promise<LaneValues> => {
    const refusal = objectToUse(call.caller, lane);
    const read = refusal
      ? { lane, versions: [], failure: refusal }
      : withoutBound(call, await readVersions(call, lane));
    const event = { event: "taint", mode: "scan", lane: lane.id } as const;
    for (const { version } of read.versions) call.audit({ ...event, outcome: "ok", version });
    const failure = read.failure ?? read.earlierFailure;
    if (failure || read.versions.length === 0)
      call.audit({ ...event, outcome: failure?.code ?? "missing" });
    return refusal && (await holdsNothing(call, lane)) ? { lane, versions: [] } : read;
  });
  const fetched = lanes.filter(({ versions }) => versions.length > 0);
  // With no way into the store there is nothing to look for, and its own error says best what to do.
  const fault = lanes.find(({ failure }) => hasCode(failure, "unreachable", "denied"))?.failure;
  if (fetched.length === 0 && fault) throw fault;

  const isSearched = (lane: ServedLane, field: string): boolean =>
    fetched.some(
      (other) =>
        !other.failure &&
        locate(other.lane) === locate(lane) &&
        other.versions[0]?.secretFields.has(field),
    );
  return {
    values: fetched.flatMap(({ lane, versions }) =>
      versions.flatMap(({ secretFields, version }, age) =>
        [...secretFields]
          // A field may have been a public setting before it held a secret.
          .filter(([field, secret]) => age === 0 || !isSetting(field, secret))
          .map(([field, secret]) => ({ lane: lane.id, version, field, secret })),
      ),
    ),
    lanesRead: fetched.length,
    unread: lanes.flatMap(({ lane, failure }) =>
      failure && !fieldsOf(lane).every((field) => isSearched(lane, field))
        ? { lane: lane.id, reason: failure.message }
        : [],
    ),
    unreadEarlier: lanes.flatMap(({ lane, earlierFailure }) =>
      earlierFailure ? { lane: lane.id, reason: earlierFailure.message } : [],
    ),
    dynamic: served.filter(isLeased).map(({ id }) => id),
    empty: lanes.flatMap(({ lane, versions, failure, earlierFailure }) =>
      versions.length > 0 || failure || earlierFailure ? [] : lane.id,
    ),
    catalogFile: call.catalogFile().file,
  };
}

/** The search runs on the caller's side, where a bound value may not go. */
function withoutBound({ caller }: Call, read: LaneValues): LaneValues {
  const isBound = (field: string): boolean =>
    read.versions.some(({ bound }) => bound?.bindings.has(field));
  const failure = fieldsOf(read.lane).some(isBound)
    ? objectToBoundValue(caller, read.lane)
    : undefined;
  if (!failure) return read;
  const versions = read.versions.map((each) => ({
    ...each,
    secretFields: onlyFields(each.secretFields, (field) => !isBound(field)),
  }));
  return { ...read, versions, failure };
}

/** Every readable version, newest first. An earlier one that fails does not keep the others from being searched. */
async function readVersions(call: Call, lane: ServedLane): Promise<LaneValues> {
  const current = await readVersion(call, lane).catch(explain);
  if (current instanceof Error) return { lane, versions: [], failure: current };
  const read: LaneValues = { lane, versions: current.values ? [current.values] : [] };
  // Version 1 has nothing before it, which saves asking for the metadata.
  if (current.version <= 1) return read;

  const fail = (error: unknown): undefined => void (read.earlierFailure ??= explain(error));
  const list = await (await call.stores.versionsOf(lane)).list().catch(fail);
  for (const { version, state } of list?.versions.toReversed() ?? []) {
    if (version === current.version || state !== "readable") continue;
    const earlier = await readVersion(call, lane, version).catch(fail);
    if (earlier?.values) read.versions.push(earlier.values);
    if (hasCode(read.earlierFailure, "unreachable")) break;
  }
  return read;
}

/** Those of the lane's fields that a version holds, if any, and its number even if it is deleted. */
async function readVersion(
  call: Call,
  lane: ServedLane,
  version?: number,
): Promise<{ version: number; values?: FetchedValues }> {
  const read = await readLane(call, lane, fieldsOf(lane), { version });
  const number = read.version ?? read.lacking?.absence?.version ?? 0;
  return { version: number, values: read.values.size > 0 ? read : undefined };
}

/** For a lane that may not be read. Where the store will not say, it may hold a value. */
async function holdsNothing(call: Call, lane: ServedLane): Promise<boolean> {
  try {
    const list = await (await call.stores.versionsOf(lane)).list();
    return !list?.versions.some(({ state }) => state === "readable");
  } catch {
    return false;
  }
}
