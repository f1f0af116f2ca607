import type { ServedLane } from "../../model/catalog.js";
import type { CurrentSecret, Intent, WriteAction } from "../../model/change.js";
import { checkListedWriter, lockFor, WRITERS_ON_TRUST } from "../../rules/locks.js";
import { checkMessageAgainst, checkWrite } from "../../rules/writes.js";
import type { Call } from "../call.js";
import { readCurrent } from "./commit.js";

/** Every check on a write that does not need its value. Returns the secret as it stands, which is the write's base. */
export async function admitWrite(
  call: Call,
  lane: ServedLane,
  action: WriteAction,
  intent: Intent,
): Promise<CurrentSecret> {
  checkWrite(call.caller, await call.catalog(), lane, action, intent);
  await checkWriter(call, lane);
  const current = await readCurrent(await call.store(), lane);
  checkMessageAgainst(current, lane, intent.message);
  return current;
}

export async function checkWriter(call: Call, lane: ServedLane): Promise<void> {
  const catalog = await call.catalog();
  if (lockFor(catalog, lane).writers.length === 0) return;
  checkListedWriter(call.caller, catalog, lane, await (await call.store()).identity());
  if (catalog.store === "local") call.note(WRITERS_ON_TRUST);
}
