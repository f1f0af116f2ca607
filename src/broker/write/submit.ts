// The way of a write: guards, then the policy, then the store or the queue.

import { setTimeout as sleep } from "node:timers/promises";
import type { SecretChange, Wait, WriteIntent } from "../../model/change.js";
import { hasCode } from "../../model/errors.js";
import type { Authorship } from "../../model/history/authors.js";
import type { CurrentSecret } from "../../model/remembered.js";
import type { Fields } from "../../model/secret.js";
import { hasVersions } from "../../model/source.js";
import { locate, writeConflict } from "../../model/store.js";
import { authorshipOf } from "../../rules/caller.js";
import {
  checkMessageHoldsNone,
  checkValues,
  collapseRuleFor,
  findCollapse,
} from "../../rules/guards.js";
import { collides } from "../../rules/writes.js";
import { withVerifiedPublicFields } from "../access/public-fields.js";
import type { Call } from "../call.js";
import { onlyFields } from "../fields.js";
import { recordOverride } from "../notify.js";
import { admitWrite, withFailureAudit } from "./admit.js";
import { spendBudget } from "./budget.js";
import { commitChange } from "./commit.js";
import { inTurn } from "./in-turn.js";
import { findOwner, reasonToWait } from "./limits.js";

/** A version (0 if the source has none) for a write that landed, or a proposal and why it waits. */
export type Written = { lane: string } & (
  | { version: number; proposal?: undefined }
  | { version?: undefined; proposal: string; reason: string }
);

/** How long a writer tries again while others change other fields. */
const RETRY_MS = 60_000;

/** Works out a change, given the secret as it stands. */
type ChangeFrom = (base: CurrentSecret) => SecretChange | Promise<SecretChange>;

export function writeLane(
  call: Call,
  intent: WriteIntent,
  changeFrom: ChangeFrom,
): Promise<Written> {
  return withFailureAudit(call, intent, async () => {
    const base = await admitWrite(call, intent);
    return performWrite(call, intent, base, await changeFrom(base));
  });
}

export function authorship(call: Call, intent: WriteIntent): Promise<Authorship> {
  return authorshipOf(call.caller, intent, () => findOwner(call));
}

/** Lands or queues a write that `admitWrite` let through with `base`. */
export async function performWrite(
  call: Call,
  intent: WriteIntent,
  base: CurrentSecret,
  change: SecretChange,
): Promise<Written> {
  const { lane } = intent;
  const changes: Fields = change.action === "put" ? change.changes : new Map();
  checkValues(changes);
  const narrowed = await withVerifiedPublicFields(lane, changes);
  call.session?.learn(
    lane,
    onlyFields(changes, (field) => !narrowed.public?.includes(field)),
  );
  checkMessageHoldsNone(intent.message, narrowed, changes);

  const collapseRule = collapseRuleFor(lane, await call.config("guards"));
  const author = await authorship(call, intent);
  const deadline = Date.now() + RETRY_MS;
  // Unlike a lost race, this is not tried again: that would overwrite someone's change.
  const collision = writeConflict(lane);

  const queue = async (current: CurrentSecret, wait: Wait): Promise<Written> => {
    const { propose } = await import("./queue.js");
    const proposal = await propose(call, lane, {
      current,
      change,
      author,
      wait,
      issued: intent.issued,
    });
    return { lane: lane.id, proposal, reason: wait.reason };
  };

  const land = async (
    current: CurrentSecret,
    mayLowerRisk: boolean,
    refund?: () => void,
  ): Promise<Written> => {
    try {
      if (collides(base, current, change)) throw collision;
      const version = await commitChange(call, lane, current, change, author, mayLowerRisk);
      call.audit({ event: "write", mode: intent.mode, outcome: "ok", lane: lane.id, version });
      return { lane: lane.id, version };
    } catch (error) {
      refund?.();
      throw error;
    }
  };

  const attempt = async (current: CurrentSecret, lostRace: boolean): Promise<Written> => {
    const collapse = findCollapse(collapseRule, current.fields, changes);
    if (collapse && !intent.force) throw collapse;
    const byRule = await reasonToWait(call, intent, current, lostRace);
    const spending = byRule || intent.isBudgeted ? undefined : await spendBudget(call);
    const wait = byRule ?? spending?.wait;
    const outcome = wait
      ? await queue(current, wait)
      : await land(current, intent.force === true && !collapse, spending?.refund);
    if (intent.force)
      await recordOverride(call, intent.mode, {
        lane: lane.id,
        version: outcome.version,
        proposal: outcome.proposal,
        rule: collapse?.rule,
        message: intent.message,
      });
    return outcome;
  };

  // Without versions there is no check-and-set, but the writers on one machine can take turns.
  if (!hasVersions(lane))
    return inTurn(call, locate(lane), async () => attempt(await call.stores.current(lane), false));
  for (let round = 0; ; round++) {
    // A delete has no check-and-set, so the secret is read again just before it.
    const isFresh = round === 0 && change.action !== "delete";
    try {
      return await attempt(isFresh ? base : await call.stores.current(lane), round > 0);
    } catch (error) {
      if (error === collision || !hasCode(error, "conflict") || Date.now() > deadline) throw error;
    }
    await sleep(Math.random() * Math.min(1000, 20 * 2 ** round));
  }
}
