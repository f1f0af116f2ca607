// A store keeps only its last versions, so a long run of writes would destroy the one that `undo` restores.
import type { Context } from "../../context.js";
import { authorOf, shortName } from "../../model/authors.js";
import type { ServedLane } from "../../model/catalog.js";
import { hasCode } from "../../model/errors.js";
import type { Annotations, Store } from "../../model/store.js";
import type { AgentSpan } from "../recover/undo.js";
import type { CurrentSecret } from "./commit.js";

/** A server's default. An agent's token cannot read the mount's own setting. */
const SERVER_VERSIONS = 10;
/** The spans of `undo --since` whose starting version is kept. */
const SITTINGS_MS = [3600_000, 24 * 3600_000];

/** The version that the calling agent's next write would push out, if `undo` needs it. */
export async function versionAtRisk(
  context: Context,
  lane: ServedLane,
  { version, annotations }: CurrentSecret,
): Promise<number | undefined> {
  if (lane.engine !== "kv2" || version === 0) return undefined;
  const oldest = version + 1 - (await versionsKept(await context.store(), lane));
  const isNeeded = SITTINGS_MS.some((span) =>
    isUndoBaseline(annotations, oldest, version, { agent: context.caller.id, since: Date.now() - span }),
  );
  return isNeeded ? oldest : undefined;
}

async function versionsKept(store: Store, lane: ServedLane): Promise<number> {
  if (store.kind === "local") return (await import("../../stores/local/store.js")).KEPT_VERSIONS;
  const metadata = await store.metadata(lane).catch((error: unknown) => {
    if (!hasCode(error, "denied")) throw error;
  });
  const kept = metadata?.versions.length ?? Infinity;
  // A lower limit shows once it has dropped a version.
  return metadata && kept < metadata.currentVersion ? Math.min(kept, SERVER_VERSIONS) : SERVER_VERSIONS;
}

/** Whether `version` is the last one before an unbroken run of that agent's recent, unreviewed writes. */
export function isUndoBaseline(
  annotations: Annotations,
  version: number,
  current: number,
  { agent, since }: AgentSpan,
): boolean {
  const isTheirs = (at: number): boolean | undefined => {
    const author = authorOf(annotations, "write", at);
    if (!author) return undefined;
    const isRecent = Date.parse(author.at) >= since;
    return author.agent && author.by === shortName(agent) && author.approvedBy === undefined && isRecent;
  };
  if (version < 1 || isTheirs(version) || !isTheirs(version + 1)) return false;
  // A server records an author just after the write, so a later version without one may be theirs too.
  for (let at = version + 2; at <= current; at++) if (isTheirs(at) === false) return false;
  return true;
}
