// Which of a lane's values are bound to hosts, by the catalog and by the store's record.
import { lanesOn, type ServedLane } from "../../model/catalog/catalog.js";
import { declaredBindings, fromRecord } from "../../model/hosts/bindings.js";
import type { HostRecord } from "../../model/hosts/hosts.js";
import type { CurrentSecret } from "../../model/remembered.js";
import { bindingsInForce, type BindingsInForce } from "../../rules/hosts.js";
import type { Call } from "../call.js";

export async function bindingsOf(
  call: Call,
  lane: ServedLane,
  recorded: HostRecord | undefined,
): Promise<BindingsInForce> {
  return bindingsInForce(lane, lanesOn(await call.catalog(), lane), recorded);
}

/** The bound fields of the lane's secret, whichever lane delivers them, if any does. */
export async function boundFieldsOn(
  call: Call,
  lane: ServedLane,
  { applied }: CurrentSecret,
): Promise<string[]> {
  const lanes = lanesOn(await call.catalog(), lane);
  return [...fromRecord(applied.hosts).keys(), ...declaredBindings(lanes).keys()];
}
