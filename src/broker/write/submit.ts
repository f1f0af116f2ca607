// The way of a write: guards, then the policy, then the store or the queue.
import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Authorship } from "../../model/authors.js";
import type { ServedLane } from "../../model/catalog.js";
import type { CurrentSecret, Intent, SecretChange, WriteAction } from "../../model/change.js";
import { explain, hasCode, withLaneInHint } from "../../model/errors.js";
import type { Fields } from "../../model/secret.js";
import { locate, writeConflict } from "../../model/store.js";
import { makeFolder, nameFor } from "../../os/files.js";
import { withLock } from "../../os/lock.js";
import { signatureOf } from "../../rules/caller.js";
import {
  checkMessageHoldsNone,
  checkValues,
  collapseRuleFor,
  findCollapse,
  GuardError,
} from "../../rules/guards.js";
import { collides } from "../../rules/writes.js";
import type { Call } from "../call.js";
import { notifyOperator } from "../notify.js";
import { admitWrite } from "./admit.js";
import { commitChange, readCurrent } from "./commit.js";
import { reasonToWait } from "./limits.js";

/** A version (0 on KV v1) for a write that landed, or a proposal and why it waits. */
export type Written = { lane: string } & (
  { version: number; proposal?: undefined } | { version?: undefined; proposal: string; reason: string }
);

/** How long a writer tries again while others change other fields. */
const RETRY_MS = 60_000;

/** A whole write. `changeFrom` works out the change, given the secret as it stands. */
export function writeLane(
  call: Call,
  lane: ServedLane,
  intent: Intent & { action: WriteAction },
  changeFrom: (base: CurrentSecret) => SecretChange | Promise<SecretChange>,
): Promise<Written> {
  return withFailureAudit(call, lane, intent.mode, async () => {
    const base = await admitWrite(call, lane, intent.action, intent);
    return performWrite(call, lane, base, await changeFrom(base), intent);
  });
}

export function authorship({ caller }: Call, { mode, message }: Intent): Authorship {
  return { by: caller.id, agent: signatureOf(caller).agent, mode, message };
}

/** Lands or queues a write that `admitWrite` let through with `base`. */
export async function performWrite(
  call: Call,
  lane: ServedLane,
  base: CurrentSecret,
  change: SecretChange,
  intent: Intent,
): Promise<Written> {
  const changes: Fields = change.action === "put" ? change.changes : new Map();
  checkValues(changes);
  checkMessageHoldsNone(intent.message, lane, changes);
  const store = await call.store();
  const collapseRule = collapseRuleFor(lane, await call.config("guards"));
  const author = authorship(call, intent);
  const deadline = Date.now() + RETRY_MS;
  // Unlike a lost race, this is not tried again: that would overwrite someone's change.
  const collision = writeConflict(lane);

  const attempt = async (current: CurrentSecret, lostRace: boolean): Promise<Written> => {
    const collapse = findCollapse(collapseRule, current.fields, changes);
    if (collapse && !intent.force) throw collapse;
    const wait = await reasonToWait(call, lane, change.action, current, lostRace);
    let outcome: Written;
    if (wait) {
      const { propose } = await import("./queue.js");
      const proposal = await propose(call, lane, { current, change, author, wait });
      outcome = { lane: lane.id, proposal, reason: wait.reason };
    } else {
      if (collides(base, current, change)) throw collision;
      outcome = { lane: lane.id, version: await commitChange(call, lane, current, change, author) };
      call.audit({ event: "write", mode: intent.mode, outcome: "ok", ...outcome });
    }
    if (intent.force) await recordOverride(call, lane, intent, outcome, collapse?.rule);
    return outcome;
  };

  if (lane.engine === "kv1")
    return inTurn(call, lane, async () => attempt(await readCurrent(store, lane), false));
  for (let round = 0; ; round++) {
    // A delete has no check-and-set, so a last look has to do.
    const isFresh = round === 0 && change.action !== "delete";
    try {
      return await attempt(isFresh ? base : await readCurrent(store, lane), round > 0);
    } catch (error) {
      if (error === collision || !hasCode(error, "conflict") || Date.now() > deadline) throw error;
    }
    await sleep(Math.random() * Math.min(1000, 20 * 2 ** round));
  }
}

/** KV v1 has no check-and-set, but the writers on one machine can take turns. */
function inTurn<T>({ folders }: Call, lane: ServedLane, work: () => Promise<T>): Promise<T> {
  const folder = join(folders.state, "locks");
  try {
    makeFolder(folder);
    accessSync(folder, constants.W_OK);
  } catch {
    // A sandbox with a read-only home.
    return work();
  }
  return withLock(join(folder, nameFor(locate(lane))), work);
}

/** Puts the failure of a write in the audit log. */
export async function withFailureAudit<T>(
  call: Call,
  lane: ServedLane,
  mode: string,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const event = hasCode(error, "guard", "refused", "catalog") ? "refusal" : "write";
    const rule = error instanceof GuardError ? error.rule : undefined;
    call.audit({ event, mode, outcome: explain(error).code, lane: lane.id, rule });
    throw withLaneInHint(error, lane);
  }
}

/** `rule` is the guard that was passed, if one stood in the way. */
export async function recordOverride(
  call: Call,
  { id: lane }: ServedLane,
  { mode, message }: Intent,
  { version, proposal }: { version?: number; proposal?: string },
  rule: string | undefined,
): Promise<void> {
  const outcome = version === undefined ? "queued" : "ok";
  call.audit({ event: "override", mode, outcome, lane, version, proposal, rule });
  await notifyOperator(call, { event: "override", lane, version, proposal, rule, message });
}
