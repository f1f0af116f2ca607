import { isShared } from "../../model/catalog/catalog.js";
import type { WriteIntent } from "../../model/change.js";
import { explain, hasCode, withLaneInHint } from "../../model/errors.js";
import { loosenings } from "../../model/limits.js";
import type { CurrentSecret } from "../../model/remembered.js";
import { GuardError } from "../../rules/guards.js";
import { checkListedWriter, limitsFor, type Writer, WRITERS_ON_TRUST } from "../../rules/locks.js";
import { checkStaysPersonal } from "../../rules/personal.js";
import { checkMessageFor, checkWrite } from "../../rules/writes.js";
import { withVerifiedPublicFields } from "../access/public-fields.js";
import type { Call } from "../call.js";

/** Every check on a write that does not need its value. Returns the secret as it stands, which is the write's base. */
export async function admitWrite(call: Call, intent: WriteIntent): Promise<CurrentSecret> {
  // What the catalog alone refuses is refused before any request.
  const byCatalog = await call.asWriter(intent.lane);
  checkWrite(byCatalog, intent);
  checkStaysPersonal(byCatalog.catalog, intent);
  const current = await call.stores.current(intent.lane).catch(async (error: unknown) => {
    if (hasCode(error, "denied")) await checkWriter(call, byCatalog);
    throw error;
  });
  const writer = await call.asWriter(intent.lane, current);
  noteRemembered(call, writer);
  checkWrite(writer, intent);
  await checkWriter(call, writer);
  checkMessageFor(
    { ...intent, lane: await withVerifiedPublicFields(intent.lane, current.fields) },
    current,
  );
  return current;
}

/** Explains any limit that comes from the ledger and is not in the caller's catalog. */
export function noteRemembered(call: Call, writer: Writer): void {
  const stated = { ...limitsFor({ ...writer, applied: undefined }), risk: "high" } as const;
  const looser = loosenings(writer.applied ?? {}, stated);
  if (looser.length > 0)
    call.note(
      `${writer.lane.id} keeps its limits as last applied, though this catalog would loosen them:`,
      ...looser,
    );
}

export async function checkWriter(call: Call, writer: Writer): Promise<void> {
  if (!limitsFor(writer).writers) return;
  const store = await call.stores.storeOf(writer.lane);
  checkListedWriter(writer, await store.identity());
  if (!isShared(writer.catalog, writer.lane)) call.note(WRITERS_ON_TRUST);
}

/** Puts the failure of a write in the audit log. */
export async function withFailureAudit<T>(
  call: Call,
  { lane, mode }: Pick<WriteIntent, "lane" | "mode">,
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
