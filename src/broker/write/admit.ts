// Every check on a write that does not need its value.
import type { Context } from "../../context.js";
import { lanesOn, type ServedLane } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { marksOf } from "../../model/marks.js";
import { decide } from "../../rules/access.js";
import { checkMessage, checkMessageHoldsNone, GuardError } from "../../rules/guards.js";
import { lockFor, writePolicyFor } from "../../rules/writes.js";
import { type CurrentSecret, readCurrent, type SecretChange } from "./commit.js";
import { checkWriter } from "./locks.js";

export interface Intent {
  /** The command, as history and the audit log name it. */
  mode: string;
  message?: string;
  force?: boolean;
  /** The value comes from stdin or a file, and no checksum comes with it. */
  unverified?: boolean;
}

/** Returns the secret as it stands, which is the base of the write. */
export async function admitWrite(
  context: Context,
  lane: ServedLane,
  action: SecretChange["action"],
  { message, unverified }: Intent,
): Promise<CurrentSecret> {
  const catalog = await context.catalog();
  checkEngine(lane, action);
  await requireAccess(context, lane, action);
  if (context.caller.kind === "agent") await checkNotLocked(context, lane);
  const highRisk = `a write to ${lane.id}, which is high risk,`;
  checkMessage(message, action === "delete" ? "a delete" : lane.risk === "high" ? highRisk : undefined);
  if (unverified && lockFor(catalog, lane).checksum) {
    const hint =
      "add --expect with what `warden fingerprint` prints at the value's source, or use --from-exec";
    throw new GuardError(
      "lock.checksum",
      `${lane.id} takes a value from stdin or a file only with --expect or --sha256`,
      hint,
    );
  }
  await checkWriter(context, lane);
  const current = await readCurrent(await context.store(), lane);
  if (marksOf(current.annotations).storedAsHighRisk) checkMessage(message, highRisk);
  // A short stored value, such as a user name, is a fair thing to mention.
  const distinctive = [...current.fields].filter(([, value]) => value.byteLength >= 12);
  checkMessageHoldsNone(message, lane, new Map(distinctive));
  return current;
}

/** Sizes and fingerprints tell something of a value, so they take the right to use the lane. */
export async function requireAccess(
  context: Context,
  lane: ServedLane,
  action: SecretChange["action"],
): Promise<void> {
  if (context.caller.kind === "person") return;
  // A delete or rollback reaches the fields of every lane on the secret.
  const others = action === "put" ? [] : lanesOn(await context.catalog(), lane);
  for (const reached of [lane, ...others.filter(({ status }) => status !== "draft")]) {
    const objection = decide(context.caller, reached, { mode: "fingerprint" });
    if (objection) throw objection;
  }
}

export async function checkNotLocked(context: Context, lane: ServedLane): Promise<void> {
  if (writePolicyFor(await context.catalog(), lane) !== "locked") return;
  throw new GuardError(
    "locked",
    `${lane.id} is under \`writes: locked\`, and takes no write from an agent`,
    "ask a person to make this change themselves",
  );
}

export function checkEngine({ id, engine }: ServedLane, action: SecretChange["action"]): void {
  if (engine === "dynamic")
    throw new WardenError(
      "usage",
      `${id} gives leased credentials, and stores nothing`,
      "use it with `warden access`",
    );
  if (engine === "kv1" && action !== "put")
    throw new WardenError(
      "usage",
      `${id} is on KV v1, which keeps no versions, so a ${action} cannot be made safely`,
      "move it to a KV v2 mount",
    );
}
