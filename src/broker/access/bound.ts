// Which of a lane's values are bound to hosts, by the catalog and by the store's record.
import { declaredBindings, fromRecord } from "../../model/hosts/bindings.js";
import { lanesOn, type ServedLane } from "../../model/catalog/catalog.js";
import type { CurrentSecret } from "../../model/change.js";
import { copiedLimits, strictest } from "../../model/limits.js";
import type { Reading } from "../../model/store.js";
import { type BindingsInForce, bindingsInForce } from "../../rules/hosts.js";
import type { Call } from "../call.js";

export async function bindingsOf(
  call: Call,
  lane: ServedLane,
  { annotations, appliedHosts }: Pick<Reading, "annotations" | "appliedHosts">,
): Promise<BindingsInForce> {
  const { hosts } = strictest(copiedLimits(annotations), { hosts: appliedHosts });
  return bindingsInForce(lane, lanesOn(await call.catalog(), lane), hosts);
}

/** The bound fields of the lane's secret, whichever lane delivers them, if any does. */
export async function boundFieldsOn(
  call: Call,
  lane: ServedLane,
  { applied }: CurrentSecret,
): Promise<string[]> {
  const lanes = lanesOn(await call.catalog(), lane);
  return [...fromRecord(applied?.hosts).keys(), ...declaredBindings(lanes).keys()];
}
