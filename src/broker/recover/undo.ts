// Takes back one agent's recent writes. The plan comes from the store, so it covers any machine.
import { readRecords } from "../../audit/read.js";
import type { Context } from "../../context.js";
import { describeAuthor, shortName } from "../../model/authors.js";
import { isServed, type ServedLane } from "../../model/catalog.js";
import { hasCode } from "../../model/errors.js";
import { BadToken, locate, type Metadata, writeConflict } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { admitWrite } from "../write/admit.js";
import type { SecretChange } from "../write/commit.js";
import { withFailureAudit } from "../write/record.js";
import { performWrite, type WriteOutcome } from "../write/submit.js";
import { type HistoryStep, stepsOf } from "./history.js";

export interface AgentSpan {
  agent: string;
  /** In milliseconds. */
  since: number;
}

export interface UndoPlan {
  detail: string;
  /** Absent where the secret is left alone. */
  revert?: { change: SecretChange; from: HistoryStep };
  /** The agent's work may be in place, and warden cannot take it back. */
  isStuck?: true;
}

export type LaneUndo = UndoPlan & { lane: ServedLane };

export async function planUndo(context: Context, sitting: AgentSpan): Promise<LaneUndo[]> {
  const [catalog, store] = await Promise.all([context.catalog(), context.store()]);
  const served = catalog.lanes.filter(isServed).filter(({ engine }) => engine !== "dynamic");
  const logged = new Set<string | undefined>();
  for (const { event, outcome, agent, caller, lane, catalog: file } of readRecords(
    context.folders,
    sitting.since,
  ))
    if (event === "write" && outcome === "ok" && agent && caller === sitting.agent && file === catalog.file)
      logged.add(lane);
  const written = new Set(served.filter(({ id }) => logged.has(id)).map(locate));
  const secrets = [...new Map(served.toReversed().map((lane) => [locate(lane), lane])).values()].reverse();

  const planFor = async (lane: ServedLane): Promise<UndoPlan | undefined> => {
    const untraced = (detail: string): UndoPlan | undefined =>
      written.has(locate(lane)) ? { detail, isStuck: true } : undefined;
    if (lane.engine === "kv1") return untraced("KV v1 keeps no earlier version");
    try {
      const metadata = await store.metadata(lane);
      return (
        (metadata && planSecret(metadata, sitting)) ??
        untraced("the audit log has a write that the store has no record of")
      );
    } catch (error) {
      if (error instanceof BadToken || !hasCode(error, "denied", "missing")) throw error;
      return { detail: error.message, isStuck: true };
    }
  };
  const plans = await mapConcurrently(secrets, async (lane) => ({ lane, plan: await planFor(lane) }));
  return plans.flatMap(({ lane, plan }) => (plan ? { lane, ...plan } : []));
}

/** Undefined when the agent did not touch the secret in that time. */
export function planSecret(metadata: Metadata, { agent, since }: AgentSpan): UndoPlan | undefined {
  const steps = stepsOf(metadata);
  const isTheirs = ({ author, action, createdAt }: HistoryStep): boolean =>
    author?.agent === true &&
    author.by === shortName(agent) &&
    Date.parse(action === "write" ? createdAt : author.at) >= since;
  const from = steps.at(-1);
  if (!from || !steps.some(isTheirs)) return undefined;
  const undone = steps.at(-2);
  if (from.author?.mode === "undo" && undone && isTheirs(undone)) return { detail: "already undone" };
  if (!isTheirs(from))
    return {
      detail: `changed since by ${from.author ? describeAuthor(from.author) : "someone outside warden"}`,
    };

  // The store may no longer keep the first versions, or their authors.
  const madeIt =
    Date.parse(from.author?.made ?? "") >= since && steps.every((step) => !step.author || isTheirs(step));
  const start = madeIt ? 0 : steps.findLastIndex((step) => !isTheirs(step)) + 1;
  const before = steps[start - 1];
  const earlier = steps.slice(0, start).some(isTheirs)
    ? "; its earlier writes stay, since someone built on them"
    : "";
  const stuck = (why: string): UndoPlan => ({
    detail: `the version before its writes ${why}`,
    isStuck: true,
  });
  if (!before && !madeIt && steps[0]?.version !== 1) return stuck("is no longer kept");
  if (before?.action === "write") {
    if (before.state === "destroyed") return stuck("is destroyed");
    return {
      detail: `restore v${before.version}${earlier}`,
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

export function revert(
  context: Context,
  lane: ServedLane,
  { change, from }: NonNullable<UndoPlan["revert"]>,
  message: string,
): Promise<WriteOutcome> {
  const intent = { mode: "undo", message };
  return withFailureAudit(context, lane, intent.mode, async () => {
    const base = await admitWrite(context, lane, change.action, intent);
    const isDeleted = base.fields.size === 0;
    if (base.version !== from.version || isDeleted !== (from.action === "delete")) throw writeConflict(lane);
    return performWrite(context, lane, base, change, intent);
  });
}
