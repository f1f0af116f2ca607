// What a scan leaves on record: taint in the store, and a redaction in the audit log.
import { WardenError } from "../../model/errors.js";
import type { LaneExposures, Replacement, Taint } from "../../model/history/exposure.js";
import { locate } from "../../model/store.js";
import { objectToUse } from "../../rules/access.js";
import type { Call } from "../call.js";
import { readHistory } from "../recover/history.js";
import { findReplacement } from "../write/replacement.js";
import { markLane } from "./mark.js";

const MESSAGE = "found by warden scan";

export async function markFound(call: Call, leak: LaneExposures): Promise<void> {
  const lane = await call.lane(leak.lane);
  call.enforce(objectToUse(call.caller, lane), { mode: "mark", lane: lane.id });
  const history = await readHistory(call, lane);
  const { currentVersion } = history;
  const exposures = leak.exposures
    .map(({ version = currentVersion, fields }) => ({ version, fields }))
    .sort((a, b) => a.version - b.version);
  const newest = exposures.at(-1)?.version;
  if (newest === undefined || newest > currentVersion)
    throw new WardenError(
      "missing",
      `${locate(lane)} no longer has the version that was found`,
      "scan again",
    );

  // What `put` would have recorded of the current version, had the mark come before it.
  const compare = async (taint: Taint): Promise<Replacement | undefined> => {
    if (taint.version === currentVersion) return undefined;
    const source = await call.stores.sourceOf(lane);
    const { fields } = await source.read({ version: currentVersion });
    return findReplacement(call, lane, taint.exposures, fields);
  };
  // If that fails the lane is `unconfirmed`, which is no reason to lose the mark.
  await markLane(call, lane, history, { exposures, message: MESSAGE }, (taint) =>
    compare(taint).catch(() => undefined),
  );
}

/** Transcripts are the record of what an agent did, so it may not rewrite them. */
export function permitRedaction(call: Call): void {
  call.requirePerson("overwrite what a scan finds", "warden scan --redact", { mode: "redact" });
}

/** `isComplete` says that none of the lane's hits was left. */
export function endRedaction(
  call: Call,
  request: { lanes: { lane: string; isComplete: boolean }[] },
): void {
  permitRedaction(call);
  for (const { lane, isComplete } of request.lanes)
    call.audit({ event: "taint", mode: "redact", outcome: isComplete ? "ok" : "finding", lane });
}
