// The ledger's side of `warden bind`.
import { isShared, type ServedLane } from "../model/catalog/catalog.js";
import { WardenError } from "../model/errors.js";
import { fromRecord, isWithin, toRecord } from "../model/hosts/bindings.js";
import { describeDestinations, type Destination } from "../model/hosts/hosts.js";
import type { Limits } from "../model/limits.js";
import { mayWiden } from "../rules/caller.js";
import type { Call } from "./call.js";

/** Changes this field alone, so that no other edit of the catalog comes to count unseen. */
export async function recordDestinations(
  call: Call,
  lane: ServedLane,
  field: string,
  destinations: readonly Destination[] | undefined,
): Promise<void> {
  const ledger = await call.stores.ledgerOf(lane);
  const current = await call.stores.current(lane);
  const changed = (limits: Limits): Limits => {
    const bindings = new Map(fromRecord(limits.hosts));
    if (destinations) bindings.set(field, destinations);
    else bindings.delete(field);
    return { ...limits, hosts: toRecord(bindings) };
  };
  const isInRecord = mayWiden(call.caller) && (await ledger.changeLimits(lane, current, changed));
  await ledger.copyHosts(lane, current, changed(current.applied).hosts);

  const recorded = fromRecord((await call.stores.current(lane)).applied.hosts).get(field);
  if (recorded && (!destinations || !isWithin(destinations, recorded)))
    throw new WardenError(
      "denied",
      `the catalog is changed, but the store's record still allows only ${describeDestinations(recorded)}`,
      "have an operator run `warden policy apply`",
    );
  if (destinations && !isInRecord && isShared(await call.catalog(), lane))
    call.note("the hosts are out of an agent's reach once an operator runs `warden policy apply`");
}
