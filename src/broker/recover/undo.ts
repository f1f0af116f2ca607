// Takes back one agent's recent writes. The plan comes from the store, so it covers any machine.
import { readRecords } from "../../audit/read.js";
import { type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import { hasCode } from "../../model/errors.js";
import { type AgentSpan, isInSpan } from "../../model/history/authors.js";
import { hasVersions, isLeased } from "../../model/source.js";
import { BadToken, locate, writeConflict } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { inOtherCheckouts } from "../../os/worktrees.js";
import { type HistoryStep, planSecret, type UndoPlan } from "../../rules/recovery.js";
import type { Call } from "../call.js";
import { findOwner } from "../write/limits.js";
import { writeLane, type Written } from "../write/submit.js";
import { readHistory } from "./history.js";

export type LaneUndo = UndoPlan & { lane: string };

/** `everyone` takes in other people's agents of that name. */
export type UndoRequest = Omit<AgentSpan, "owner"> & { everyone?: boolean };

async function spanOf(call: Call, { everyone, ...span }: UndoRequest): Promise<AgentSpan> {
  return { ...span, owner: everyone ? undefined : await findOwner(call) };
}

export async function planUndo(call: Call, request: UndoRequest): Promise<LaneUndo[]> {
  const [catalog, span] = await Promise.all([call.catalog(), spanOf(call, request)]);
  const others = new Set<string>();
  const served = servedLanes(catalog).filter((lane) => !isLeased(lane));
  const logged = new Set<string | undefined>();
  const files = [catalog.file, ...inOtherCheckouts(catalog.file)];
  for (const record of readRecords(call.folders, span.since)) {
    const { event, outcome, agent, caller: by, session, lane, catalog: file } = record;
    const isTheirs = agent && isInSpan(span, { by, session, person: record.person });
    if (event === "write" && outcome === "ok" && isTheirs && files.includes(file ?? ""))
      logged.add(lane);
  }
  const written = new Set(served.filter(({ id }) => logged.has(id)).map(locate));
  const secrets = [
    ...new Map(served.toReversed().map((lane) => [locate(lane), lane])).values(),
  ].reverse();

  const planFor = async (lane: ServedLane): Promise<UndoPlan | undefined> => {
    const untraced = (detail: string): UndoPlan | undefined =>
      written.has(locate(lane)) ? { detail, isStuck: true } : undefined;
    if (!hasVersions(lane)) return untraced("KV v1 keeps no earlier version");
    try {
      const found = await call.stores.history(lane, { fresh: true, oneOf: secrets.length });
      const plan = found && planSecret(found, span);
      const ofAnyone =
        !plan && found && planSecret(found, { ...span, owner: undefined, for: undefined });
      if (!ofAnyone)
        return plan ?? untraced("the audit log has a write that the store has no record of");
      const { user, person } = ofAnyone.revert?.from.author ?? {};
      if (user ?? person) others.add(user ?? person ?? "");
      return undefined;
    } catch (error) {
      if (error instanceof BadToken || !hasCode(error, "denied", "missing")) throw error;
      // The agent in a session had its person's token, so it could not reach this either.
      const wasInSession = span.session !== undefined;
      return wasInSession ? untraced(error.message) : { detail: error.message, isStuck: true };
    }
  };
  const plans = await mapConcurrently(secrets, async (lane) => ({
    lane,
    plan: await planFor(lane),
  }));
  if (others.size > 0)
    call.note(
      `left alone: the writes of ${span.agent ?? ""} for ${[...others].sort().join(", ")}`,
      "add --for NAME to undo one person's, or --everyone",
    );
  return plans.flatMap(({ lane, plan }) => (plan ? { lane: lane.id, ...plan } : []));
}

/** Reverts one lane, if its last step is still `from`, the one that was planned for. */
export async function undo(
  call: Call,
  request: { span: UndoRequest; lane: string; from: HistoryStep; message: string },
): Promise<Written> {
  const { from, message } = request;
  const span = await spanOf(call, request.span);
  const lane = await call.lane(request.lane);
  const change = planSecret(await readHistory(call, lane), span)?.revert?.change;
  const intent = { lane, action: change?.action ?? "rollback", mode: "undo", message };
  return writeLane(call, intent, ({ version, fields }) => {
    const hasMoved = version !== from.version || (fields.size === 0) !== (from.action === "delete");
    if (!change || hasMoved) throw writeConflict(lane);
    return change;
  });
}
