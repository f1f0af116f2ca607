// What happened to a secret, from its metadata alone.
import type { ServedLane } from "../../model/catalog/catalog.js";
import { withLaneInHint } from "../../model/errors.js";
import type { AuthorRecord } from "../../model/history/authors.js";
import type { History } from "../../model/remembered.js";
import type { VersionInfo } from "../../model/source.js";
import { MissingSecret } from "../../model/store.js";
import { objectToMetadata } from "../../rules/session.js";
import type { Call } from "../call.js";

interface VersionHistory extends VersionInfo {
  isCurrent: boolean;
  isExposed: boolean;
  written?: AuthorRecord;
  deleted?: AuthorRecord;
}

/** Newest first. */
export async function history(call: Call, request: { lane: string }): Promise<VersionHistory[]> {
  const lane = await call.lane(request.lane);
  const { versions, currentVersion, taint, authorOf } = await readHistory(call, lane);
  const exposed = new Set(taint.exposures?.map(({ version }) => version));
  return versions.toReversed().map((info) => ({
    ...info,
    isCurrent: info.version === currentVersion,
    isExposed: exposed.has(info.version),
    written: authorOf("write", info.version),
    deleted: info.state === "readable" ? undefined : authorOf("delete", info.version),
  }));
}

/** Of a secret that has been written. */
export async function readHistory(call: Call, lane: ServedLane): Promise<History> {
  call.enforce(objectToMetadata(call.caller, lane), { mode: "metadata", lane: lane.id });
  try {
    const found = await call.stores.history(lane, { fresh: true });
    if (!found?.currentVersion) throw new MissingSecret(lane);
    return found;
  } catch (error) {
    throw withLaneInHint(error, lane);
  }
}
