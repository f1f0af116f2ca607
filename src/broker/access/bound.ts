// Which of a lane's values are bound to hosts, by the catalog and by the store's record.
import { fieldsOf, lanesOn, type ServedLane } from "../../model/catalog.js";
import { recordedBindings } from "../../model/host-record.js";
import type { Annotations } from "../../model/store.js";
import {
  type BindingsInForce,
  bindingsInForce,
  declaredBindings,
  type HostRecord,
  hostsToRecord,
  othersAmong,
} from "../../rules/hosts.js";
import type { Call } from "../call.js";

export async function bindingsOf(
  call: Call,
  lane: ServedLane,
  annotations: Annotations,
): Promise<BindingsInForce> {
  return bindingsInForce(lane, lanesOn(await call.catalog(), lane), recordedBindings(annotations));
}

/** The bound fields of the lane's secret, whichever lane delivers them, if any does. */
export async function boundFieldsOn(
  call: Call,
  lane: ServedLane,
  annotations: Annotations,
): Promise<string[]> {
  const lanes = lanesOn(await call.catalog(), lane);
  const recorded = recordedBindings(annotations)?.keys() ?? lanes.flatMap(fieldsOf);
  return [...recorded, ...declaredBindings(lanes).keys()];
}

/** What a write records. `written` are the fields for which its author gave a new value. */
export async function hostRecordFor(
  call: Call,
  lane: ServedLane,
  annotations: Annotations,
  written: readonly string[],
): Promise<HostRecord> {
  const others = othersAmong(lanesOn(await call.catalog(), lane), lane);
  return hostsToRecord(call.caller, [lane, ...others], annotations, written);
}
