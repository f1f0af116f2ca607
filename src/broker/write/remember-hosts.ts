import type { ServedLane } from "../../model/catalog/catalog.js";
import type { CurrentSecret } from "../../model/change.js";
import type { HostRecord } from "../../model/hosts/hosts.js";
import { strictest } from "../../model/limits.js";
import { proposalsFolder } from "../../model/store.js";
import { mayWiden } from "../../rules/caller.js";
import { readApplied, writeApplied } from "../../stores/proposals/applied.js";
import { withoutRecords } from "../../stores/proposals/records.js";
import type { Call } from "../call.js";

/** Adds newly bound fields to the record on a server's own mount. Returns whether the caller could. */
export async function rememberHosts(
  call: Call,
  lane: ServedLane,
  current: CurrentSecret,
  hosts: HostRecord,
): Promise<boolean> {
  const store = await call.sourceOf(lane);
  // Nothing but warden changes the local store's annotations.
  if (store.kind === "local" || !mayWiden(call.caller)) return false;
  const applied = await readApplied(store, lane, { fresh: true });
  if (!applied) return false;
  const own = proposalsFolder((await call.catalog()).name);
  // A first record takes the place of the copy beside the secret, so it starts as that.
  const limits = strictest(applied.size > 0 ? applied.get(own) : current.applied, { hosts });
  const writing = writeApplied(store, lane, new Map([[own, limits]]), applied.size > 0);
  return (await writing.then(() => true, withoutRecords)) === true;
}
