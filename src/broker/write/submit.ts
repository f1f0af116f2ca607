// The way of a write: guards, then the policy, then the store or the queue.
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../../context.js";
import type { Authorship } from "../../model/authors.js";
import type { ServedLane } from "../../model/catalog.js";
import { hasCode, WardenError } from "../../model/errors.js";
import type { Fields } from "../../model/secret.js";
import { writeConflict } from "../../model/store.js";
import { checkMessageHoldsNone, checkValues, collapseRuleFor, findCollapse } from "../../rules/guards.js";
import { reasonToWait } from "../../rules/writes.js";
import { admitWrite, type Intent } from "./admit.js";
import { commitChange, type CurrentSecret, readCurrent, type SecretChange } from "./commit.js";
import { recordOverride, withFailureAudit } from "./record.js";

/** A version (0 on KV v1) for a write that landed, or a proposal and why it waits. */
export type WriteOutcome =
  { version: number; proposal?: undefined } | { version?: undefined; proposal: string; reason: string };

/** How long a writer tries again while others change other fields. */
const RETRY_MS = 60_000;

/** Sets imported fields, unless one of them has changed since `base`. A write that has to wait is no error here. */
export function submitImport(
  context: Context,
  lane: ServedLane,
  { base, changes, message }: { base: CurrentSecret; changes: Fields; message: string },
): Promise<WriteOutcome> {
  const intent = { mode: "import", message, unverified: true };
  return withFailureAudit(context, lane, intent.mode, async () => {
    await admitWrite(context, lane, "put", intent);
    return performWrite(context, lane, base, { action: "put", changes }, intent);
  });
}

export function authorship({ caller }: Context, { mode, message }: Intent): Authorship {
  return { by: caller.id, agent: caller.kind === "agent", mode, message };
}

/** Lands or queues a write that `admitWrite` let through with `base`. */
export async function performWrite(
  context: Context,
  lane: ServedLane,
  base: CurrentSecret,
  change: SecretChange,
  intent: Intent,
): Promise<WriteOutcome> {
  const changes: Fields = change.action === "put" ? change.changes : new Map();
  checkValues(changes);
  checkMessageHoldsNone(intent.message, lane, changes);
  const store = await context.store();
  const collapseRule = await collapseRuleFor(context, lane);
  const author = authorship(context, intent);
  const deadline = Date.now() + RETRY_MS;

  const attempt = async (current: CurrentSecret, lostRace: boolean): Promise<WriteOutcome> => {
    const collapse = findCollapse(collapseRule, current.fields, changes);
    if (collapse && !intent.force) throw collapse;
    const wait = await reasonToWait(context, lane, change.action, current, lostRace);
    let outcome: WriteOutcome;
    if (wait) {
      const { propose } = await import("./queue.js");
      outcome = {
        proposal: await propose(context, lane, { current, change, author, wait }),
        reason: wait.reason,
      };
    } else {
      if (collides(base, current, change)) throw new Collision(writeConflict(lane));
      outcome = { version: await commitChange(context, lane, current, change, author) };
      context.audit({
        event: "write",
        mode: intent.mode,
        outcome: "ok",
        lane: lane.id,
        version: outcome.version,
      });
    }
    if (intent.force) await recordOverride(context, lane, intent, outcome, collapse?.rule);
    return outcome;
  };

  if (lane.engine === "kv1") {
    const { inTurn } = await import("./turns.js");
    return inTurn(context, lane, async () => attempt(await readCurrent(store, lane), false));
  }
  for (let round = 0; ; round++) {
    // A delete has no check-and-set, so a last look has to do.
    const isFresh = round === 0 && change.action !== "delete";
    try {
      return await attempt(isFresh ? base : await readCurrent(store, lane), round > 0);
    } catch (error) {
      if (error instanceof Collision || !hasCode(error, "conflict") || Date.now() > deadline) throw error;
    }
    await sleep(Math.random() * Math.min(1000, 20 * 2 ** round));
  }
}

/** A conflict that trying again would only paper over. */
class Collision extends WardenError {
  constructor({ code, message, hint }: WardenError) {
    super(code, message, hint);
  }
}

/** Whether someone has changed, since `base`, what this write would change. */
function collides(base: CurrentSecret, current: CurrentSecret, change: SecretChange): boolean {
  if (change.action !== "put")
    return base.version !== current.version || base.fields.size !== current.fields.size;
  return [...change.changes.keys()].some((field) => {
    const [was, now] = [base.fields.get(field), current.fields.get(field)];
    return was ? !was.equals(now) : now !== undefined;
  });
}
