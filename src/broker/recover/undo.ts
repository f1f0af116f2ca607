// Takes back one agent's recent writes. The plan comes from the store, so it covers any machine.
import { readRecords } from "../../audit/read.js";
import { type AgentSpan, type HistoryStep, isInSpan } from "../../model/authors.js";
import { type ServedLane, servedLanes } from "../../model/catalog.js";
import { hasCode } from "../../model/errors.js";
import { BadToken, locate, writeConflict } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { planSecret, type UndoPlan } from "../../rules/recovery.js";
import type { Call } from "../call.js";
import { writeLane, type Written } from "../write/submit.js";
import { readMetadata } from "./history.js";

export type LaneUndo = UndoPlan & { lane: string };

export async function planUndo(call: Call, span: AgentSpan): Promise<LaneUndo[]> {
  const [catalog, store] = await Promise.all([call.catalog(), call.store()]);
  const served = servedLanes(catalog).filter(({ engine }) => engine !== "dynamic");
  const logged = new Set<string | undefined>();
  for (const record of readRecords(call.folders, span.since)) {
    const { event, outcome, agent, caller: by, session, lane, catalog: file } = record;
    const isTheirs = agent && isInSpan(span, { by, session });
    if (event === "write" && outcome === "ok" && isTheirs && file === catalog.file) logged.add(lane);
  }
  const written = new Set(served.filter(({ id }) => logged.has(id)).map(locate));
  const secrets = [...new Map(served.toReversed().map((lane) => [locate(lane), lane])).values()].reverse();

  const planFor = async (lane: ServedLane): Promise<UndoPlan | undefined> => {
    const untraced = (detail: string): UndoPlan | undefined =>
      written.has(locate(lane)) ? { detail, isStuck: true } : undefined;
    if (lane.engine === "kv1") return untraced("KV v1 keeps no earlier version");
    try {
      const metadata = await store.metadata(lane);
      return (
        (metadata && planSecret(metadata, span)) ??
        untraced("the audit log has a write that the store has no record of")
      );
    } catch (error) {
      if (error instanceof BadToken || !hasCode(error, "denied", "missing")) throw error;
      return { detail: error.message, isStuck: true };
    }
  };
  const plans = await mapConcurrently(secrets, async (lane) => ({ lane, plan: await planFor(lane) }));
  return plans.flatMap(({ lane, plan }) => (plan ? { lane: lane.id, ...plan } : []));
}

/** Reverts one lane, if its last step is still `from`, the one that was planned for. */
export async function undo(
  call: Call,
  request: { span: AgentSpan; lane: string; from: HistoryStep; message: string },
): Promise<Written> {
  const { span, from, message } = request;
  const lane = await call.lane(request.lane);
  const change = planSecret(await readMetadata(call, lane), span)?.revert?.change;
  const intent = { lane, action: change?.action ?? "rollback", mode: "undo", message };
  return writeLane(call, intent, ({ version, fields }) => {
    const hasMoved = version !== from.version || (fields.size === 0) !== (from.action === "delete");
    if (!change || hasMoved) throw writeConflict(lane);
    return change;
  });
}
