// A person's decision on a proposal.
import type { ServedLane } from "../../model/catalog/catalog.js";
import { explain, hasCode, ignoring, WardenError } from "../../model/errors.js";
import { askerOf } from "../../model/history/authors.js";
import type { Fields, Secret } from "../../model/secret.js";
import {
  checkReasonHoldsNone,
  checkValues,
  collapseRuleFor,
  findCollapse,
} from "../../rules/guards.js";
import { approvalsFor, checkApprover, hasEnoughApprovals, type Writer } from "../../rules/locks.js";
import { checkNotLocked, checkSourceAllows } from "../../rules/writes.js";
import { hasMoved, type Proposal, type WaitingWrite } from "../../stores/ledger/proposals.js";
import type { Call } from "../call.js";
import { recordDecision } from "../decisions.js";
import { recordOverride } from "../notify.js";
import { updateVariables } from "../variables/approved.js";
import { checkWriter, noteRemembered, withFailureAudit } from "../write/admit.js";
import { commitChange } from "../write/commit.js";
import { propose } from "../write/queue.js";
import { resumeApproval } from "./resume.js";
import { laneOf, requireLane } from "./waiting.js";

export interface Decision {
  id: string;
  lane: string | null;
  status: "applied" | "waiting" | "rejected" | "renewed" | "published";
  detail: string;
  version?: number;
  proposal?: string;
}

export async function approve(call: Call, waiting: WaitingWrite): Promise<Decision> {
  const catalog = await call.catalog();
  const { proposal, lane } = requireLane(catalog, waiting);
  const { id, change, message } = proposal;
  const record = { event: "review", mode: "approve", lane: lane.id, proposal: id } as const;
  const applied = async (version: number): Promise<Decision> => {
    await recordDecision(call, id, { ...record, outcome: "ok", version });
    await updateVariables(call, lane, proposal);
    await waiting.queue
      .remove(id)
      .catch((error: unknown) =>
        call.note(
          `warning: applied, but its copy of the values remains: ${explain(error).message}`,
          `run \`warden review reject ${id}\``,
        ),
      );
    const stored = version ? `stored as version ${version}` : "stored";
    const detail = change.action === "delete" ? `deleted version ${version}` : stored;
    return { id, lane: lane.id, status: "applied", detail, version };
  };

  return withFailureAudit(call, { lane, mode: "approve" }, async () => {
    checkSourceAllows(lane, change.action);
    if (change.action === "put") checkValues(change.changes);
    const current = await call.stores.current(lane);
    const writer = await call.asWriter(lane, current);
    noteRemembered(call, writer);
    checkNotLocked(proposal, catalog, lane, current.applied);
    await checkWriter(call, writer);
    const earlier = await resumeApproval(call, lane, proposal, current, waiting.approvals);
    if (earlier !== undefined) return applied(earlier);
    if (hasMoved(proposal, current)) throw moved(proposal);

    const needed = approvalsFor(writer);
    const approvers = needed > 1 ? await addApproval(call, writer, waiting) : [call.caller.id];
    if (!hasEnoughApprovals(writer, approvers)) {
      await recordDecision(call, id, { ...record, outcome: "queued" });
      const detail = `${approvers.length} of ${needed} approvals; nothing has changed yet`;
      return { id, lane: lane.id, status: "waiting", detail };
    }
    const collapse =
      change.action === "put" &&
      findCollapse(
        collapseRuleFor(lane, await call.config("guards")),
        current.fields,
        change.changes,
      );
    const author = { ...askerOf(proposal), proposal: id, approvedBy: approvers.join(", ") };
    const version = await commitChange(call, lane, current, change, author).catch(
      (error: unknown) => {
        throw hasCode(error, "conflict") ? moved(proposal) : error;
      },
    );
    if (collapse) {
      call.note(`warning: your approval passed a guard: ${collapse.message}`);
      const { rule } = collapse;
      await recordOverride(call, "approve", {
        lane: lane.id,
        version,
        proposal: id,
        rule,
        message,
      });
    }
    return applied(version);
  });
}

function moved({ id, lane, base }: Proposal): WardenError {
  const cause = `${lane} has changed since ${id} was made against ${base.version ? `version ${base.version}` : "no secret"}; nothing was written`;
  return new WardenError(
    "conflict",
    cause,
    "reject it, or propose the same change against the current version:",
    [`warden review reject ${id}`, `warden review renew ${id}`],
  );
}

/** Returns the names of all who have approved, the caller included. */
async function addApproval(call: Call, writer: Writer, waiting: WaitingWrite): Promise<string[]> {
  const store = await call.stores.storeOf(writer.lane);
  const identity = checkApprover(writer, waiting.id, waiting.approvals, await store.identity());
  return waiting.queue.approve(waiting.id, identity);
}

export interface RejectOptions {
  /** For whoever asked. */
  reason?: string;
  /** An issued credential has been revoked at its source, so its only copy may go. */
  revoked?: boolean;
}

export async function reject(
  call: Call,
  waiting: WaitingWrite,
  { reason, revoked }: RejectOptions,
): Promise<Decision> {
  const { id, proposal, queue } = waiting;
  const lane = laneOf(await call.catalog(), proposal);
  const values =
    proposal?.change.action === "put" ? proposal.change.changes : new Map<string, Secret>();
  checkReasonHoldsNone(reason, lane, values);
  const isKept =
    proposal?.issued === true && !revoked && !(lane && (await isStored(call, lane, values)));
  await (isKept ? queue.markRejected(waiting) : queue.remove(id));
  if (!waiting.isRejected || reason !== undefined)
    await recordDecision(
      call,
      id,
      { event: "review", mode: "reject", outcome: "ok", lane: proposal?.lane, proposal: id },
      reason,
    );
  const detail = isKept
    ? `its value was already issued, so this only copy is kept: \`warden review approve ${id}\` still stores it, and once it is revoked \`warden review reject ${id} --revoked\` destroys it`
    : "its values are destroyed";
  return { id, lane: proposal?.lane ?? null, status: "rejected", detail };
}

async function isStored(call: Call, lane: ServedLane, values: Fields): Promise<boolean> {
  const source = await call.stores.sourceOf(lane);
  const stored = await source.read({ fresh: true }).catch(ignoring("denied", "missing"));
  return [...values].every(([field, value]) => value.equals(stored?.fields.get(field)));
}

/** Proposes the same change against the current version, so that a captured value outlives a conflict. */
export async function renew(call: Call, waiting: WaitingWrite): Promise<Decision> {
  const { proposal, lane } = requireLane(await call.catalog(), waiting);
  const { id, change, rule, reason, issued } = proposal;
  const current = await call.stores.current(lane);
  const successor = await propose(call, lane, {
    current,
    change,
    author: proposal,
    wait: { rule, reason },
    issued,
  });
  await waiting.queue.remove(id);
  await recordDecision(
    call,
    id,
    { event: "review", mode: "renew", outcome: "ok", lane: lane.id, proposal: id },
    `it is now ${successor}`,
  );
  const detail = `now ${successor}, with no approvals`;
  return { id, lane: lane.id, status: "renewed", proposal: successor, detail };
}
