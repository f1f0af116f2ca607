// A person's decision on a proposal.
import type { Context } from "../../context.js";
import { shortName } from "../../model/authors.js";
import type { ServedLane } from "../../model/catalog.js";
import { explain, hasCode, WardenError } from "../../model/errors.js";
import { checkValues, collapseRuleFor, findCollapse, GuardError } from "../../rules/guards.js";
import { lockFor } from "../../rules/writes.js";
import type { Proposal } from "../../stores/proposals/format.js";
import { checkEngine, checkNotLocked } from "../write/admit.js";
import { commitChange, readCurrent } from "../write/commit.js";
import { checkWriter, requireIdentity } from "../write/locks.js";
import { proposalRef, propose } from "../write/queue.js";
import { recordOverride, withFailureAudit } from "../write/record.js";
import { resumeApproval } from "./resume.js";
import { approvalKey, approversOf, hasMoved, requireLane, type Waiting } from "./waiting.js";

export interface Decision {
  id: string;
  lane: string | null;
  status: "applied" | "waiting" | "rejected" | "renewed" | "published";
  detail: string;
  version?: number;
  proposal?: string;
}

export async function approve(context: Context, waiting: Waiting): Promise<Decision> {
  const { proposal, lane } = requireLane(await context.catalog(), waiting);
  const { id, change, by, agent, mode, message } = proposal;
  const record = { event: "review", mode: "approve", lane: lane.id, proposal: id } as const;
  const applied = async (version: number): Promise<Decision> => {
    context.audit({ ...record, outcome: "ok", version });
    await discard(context, id).catch((error: unknown) =>
      context.io.note(
        `warning: applied, but its copy of the values remains: ${explain(error).message}`,
        `run \`warden review reject ${id}\``,
      ),
    );
    const detail =
      change.action === "delete"
        ? `deleted version ${version}`
        : version
          ? `stored as version ${version}`
          : "stored";
    return { id, lane: lane.id, status: "applied", detail, version };
  };

  return withFailureAudit(context, lane, "approve", async () => {
    checkEngine(lane, change.action);
    if (agent) await checkNotLocked(context, lane);
    await checkWriter(context, lane);
    if (change.action === "put") checkValues(change.changes);
    const store = await context.store();
    const current = await readCurrent(store, lane);
    const earlier = await resumeApproval(context, lane, proposal, current, waiting.annotations);
    if (earlier !== undefined) return applied(earlier);
    if (hasMoved(proposal, current)) throw moved(proposal);

    const needed = lockFor(await context.catalog(), lane).approvals;
    const approvers = needed > 1 ? await addApproval(context, lane, waiting, needed) : [context.caller.id];
    if (approvers.length < needed) {
      context.audit({ ...record, outcome: "queued" });
      return {
        id,
        lane: lane.id,
        status: "waiting",
        detail: `${approvers.length} of ${needed} approvals; nothing has changed yet`,
      };
    }
    const collapse =
      change.action === "put" &&
      findCollapse(await collapseRuleFor(context, lane), current.fields, change.changes);
    const author = { by, agent, mode, message, proposal: id, approvedBy: approvers.join(", ") };
    const version = await commitChange(context, lane, current, change, author).catch((error: unknown) => {
      throw hasCode(error, "conflict") ? moved(proposal) : error;
    });
    if (collapse) {
      context.io.note(`warning: your approval passed a guard: ${collapse.message}`);
      await recordOverride(
        context,
        lane,
        { mode: "approve", message },
        { version, proposal: id },
        collapse.rule,
      );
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
async function addApproval(
  context: Context,
  lane: ServedLane,
  { id, annotations }: Waiting,
  needed: number,
): Promise<string[]> {
  const identity = await requireIdentity(context, lane, "lock.approvals");
  const key = approvalKey(identity.id);
  if (key in annotations && approversOf(annotations).length < needed)
    throw new GuardError(
      "lock.approvals",
      `you have approved ${id} already, and it needs ${needed} different people`,
      "ask another person to approve it",
    );
  const [store, ref] = await Promise.all([context.store(), proposalRef(context, id)]);
  await store.annotate(ref, { [key]: shortName(identity.names[0] ?? "") || identity.id });
  // Read again: another approval may have come in the meantime.
  return approversOf((await store.metadata(ref))?.annotations ?? {});
}

export async function reject(context: Context, { id, proposal }: Waiting): Promise<Decision> {
  await discard(context, id);
  context.audit({ event: "review", mode: "reject", outcome: "ok", lane: proposal?.lane, proposal: id });
  return { id, lane: proposal?.lane ?? null, status: "rejected", detail: "its values are destroyed" };
}

/** Proposes the same change against the current version, so that a captured value outlives a conflict. */
export async function renew(context: Context, waiting: Waiting): Promise<Decision> {
  const { proposal, lane } = requireLane(await context.catalog(), waiting);
  const { id, change, rule, reason } = proposal;
  const current = await readCurrent(await context.store(), lane);
  const successor = await propose(context, lane, {
    current,
    change,
    author: proposal,
    wait: { rule, reason },
  });
  await discard(context, id);
  context.audit({ event: "review", mode: "renew", outcome: "ok", lane: lane.id, proposal: id });
  return {
    id,
    lane: lane.id,
    status: "renewed",
    proposal: successor,
    detail: `now ${successor}, with no approvals`,
  };
}

async function discard(context: Context, id: string): Promise<void> {
  await (await context.store()).purge(await proposalRef(context, id));
}
