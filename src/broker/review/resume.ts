// An approval that was cut short after its write. Approving again finishes it, and writes nothing twice.
import {
  approversOf,
  authorChanges,
  authorOf,
  type VersionAction,
} from "../../model/history/authors.js";
import type { ServedLane } from "../../model/catalog/catalog.js";
import type { CurrentSecret, SecretChange } from "../../model/change.js";
import type { Fields } from "../../model/secret.js";
import type { Annotations, SecretRef, Store } from "../../model/store.js";
import { approvalsFor, hasEnoughApprovals } from "../../rules/locks.js";
import { marksToRecord } from "../../rules/writes.js";
import type { Proposal } from "../../stores/proposals/format.js";
import type { Call } from "../call.js";
import { writerOf } from "../write/commit.js";
import { hasMoved } from "./waiting.js";

const ACTIONS: readonly VersionAction[] = ["write", "delete"];
/** No store keeps more authors. */
const MOST_VERSIONS_SINCE = 200;

/** The version that the proposal became, or undefined if it has not been applied. */
export async function resumeApproval(
  call: Call,
  lane: ServedLane,
  proposal: Proposal,
  current: CurrentSecret,
  approvals: Annotations,
): Promise<number | undefined> {
  const { id, base, change } = proposal;
  // Writes to other fields may have come before it, and after.
  for (
    let each = current.version;
    each >= Math.max(base.version, current.version - MOST_VERSIONS_SINCE);
    each--
  )
    if (ACTIONS.some((action) => authorOf(current.annotations, action, each)?.proposal === id))
      return each;
  const { version } = current;
  const action = current.fields.size === 0 ? "delete" : "write";
  if (authorOf(current.annotations, action, version)) return undefined;

  // The author is recorded in a step of its own. Without one, the content has to tell.
  const writer = await writerOf(call, lane, current);
  const store = await call.sourceOf(lane);
  const approvers = approvalsFor(writer) > 1 ? approversOf(approvals) : [call.caller.id];
  const isNext =
    change.action === "put" || version === base.version + Number(change.action === "rollback");
  const mayBeApplied = lane.engine === "kv2" && isNext && hasMoved(proposal, current);
  if (!mayBeApplied || !hasEnoughApprovals(writer, approvers)) return undefined;
  if (!(await holdsChange(store, lane, change, current.fields))) return undefined;
  await store.annotate(lane, {
    ...marksToRecord(writer, current, false, false),
    ...authorChanges(store.kind, current.annotations, [action, version], {
      ...proposal,
      proposal: id,
      approvedBy: approvers.join(", "),
    }),
  });
  return version;
}

async function holdsChange(
  store: Store,
  ref: SecretRef,
  change: SecretChange,
  fields: Fields,
): Promise<boolean> {
  if (change.action === "delete") return fields.size === 0;
  if (change.action === "put" && change.removes?.some((field) => fields.has(field))) return false;
  const wanted =
    change.action === "put"
      ? change.changes
      : (await store.read(ref, { version: change.to, fresh: true }).catch(() => undefined))?.fields;
  if (!wanted || (change.action === "rollback" && wanted.size !== fields.size)) return false;
  return [...wanted].every(([field, value]) => value.equals(fields.get(field)));
}
