// Whose writes land, wait or are refused.
import type { Caller } from "../model/caller.js";
import {
  type Catalog,
  fieldsOf,
  lanesOn,
  type ServedLane,
  type WritePolicy,
} from "../model/catalog/catalog.js";
import {
  fieldsTouchedBy,
  type SecretChange,
  type Wait,
  type WriteAction,
  type WriteIntent,
} from "../model/change.js";
import { unknownCase, usageError } from "../model/errors.js";
import type { AgentSpan, Authorship } from "../model/history/authors.js";
import { type Limits, strictest } from "../model/limits.js";
import type { CurrentSecret, WriteRecord } from "../model/remembered.js";
import { hasVersions, isLeased, type Retention } from "../model/source.js";
import { mayWiden } from "./abilities.js";
import { objectToUse } from "./access.js";
import { checkMessage, checkMessageHoldsNone, GuardError } from "./guards.js";
import { approvalsFor, limitsFor, type Writer } from "./locks.js";
import { waitForUndoBaseline } from "./recovery.js";

/** The default policy, in the words that help, replies and docs share. */
export const REVIEW_RULE =
  "a new secret from an agent lands; a change to an existing one waits for a person";

const WRITES_PER_HOUR = 50;

/** The narrowest policy for agents that the catalog, any lane on the same secret, or the store sets. */
export function writePolicyFor(catalog: Catalog, lane: ServedLane, applied?: Limits): WritePolicy {
  return limitsFor({ catalog, lane, applied }).writes ?? (isLeased(lane) ? catalog.writes : "open");
}

/** Every check on a write that needs no value. */
export function checkWrite(writer: Writer, intent: WriteIntent): void {
  const { caller, catalog, lane, applied } = writer;
  const { action } = intent;
  checkSourceAllows(lane, action);
  checkWriteAccess(writer, action);
  checkNotLocked(caller, catalog, lane, applied);
  const isHighRisk = lane.risk === "high" || applied?.risk === "high";
  const highRiskWrite = isHighRisk ? `a write to ${lane.id}, which is high risk,` : undefined;
  checkMessage(intent.message, action === "delete" ? "a delete" : highRiskWrite);
  if (!intent.unverified || !limitsFor(writer).checksum) return;
  const cause = `${lane.id} takes a value from stdin or a file only with --expect or --sha256`;
  const hint =
    "add --expect with what `warden fingerprint` prints at the value's source, or use --from-exec";
  throw new GuardError("lock.checksum", cause, hint);
}

/** The check on a message that depends on what is stored. */
export function checkMessageFor({ lane, message }: WriteIntent, { fields }: CurrentSecret): void {
  // A short stored value, such as a user name, is a fair thing to mention.
  checkMessageHoldsNone(
    message,
    lane,
    new Map([...fields].filter(([, value]) => value.byteLength >= 12)),
  );
}

/** A write reports sizes and fingerprints, so it takes the right to use the lane. A person may fill a draft. */
export function checkWriteAccess({ caller, catalog, lane }: Writer, action: WriteAction): void {
  if (caller.kind === "person") return;
  // A delete or rollback reaches the fields of every lane on the secret.
  const others =
    action === "put" ? [] : lanesOn(catalog, lane).filter(({ status }) => status !== "draft");
  const objection = [lane, ...others].map((reached) => objectToUse(caller, reached)).find(Boolean);
  if (objection) throw objection;
}

/** `author` is the caller, or the one whose proposal is being approved. */
export function checkNotLocked(
  author: Caller | Authorship,
  catalog: Catalog,
  lane: ServedLane,
  applied?: Limits,
): void {
  const isAgent = "kind" in author ? author.kind === "agent" : author.agent;
  if (isAgent && writePolicyFor(catalog, lane, applied) === "locked") throw locked(lane);
}

function locked({ id }: ServedLane): GuardError {
  const cause = `${id} is under \`writes: locked\`, and takes no write from an agent`;
  return new GuardError("locked", cause, "ask a person to make this change themselves");
}

export function waitByPolicy(writer: Writer, exists: boolean): Wait | undefined {
  const { caller, catalog, lane, applied } = writer;
  const approvals = approvalsFor(writer);
  if (approvals > 0)
    return { rule: "lock.approvals", reason: `the lane has \`lock.approvals: ${approvals}\`` };
  if (caller.kind === "person") return undefined;
  const rule = writePolicyFor(catalog, lane, applied);
  switch (rule) {
    case "open":
      return undefined;
    case "conflicts":
      return exists ? { rule, reason: REVIEW_RULE } : undefined;
    case "review":
      return {
        rule,
        reason: "under `writes: review` every write from an agent waits for a person",
      };
    case "locked":
      throw locked(lane);
    default:
      return unknownCase(rule);
  }
}

