// What a scan leaves on record: taint in the store, and a redaction in the audit log.
import type { ServedLane } from "../../model/catalog/catalog.js";
import { WardenError } from "../../model/errors.js";
import { exposedVersion, type LaneExposures, markChanges } from "../../model/history/exposure.js";
import { annotationText, applyChanges } from "../../model/marks.js";
import { type AnnotationChanges, type Annotations, locate } from "../../model/store.js";
import { objectToUse } from "../../rules/access.js";
import { objectToRedaction } from "../../rules/caller.js";
import type { Call } from "../call.js";
import { notifyOperator } from "../notify.js";
import { readMetadata } from "../recover/history.js";
import { rotationVerdict } from "../write/still-exposed.js";
import { keepMarks } from "./mark.js";

const MESSAGE = "found by warden scan";

/** Marks all of a lane's leaked versions in one write, with one notice. */
export async function markFound(call: Call, leak: LaneExposures): Promise<void> {
  const lane = await call.lane(leak.lane);
  call.enforce(objectToUse(call.caller, lane), { mode: "mark", lane: lane.id });
  const metadata = await readMetadata(call, lane);
  const { currentVersion } = metadata;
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

  const by = annotationText(call.caller.id, 128);
  let { annotations } = metadata;
  let changes: AnnotationChanges = {};
  for (const exposure of exposures) {
    changes = markChanges({ ...metadata, annotations }, exposure, by, MESSAGE);
    annotations = applyChanges(annotations, changes);
  }
  // Without a verdict the lane is `unconfirmed`, which is no reason to lose the mark.
  const verdict = await currentVerdict(call, lane, annotations, currentVersion).catch(() => ({}));
  await (await call.sourceOf(lane)).annotate(lane, { ...changes, ...verdict });
  await keepMarks(call, lane, exposures, {
    currentVersion,
    annotations: applyChanges(annotations, verdict),
  });
  for (const { version } of exposures)
    call.audit({ event: "taint", mode: "mark", outcome: "ok", lane: lane.id, version });
  await notifyOperator(call, {
    event: "taint",
    mode: "mark",
    lane: lane.id,
    version: newest,
    message: MESSAGE,
  });
}

/** What `put` would have recorded of the current version, had the mark come before it. */
async function currentVerdict(
  call: Call,
  lane: ServedLane,
  annotations: Annotations,
  version: number,
): Promise<AnnotationChanges> {
  if (exposedVersion(annotations) === version) return {};
  const { fields } = await (await call.sourceOf(lane)).read(lane, { version });
  return rotationVerdict(
    call,
    lane,
    { version: version - 1, fields: new Map(), annotations },
    fields,
  );
}

export function permitRedaction(call: Call): void {
  call.enforce(objectToRedaction(call.caller), { mode: "redact" });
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
