import type { CurrentSecret, Intent } from "../../model/change.js";
import { explain, hasCode, withLaneInHint } from "../../model/errors.js";
import { GuardError } from "../../rules/guards.js";
import { checkListedWriter, lockFor, type Writer, WRITERS_ON_TRUST } from "../../rules/locks.js";
import { checkMessageFor, checkWrite } from "../../rules/writes.js";
import { narrowedTo } from "../access/public-fields.js";
import type { Call } from "../call.js";
import { readCurrent } from "./commit.js";

/** Every check on a write that does not need its value. Returns the secret as it stands, which is the write's base. */
export async function admitWrite(call: Call, intent: Intent): Promise<CurrentSecret> {
  const writer = await call.asWriter(intent.lane);
  checkWrite(writer, intent);
  await checkWriter(call, writer);
  const current = await readCurrent(await call.store(), intent.lane);
  checkMessageFor({ ...intent, lane: await narrowedTo(intent.lane, current.fields) }, current);
  return current;
}

export async function checkWriter(call: Call, writer: Writer): Promise<void> {
  if (lockFor(writer.catalog, writer.lane).writers.length === 0) return;
  checkListedWriter(writer, await (await call.store()).identity());
  if (writer.catalog.store === "local") call.note(WRITERS_ON_TRUST);
}

/** Puts the failure of a write in the audit log. */
export async function withFailureAudit<T>(
  call: Call,
  { lane, mode }: Pick<Intent, "lane" | "mode">,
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
