// What happened to a secret, from its metadata alone.
import { authorOf, type AuthorRecord } from "../../model/history/authors.js";
import type { ServedLane } from "../../model/catalog/catalog.js";
import { withLaneInHint } from "../../model/errors.js";
import { exposuresOf } from "../../model/history/exposure.js";
import { type Metadata, MissingSecret, type VersionInfo } from "../../model/store.js";
import { objectToMetadata } from "../../rules/session.js";
import { KeptMarks } from "../../stores/proposals/marks.js";
import type { Call } from "../call.js";

export interface VersionHistory extends VersionInfo {
  isCurrent: boolean;
  isExposed: boolean;
  written?: AuthorRecord;
  deleted?: AuthorRecord;
}

/** Newest first. */
export async function history(call: Call, request: { lane: string }): Promise<VersionHistory[]> {
  const { versions, annotations, currentVersion } = await readMetadata(
    call,
    await call.lane(request.lane),
  );
  const exposed = new Set(exposuresOf(annotations)?.map(({ version }) => version));
  return versions.toReversed().map((info) => ({
    ...info,
    isCurrent: info.version === currentVersion,
    isExposed: exposed.has(info.version),
    written: authorOf(annotations, "write", info.version),
    deleted: info.state === "readable" ? undefined : authorOf(annotations, "delete", info.version),
  }));
}

/** Of a secret that has been written. */
export async function readMetadata(call: Call, lane: ServedLane): Promise<Metadata> {
  call.enforce(objectToMetadata(call.caller, lane), { mode: "metadata", lane: lane.id });
  try {
    const store = await call.sourceOf(lane);
    const fresh = { fresh: true };
    const [metadata, marks] = await Promise.all([
      store.metadata(lane, fresh),
      KeptMarks.list(store, fresh),
    ]);
    if (!metadata?.currentVersion) throw new MissingSecret(lane);
    return await marks.inMetadata(lane, metadata);
  } catch (error) {
    throw withLaneInHint(error, lane);
  }
}
