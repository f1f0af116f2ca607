// What the audit log and the operator hear of a write.
import { notifyOperator } from "../../audit/notify.js";
import type { Context } from "../../context.js";
import type { ServedLane } from "../../model/catalog.js";
import { explain, hasCode, WardenError } from "../../model/errors.js";
import { shellWord } from "../../model/text.js";
import { GuardError } from "../../rules/guards.js";
import type { Intent } from "./admit.js";

/** Puts the failure of a write in the audit log. */
export async function withFailureAudit<T>(
  context: Context,
  lane: ServedLane,
  mode: string,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const event = hasCode(error, "guard", "refused", "catalog") ? "refusal" : "write";
    const rule = error instanceof GuardError ? error.rule : undefined;
    context.audit({ event, mode, outcome: explain(error).code, lane: lane.id, rule });
    throw error instanceof WardenError ? error.forLane(shellWord(lane.id)) : error;
  }
}

/** `rule` is the guard that was passed, if one stood in the way. */
export async function recordOverride(
  context: Context,
  { id: lane }: ServedLane,
  { mode, message }: Intent,
  { version, proposal }: { version?: number; proposal?: string },
  rule: string | undefined,
): Promise<void> {
  context.audit({
    event: "override",
    mode,
    outcome: version === undefined ? "queued" : "ok",
    lane,
    version,
    proposal,
    rule,
  });
  await notifyOperator(context, { event: "override", lane, version, proposal, rule, message });
}
