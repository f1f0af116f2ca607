import type { ServedLane } from "../model/catalog/catalog.js";
import type { SecretChange, Wait } from "../model/change.js";
import { usageError, WardenError } from "../model/errors.js";
import {
  type AgentSpan,
  type AuthorRecord,
  describeAuthor,
  isInSpan,
  type VersionAction,
} from "../model/history/authors.js";
import type { CurrentSecret, History, Remembered } from "../model/remembered.js";
import type { Retention, VersionInfo, VersionList } from "../model/source.js";
import { shellWord } from "../text/text.js";

/** The version that a rollback restores. Unless told, it takes back the last step: a delete, or else a write. */
export function rollbackTarget(
  lane: ServedLane,
  { versions, currentVersion }: VersionList,
  to: number | undefined,
): number {
  const hint = `choose a version from \`warden history ${shellWord(lane.id)}\`, and give it with --to`;
  const isLive = versions.at(-1)?.state === "readable";
  const missing = (cause: string): Error => new WardenError("missing", `${lane.id} ${cause}`, hint);
  const isLastGood = ({ version, state }: VersionInfo): boolean =>
    state === (version === currentVersion ? "deleted" : "readable");
  const target = versions.findLast(to === undefined ? isLastGood : ({ version }) => version === to);
  if (!target && to === undefined) throw missing("has no earlier version that is readable");
  if (!target)
    throw missing(
      `${Number(to) > currentVersion ? "has no" : "no longer has"} version ${Number(to)}`,
    );
  if (target.state === "destroyed")
    throw new WardenError("missing", `version ${target.version} of ${lane.id} is destroyed`, hint);
  if (target.version === currentVersion && isLive)
    throw usageError(`version ${currentVersion} of ${lane.id} is the current one`, hint);
  return target.version;
}

/** Whether the version was exposed, and the current one is not known to be. */
export function bringsBackExposed({ taint }: History, version: number): boolean {
  const wasExposed = taint.exposures?.some((exposure) => exposure.version === version) ?? false;
  return wasExposed && taint.state !== "tainted";
}

export interface HistoryStep extends VersionInfo {
  action: VersionAction;
  /** Undefined where warden did not do it. */
  author: AuthorRecord | undefined;
}

/** Each write and delete, oldest first. */
function stepsOf({ versions, authorOf }: History): HistoryStep[] {
  return versions.flatMap((info) => {
    const actions: VersionAction[] = info.state === "readable" ? ["write"] : ["write", "delete"];
    return actions.map((action) => ({ ...info, action, author: authorOf(action, info.version) }));
  });
}

export interface UndoPlan {
  detail: string;
  /** Absent where the secret is left alone. */
  revert?: { change: Exclude<SecretChange, { action: "put" }>; from: HistoryStep };
  /** The agent's work may be in place, and warden cannot take it back. */
  isStuck?: true;
}

/** Undefined when the agent did not touch the secret in that time. */
export function planSecret(history: History, span: AgentSpan): UndoPlan | undefined {
  const { since } = span;
  const steps = stepsOf(history);
  const isTheirs = ({ author, action, createdAt }: HistoryStep): boolean =>
    author?.agent === true &&
    isInSpan(span, author) &&
    // A session's id is enough, so the server's clock does not matter then.
    (span.session !== undefined || Date.parse(action === "write" ? createdAt : author.at) >= since);
  const from = steps.at(-1);
  if (!from || !steps.some(isTheirs)) return undefined;
  const undone = steps.at(-2);
  if (from.author?.mode === "undo" && undone && isTheirs(undone))
    return { detail: "already undone" };
  if (!isTheirs(from))
    return {
      detail: `changed since by ${from.author ? describeAuthor(from.author) : "someone outside warden"}`,
    };

  // The store may no longer keep the first versions, or their authors.
  const madeIt =
    Date.parse(from.author?.made ?? "") >= since &&
    steps.every((step) => !step.author || isTheirs(step));
  const runStart = madeIt ? 0 : steps.findLastIndex((step) => !isTheirs(step)) + 1;
  // An import takes the values out of their files. Only warden sets `mode`, so it can be trusted.
  const afterImport = steps.findLastIndex(({ author }) => author?.mode === "import") + 1;
  if (afterImport === steps.length)
    return {
      detail: `an import stored v${from.version}, which may be the only copy; \`warden export --dotenv\` puts it back in the files, and \`warden ${from.version > 1 ? "rollback" : "delete"}\` takes it out of the store`,
    };
  const start = Math.max(runStart, afterImport);
  const before = steps[start - 1];
  let earlier = "";
  if (start > runStart) earlier = "; what it imported stays";
  else if (steps.slice(0, start).some(isTheirs))
    earlier = "; its earlier writes stay, since someone built on them";
  const stuck = (why: string): UndoPlan => ({
    detail: `the version before its writes ${why}`,
    isStuck: true,
  });
  if (!before && !madeIt && steps[0]?.version !== 1) return stuck("is no longer kept");
  if (before?.action === "write") {
    if (before.state === "destroyed") return stuck("is destroyed");
    const exposed = bringsBackExposed(history, before.version)
      ? ", which was exposed, so the lane will be tainted again"
      : "";
    return {
      detail: `restore v${before.version}${exposed}${earlier}`,
      revert: { change: { action: "rollback", to: before.version }, from },
    };
  }
  // With no record, the version may have been deleted before the agent came, or after.
  if (before && !before.author) return stuck(`is ${before.state}`);
  if (from.action === "delete") return { detail: "it is deleted again, as it was before" };
  const why = before ? "it was deleted before" : "the agent created it";
  return {
    detail: `delete v${from.version}, as ${why}${earlier}`,
    revert: { change: { action: "delete" }, from },
  };
}

/** Whether `version` is the last one before an unbroken run of that agent's recent, unreviewed writes. */
export function isUndoBaseline(
  { authorOf }: Pick<Remembered, "authorOf">,
  version: number,
  current: number,
  span: AgentSpan,
): boolean {
  const isTheirs = (at: number): boolean | undefined => {
    const author = authorOf("write", at);
    if (!author) return undefined;
    const isRecent = Date.parse(author.at) >= span.since;
    return author.agent && isInSpan(span, author) && author.approvedBy === undefined && isRecent;
  };
  // The write that is about to be made is theirs.
  if (version < 1 || isTheirs(version) || !(version === current || isTheirs(version + 1)))
    return false;
  // A server records an author just after the write, so a later version without one may be theirs too.
  for (let at = version + 2; at <= current; at++) if (isTheirs(at) === false) return false;
  return true;
}

/** The spans of `undo --since` whose starting version is kept. */
const UNDO_SPANS_MS = [3600_000, 24 * 3600_000];

/** A store keeps only its last versions, so a long run of writes would destroy the one that `undo` restores. */
export function waitForUndoBaseline(
  agent: Pick<AgentSpan, "agent" | "owner">,
  secret: CurrentSecret,
  { versions, kept, isGuess }: Retention,
  now: number,
): Wait | undefined {
  const current = secret.version;
  const isNeeded = (version: number): boolean =>
    UNDO_SPANS_MS.some((span) =>
      isUndoBaseline(secret, version, current, { ...agent, since: now - span }),
    );
  const lost = versions.find((version) => version <= current + 1 - kept && isNeeded(version));
  if (lost === undefined) return undefined;
  const doubt = isGuess
    ? "; the token may not read the mount's config, and no `warden policy apply` has recorded its max_versions for this secret"
    : "";
  const reason = `one more version could push out version ${lost}, the last before this agent's writes, which \`warden undo\` needs${doubt}`;
  return { rule: "retention", reason };
}