interface UndoFacts {
  owner: AgentSpan["owner"];
  retention: Retention;
  now: number;
}

/** Why a write waits for a person, the budget aside. `lostRace` says that another write came first. */
export async function waitForWrite(
  writer: Writer,
  { action, overrides }: WriteIntent,
  current: CurrentSecret,
  lostRace: boolean,
  findUndoFacts: () => Promise<UndoFacts>,
): Promise<Wait | undefined> {
  const { caller, lane } = writer;
  const exists = current.version > 0;
  const byPolicy = waitByPolicy(writer, exists || lostRace);
  if (byPolicy) return byPolicy;
  if (overrides) return { rule: "conflicts", reason: overrides };
  const addsVersion = exists && action !== "delete" && hasVersions(lane);
  if (caller.kind === "person" || !addsVersion) return undefined;
  const { owner, retention, now } = await findUndoFacts();
  return waitForUndoBaseline({ agent: caller.id, owner }, current, retention, now);
}

export interface Budget {
  /** The name that writes are counted under. */
  holder: string;
  /** A write counts for this long. */
  periodMs: number;
}

/** The budget that the caller's writes count against. A person's count against none. */
export function budgetFor(caller: Caller): Budget | undefined {
  return caller.kind === "agent" ? { holder: caller.id, periodMs: 3600_000 } : undefined;
}

export function waitForBudget(
  { holder }: Budget,
  spent: number,
  limit = WRITES_PER_HOUR,
): Wait | undefined {
  if (spent < limit) return undefined;
  return { rule: "budget", reason: `${holder} has used its budget of ${limit} writes an hour` };
}

/** A command that rotates may revoke the old value, which would stay in the store while the new one waits. */
export function checkMayIssue(
  caller: Caller,
  lane: ServedLane,
  wait: Wait,
  isAdditive: boolean,
): void {
  if (caller.kind === "person" || isAdditive) return;
  const cause = `the command was not started, since a new value for ${lane.id} would wait for review: ${wait.reason}`;
  const hint =
    "if the command leaves the old credential valid, add --additive; if it revokes that, ask a person to run this step";
  throw new GuardError("rotation", cause, hint);
}

interface FieldFacts {
  /** The detector, a catalog or an exported lane says that its value is no secret. */
  isPlain: boolean;
  /** A flag, an existing variable or the store's record has already settled whether it is public. */
  isSettled: boolean;
}

/** Whether this write makes a field public. Only a person's can. */
export function becomesPublic(caller: Caller, { isPlain, isSettled }: FieldFacts): boolean {
  return mayWiden(caller) && isPlain && !isSettled;
}

/**
 * The limits and public fields that a write records. `isForced` means a --force that no guard
 * needed: it lowers a risk that came from an earlier write, and not from `policy apply`.
 */
export function limitsToRecord(
  { caller, lane, applied }: Writer,
  { recordedPublic, isUnapplied }: CurrentSecret,
  isOwnValue: boolean,
  isForced: boolean,
): Pick<WriteRecord, "limits" | "publicFields"> {
  // Approving or undoing an agent's work is no consent to what it may have put in the catalog.
  const consents = mayWiden(caller) && isOwnValue;
  const kept = consents && isForced && isUnapplied ? { ...applied, risk: undefined } : applied;
  const limits = strictest(kept, lane.risk === "high" ? { risk: "high" } : {});
  if (!consents) return { limits };
  const ofOtherLanes = [...recordedPublic].filter((field) => !fieldsOf(lane).includes(field));
  return { limits, publicFields: [...ofOtherLanes, ...(lane.public ?? [])] };
}

export function checkSourceAllows(lane: ServedLane, action: WriteAction): void {
  if (isLeased(lane))
    throw usageError(
      `${lane.id} gives leased credentials, and stores nothing`,
      "use it with `warden access`",
    );
  if (action === "put" || hasVersions(lane)) return;
  const cause = `${lane.id} is on KV v1, which keeps no versions, so a ${action} cannot be made safely`;
  throw usageError(cause, "move it to a KV v2 mount");
}

/** Whether someone has changed, since `base`, what this write would change. */
export function collides(
  base: CurrentSecret,
  current: CurrentSecret,
  change: SecretChange,
): boolean {
  if (change.action !== "put")
    return base.version !== current.version || base.fields.size !== current.fields.size;
  return fieldsTouchedBy(change).some((field) => {
    const was = base.fields.get(field);
    const now = current.fields.get(field);
    return was ? !was.equals(now) : now !== undefined;
  });
}
