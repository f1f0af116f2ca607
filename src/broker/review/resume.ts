// An approval that was cut short after its write. Approving again finishes it, and writes nothing twice.
import type { Context } from "../../context.js";
import { authorChanges, authorOf, type VersionAction } from "../../model/authors.js";
import type { ServedLane } from "../../model/catalog.js";
import { riskMark } from "../../model/marks.js";
import type { Annotations } from "../../model/store.js";
import { lockFor } from "../../rules/writes.js";
import type { Proposal } from "../../stores/proposals/format.js";
import type { CurrentSecret } from "../write/commit.js";
import { approversOf, hasMoved } from "./waiting.js";

/** The version that the proposal became, or undefined if it has not been applied. */
export async function resumeApproval(
  context: Context,
  lane: ServedLane,
  proposal: Proposal,
  current: CurrentSecret,
  approvals: Annotations,
): Promise<number | undefined> {
  const { id, base, change } = proposal;
  const [action, version]: [VersionAction, number] =
    change.action === "delete" ? ["delete", base.version] : ["write", base.version + 1];
  const author = authorOf(current.annotations, action, version);
  if (author) return author.proposal === id ? version : undefined;

  // The author is recorded in a step of its own. Without one, the content has to tell.
  const needed = lockFor(await context.catalog(), lane).approvals;
  const approvers = needed > 1 ? approversOf(approvals) : [context.caller.id];
  if (lane.engine !== "kv2" || current.version !== version || approvers.length < needed) return undefined;
  if (!hasMoved(proposal, current) || !(await holdsChange(context, lane, proposal, current)))
    return undefined;
  const store = await context.store();
  await store.annotate(lane, {
    ...(lane.risk === "high" && riskMark("high")),
    ...authorChanges(store.kind, current.annotations, [action, version], {
      ...proposal,
      proposal: id,
      approvedBy: approvers.join(", "),
    }),
  });
  return version;
}

async function holdsChange(
  context: Context,
  lane: ServedLane,
  { change }: Proposal,
  { fields }: CurrentSecret,
): Promise<boolean> {
  if (change.action === "delete") return fields.size === 0;
  const wanted =
    change.action === "put"
      ? change.changes
      : (await (await context.store()).read(lane, { version: change.to }).catch(() => undefined))?.fields;
  if (!wanted || (change.action === "rollback" && wanted.size !== fields.size)) return false;
  return [...wanted].every(([field, value]) => value.equals(fields.get(field)));
}
