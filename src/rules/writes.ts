// Whose writes land, wait or are refused.
import type { AuditRecord } from "../model/audit-event.js";
import type { Authorship } from "../model/authors.js";
import type { Caller } from "../model/caller.js";
import {
  type Catalog,
  fieldsOf,
  lanesOn,
  type ServedLane,
  WRITE_POLICIES,
  type WritePolicy,
} from "../model/catalog.js";
import {
  type CurrentSecret,
  fieldsTouchedBy,
  type Intent,
  type SecretChange,
  type Wait,
  type WriteAction,
} from "../model/change.js";
import { unknownCase, usageError } from "../model/errors.js";
import { marksOf, publicMarks, riskMark } from "../model/marks.js";
import type { AnnotationChanges, Marks } from "../model/store.js";
import { objectToUse } from "./access.js";
import { mayWiden } from "./caller.js";
import { checkMessage, checkMessageHoldsNone, GuardError } from "./guards.js";
import { lockFor, type Writer } from "./locks.js";

/** The default policy, in the words that help, replies and docs share. */
export const REVIEW_RULE = "a new secret from an agent lands; a change to an existing one waits for a person";

const WRITES_PER_HOUR = 50;

/** The narrowest policy that the catalog, or any lane on the same secret, sets for agents. */
export function writePolicyFor(catalog: Catalog, lane?: ServedLane): WritePolicy {
  const lanes = lane ? [lane, ...lanesOn(catalog, lane)] : [];
  const stated = [
    catalog.writes,
    ...lanes.flatMap(({ writes, lock }) => [writes, lock?.approvals ? "review" : undefined]),
  ];
  return WRITE_POLICIES.findLast((policy) => stated.includes(policy)) ?? catalog.writes;
}

/** Every check on a write that needs neither its value nor the store. */
export function checkWrite(writer: Writer, intent: Intent): void {
  const [{ caller, catalog, lane }, { action }] = [writer, intent];
  checkEngine(lane, action);
  checkWriteAccess(writer, action);
  checkNotLocked(caller, catalog, lane);
  checkMessage(intent.message, action === "delete" ? "a delete" : highRiskWrite(lane, lane.risk === "high"));
  if (!intent.unverified || !lockFor(catalog, lane).checksum) return;
  const cause = `${lane.id} takes a value from stdin or a file only with --expect or --sha256`;
  const hint = "add --expect with what `warden fingerprint` prints at the value's source, or use --from-exec";
  throw new GuardError("lock.checksum", cause, hint);
}

/** The checks on a message that depend on what is stored. */
export function checkMessageFor({ lane, message }: Intent, { annotations, fields }: CurrentSecret): void {
  checkMessage(message, highRiskWrite(lane, marksOf(annotations).storedAsHighRisk));
  // A short stored value, such as a user name, is a fair thing to mention.
  checkMessageHoldsNone(message, lane, new Map([...fields].filter(([, value]) => value.byteLength >= 12)));
}

function highRiskWrite({ id }: ServedLane, isHighRisk: boolean): string | undefined {
  return isHighRisk ? `a write to ${id}, which is high risk,` : undefined;
}

/** A write reports sizes and fingerprints, so it takes the right to use the lane. A person may fill a draft. */
export function checkWriteAccess({ caller, catalog, lane }: Writer, action: WriteAction): void {
  if (caller.kind === "person") return;
  // A delete or rollback reaches the fields of every lane on the secret.
  const others = action === "put" ? [] : lanesOn(catalog, lane).filter(({ status }) => status !== "draft");
  const objection = [lane, ...others].map((reached) => objectToUse(caller, reached)).find(Boolean);
  if (objection) throw objection;
}

/** `author` is the caller, or the one whose proposal is being approved. */
export function checkNotLocked(author: Caller | Authorship, catalog: Catalog, lane: ServedLane): void {
  const isAgent = "kind" in author ? author.kind === "agent" : author.agent;
  if (isAgent && writePolicyFor(catalog, lane) === "locked") throw locked(lane);
}

function locked({ id }: ServedLane): GuardError {
  const cause = `${id} is under \`writes: locked\`, and takes no write from an agent`;
  return new GuardError("locked", cause, "ask a person to make this change themselves");
}

export function waitByPolicy({ caller, catalog, lane }: Writer, exists: boolean): Wait | undefined {
  const { approvals } = lockFor(catalog, lane);
  if (approvals > 0)
    return { rule: "lock.approvals", reason: `the lane has \`lock.approvals: ${approvals}\`` };
  if (caller.kind === "person") return undefined;
  const rule = writePolicyFor(catalog, lane);
  switch (rule) {
    case "open":
      return undefined;
    case "conflicts":
      return exists ? { rule, reason: REVIEW_RULE } : undefined;
    case "review":
      return { rule, reason: "under `writes: review` every write from an agent waits for a person" };
    case "locked":
      throw locked(lane);
    default:
      return unknownCase(rule);
  }
}

/** `lastHour` is the audit log's. New lanes count as writes. */
export function waitForBudget(
  { id }: Caller,
  lastHour: Iterable<AuditRecord>,
  budget = WRITES_PER_HOUR,
): Wait | undefined {
  let spent = 0;
  for (const { agent, caller, event, mode, outcome } of lastHour) {
    const isWrite = event === "write" || (event === "catalog" && mode === "add");
    if (isWrite && agent && caller === id && outcome === "ok") spent++;
  }
  if (spent < budget) return undefined;
  return { rule: "budget", reason: `${id} has used its budget of ${budget} writes an hour` };
}

/** The risk and public fields that a write records. Only a person's own new value may loosen them. */
export function marksToRecord({ caller, lane }: Writer, before: Marks, isOwn: boolean): AnnotationChanges {
  // Approving or undoing an agent's work is no consent to what it may have put in the catalog.
  if (!mayWiden(caller) || !isOwn) return lane.risk === "high" ? riskMark("high") : {};
  const ofOtherLanes = [...before.recordedPublic].filter((field) => !fieldsOf(lane).includes(field));
  return { ...riskMark(lane.risk), ...publicMarks([...ofOtherLanes, ...(lane.public ?? [])]) };
}

export function checkEngine({ id, engine }: ServedLane, action: WriteAction): void {
  switch (engine) {
    case "kv2":
      return;
    case "kv1": {
      if (action === "put") return;
      const cause = `${id} is on KV v1, which keeps no versions, so a ${action} cannot be made safely`;
      throw usageError(cause, "move it to a KV v2 mount");
    }
    case "dynamic":
      throw usageError(`${id} gives leased credentials, and stores nothing`, "use it with `warden access`");
    default:
      unknownCase(engine);
  }
}

/** Whether someone has changed, since `base`, what this write would change. */
export function collides(base: CurrentSecret, current: CurrentSecret, change: SecretChange): boolean {
  if (change.action !== "put")
    return base.version !== current.version || base.fields.size !== current.fields.size;
  return fieldsTouchedBy(change).some((field) => {
    const [was, now] = [base.fields.get(field), current.fields.get(field)];
    return was ? !was.equals(now) : now !== undefined;
  });
}
