// A person's decision on a proposal.
import { approvalKey, approversOf, shortName } from "../../model/authors.js";
import { explain, hasCode, WardenError } from "../../model/errors.js";
import { checkValues, collapseRuleFor, findCollapse } from "../../rules/guards.js";
import { checkApprover, hasEnoughApprovals, lockFor, type Writer } from "../../rules/locks.js";
import { checkEngine, checkNotLocked } from "../../rules/writes.js";
import type { Proposal } from "../../stores/proposals/format.js";
import type { Call } from "../call.js";
import { updateVariables } from "../variables/approved.js";
import { checkWriter, withFailureAudit } from "../write/admit.js";
import { commitChange, readCurrent } from "../write/commit.js";
import { proposalRef, propose } from "../write/queue.js";
import { recordOverride } from "../write/submit.js";
import { resumeApproval } from "./resume.js";
import { hasMoved, requireLane, type WaitingWrite } from "./waiting.js";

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
  const { id, change, by, agent, session, person, mode, message } = proposal;
  const record = { event: "review", mode: "approve", lane: lane.id, proposal: id } as const;
  const applied = async (version: number): Promise<Decision> => {
    call.audit({ ...record, outcome: "ok", version });
    await updateVariables(call, lane, proposal);
    await discard(call, id).catch((error: unknown) =>
      call.note(
        `warning: applied, but its copy of the values remains: ${explain(error).message}`,
        `run \`warden review reject ${id}\``,
      ),
    );
    const stored = version ? `stored as version ${version}` : "stored";
    const detail = change.action === "delete" ? `deleted version ${version}` : stored;
    return { id, lane: lane.id, status: "applied", detail, version };
  };

  const writer = await call.asWriter(lane);
  return withFailureAudit(call, { lane, mode: "approve" }, async () => {
    checkEngine(lane, change.action);
    checkNotLocked(proposal, catalog, lane);
    await checkWriter(call, writer);
    if (change.action === "put") checkValues(change.changes);
    const store = await call.store();
    const current = await readCurrent(store, lane);
    const earlier = await resumeApproval(call, lane, proposal, current, waiting.annotations);
    if (earlier !== undefined) return applied(earlier);
    if (hasMoved(proposal, current)) throw moved(proposal);

    const needed = lockFor(catalog, lane).approvals;
    const approvers = needed > 1 ? await addApproval(call, writer, waiting) : [call.caller.id];
    if (!hasEnoughApprovals(writer, approvers)) {
      call.audit({ ...record, outcome: "queued" });
      const detail = `${approvers.length} of ${needed} approvals; nothing has changed yet`;
      return { id, lane: lane.id, status: "waiting", detail };
    }
    const collapse =
      change.action === "put" &&
      findCollapse(collapseRuleFor(lane, await call.config("guards")), current.fields, change.changes);
    const author = {
      by,
      agent,
      session,
      person,
      mode,
      message,
      proposal: id,
      approvedBy: approvers.join(", "),
    };
    const version = await commitChange(call, lane, current, change, author).catch((error: unknown) => {
      throw hasCode(error, "conflict") ? moved(proposal) : error;
    });
    if (collapse) {
      call.note(`warning: your approval passed a guard: ${collapse.message}`);
      const { rule } = collapse;
      await recordOverride(call, "approve", { lane: lane.id, version, proposal: id, rule, message });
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
  const [store, ref] = await Promise.all([call.store(), proposalRef(call, waiting.id)]);
  const identity = checkApprover(writer, waiting.id, waiting.annotations, await store.identity());
  await store.annotate(ref, {
    [approvalKey(identity.id)]: shortName(identity.names[0] ?? "") || identity.id,
  });
  // Read again: another approval may have come in the meantime.
  return approversOf((await store.metadata(ref))?.annotations ?? {});
}

export async function reject(call: Call, { id, proposal }: WaitingWrite): Promise<Decision> {
  await discard(call, id);
  call.audit({ event: "review", mode: "reject", outcome: "ok", lane: proposal?.lane, proposal: id });
  return { id, lane: proposal?.lane ?? null, status: "rejected", detail: "its values are destroyed" };
}

/** Proposes the same change against the current version, so that a captured value outlives a conflict. */
export async function renew(call: Call, waiting: WaitingWrite): Promise<Decision> {
  const { proposal, lane } = requireLane(await call.catalog(), waiting);
  const { id, change, rule, reason } = proposal;
  const current = await readCurrent(await call.store(), lane);
  const successor = await propose(call, lane, { current, change, author: proposal, wait: { rule, reason } });
  await discard(call, id);
  call.audit({ event: "review", mode: "renew", outcome: "ok", lane: lane.id, proposal: id });
  const detail = `now ${successor}, with no approvals`;
  return { id, lane: lane.id, status: "renewed", proposal: successor, detail };
}

async function discard(call: Call, id: string): Promise<void> {
  await (await call.store()).purge(await proposalRef(call, id));
}
