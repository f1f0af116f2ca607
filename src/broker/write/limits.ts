// Gathers the facts that decide whether a write waits for a person.
import type { Wait, WriteIntent } from "../../model/change.js";
import { ignoring } from "../../model/errors.js";
import type { Owner } from "../../model/history/authors.js";
import type { CurrentSecret } from "../../model/remembered.js";
import { loginName, ownerOf } from "../../rules/caller.js";
import { waitForWrite } from "../../rules/writes.js";
import type { Call } from "../call.js";

/** Undefined when the write may land at once, if the budget allows. */
export async function reasonToWait(
  call: Call,
  intent: WriteIntent,
  current: CurrentSecret,
  lostRace = false,
): Promise<Wait | undefined> {
  const { lane } = intent;
  return waitForWrite(await call.asWriter(lane, current), intent, current, lostRace, async () => {
    const [owner, retention] = await Promise.all([
      findOwner(call),
      call.stores.versionsOf(lane).then((versions) => versions.retention(current)),
    ]);
    return { owner, retention, now: Date.now() };
  });
}

/** The person that the caller is, or works for. */
export async function findOwner(call: Call): Promise<Owner & { login?: string }> {
  const store = await call.stores.storeOf();
  // A captured value must still be kept when the store is out of reach.
  const identity = await store.identity().catch(ignoring("denied", "unreachable"));
  return { ...ownerOf(call.env, identity), login: loginName(call.env) };
}
