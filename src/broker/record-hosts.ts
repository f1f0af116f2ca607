// The ledger's side of `warden bind`.
import { isShared, type ServedLane } from "../model/catalog/catalog.js";
import { WardenError } from "../model/errors.js";
import { fromRecord, isWithin } from "../model/hosts/bindings.js";
import { describeDestinations, type Destination } from "../model/hosts/hosts.js";
import { planRebinding } from "../rules/hosts.js";
import type { Call } from "./call.js";

export async function recordDestinations(
  call: Call,
  lane: ServedLane,
  field: string,
  destinations: readonly Destination[] | undefined,
): Promise<void> {
  const ledger = await call.stores.ledgerOf(lane);
  const current = await call.stores.current(lane);
  const { ofCopy, ofApplied } = planRebinding(call.caller, field, destinations);
  const isInRecord = ofApplied && (await ledger.changeLimits(lane, current, ofApplied));
  await ledger.copyHosts(lane, current, ofCopy(current.applied).hosts);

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
