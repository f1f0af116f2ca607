// An approval that was cut short after its write. Approving again finishes it, and writes nothing twice.
import type { ServedLane } from "../../model/catalog/catalog.js";
import type { SecretChange } from "../../model/change.js";
import { askerOf, type VersionAction } from "../../model/history/authors.js";
import type { CurrentSecret } from "../../model/remembered.js";
import type { Fields } from "../../model/secret.js";
import { hasVersions, type Source } from "../../model/source.js";
import { approvalsFor, hasEnoughApprovals } from "../../rules/locks.js";
import { limitsToRecord } from "../../rules/writes.js";
import { hasMoved, type Proposal, type WaitingWrite } from "../../stores/ledger/proposals.js";
import type { Call } from "../call.js";

const ACTIONS: readonly VersionAction[] = ["write", "delete"];
/** No store keeps more authors. */
const MOST_VERSIONS_SINCE = 200;

/** The version that the proposal became, or undefined if it has not been applied. */
export async function resumeApproval(
  call: Call,
  lane: ServedLane,
  proposal: Proposal,
  current: CurrentSecret,
  approvals: WaitingWrite["approvals"],
): Promise<number | undefined> {
  const { id, base, change } = proposal;
  // Writes to other fields may have come before it, and after.
  const oldest = Math.max(base.version, current.version - MOST_VERSIONS_SINCE);
  for (let each = current.version; each >= oldest; each--)
    if (ACTIONS.some((action) => current.authorOf(action, each)?.proposal === id)) return each;
  const { version } = current;
  const action = current.fields.size === 0 ? "delete" : "write";
  if (current.authorOf(action, version)) return undefined;

  // The author is recorded in a step of its own. Without one, the content has to tell.
  const writer = await call.asWriter(lane, current);

  const approvers = approvalsFor(writer) > 1 ? [...approvals.values()] : [call.caller.id];
  const isNext =
    change.action === "put" || version === base.version + Number(change.action === "rollback");
  const mayBeApplied = hasVersions(lane) && isNext && hasMoved(proposal, current);
  if (!mayBeApplied || !hasEnoughApprovals(writer, approvers)) return undefined;
  const source = await call.stores.sourceOf(lane);
  if (!(await holdsChange(source, change, current.fields))) return undefined;
  const ledger = await call.stores.ledgerOf(lane);
  await ledger.recordStep(lane, current, action, {
    ...limitsToRecord(writer, current, false, false),
    author: { ...askerOf(proposal), proposal: id, approvedBy: approvers.join(", ") },
  });
  return version;
}

async function holdsChange(source: Source, change: SecretChange, fields: Fields): Promise<boolean> {
  if (change.action === "delete") return fields.size === 0;
  if (change.action === "put" && change.removes?.some((field) => fields.has(field))) return false;
  const wanted =
    change.action === "put"
      ? change.changes
      : (await source.read({ version: change.to, fresh: true }).catch(() => undefined))?.fields;
  if (!wanted || (change.action === "rollback" && wanted.size !== fields.size)) return false;
  return [...wanted].every(([field, value]) => value.equals(fields.get(field)));
}
