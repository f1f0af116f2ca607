// Where a bound value may go. The catalog can narrow that, and only a person can widen it.
import type { Caller } from "../model/caller.js";
import { fieldsOf, isShared, type ServedLane, variablesOf } from "../model/catalog/catalog.js";
import {
  declaredBindings,
  fromRecord,
  intersection,
  isWithin,
  toRecord,
} from "../model/hosts/bindings.js";
import type { Bindings, Destination, HostRecord } from "../model/hosts/hosts.js";
import { type Limits, strictest } from "../model/limits.js";
import { mayWiden } from "./abilities.js";
import type { Writer } from "./locks.js";

/** Anyone can add a draft, so it has no say in another lane's hosts. */
export function othersAmong(lanes: readonly ServedLane[], lane: ServedLane): ServedLane[] {
  return lanes.filter(({ id, status }) => id !== lane.id && status !== "draft");
}

export interface BindingsInForce {
  bindings: Bindings;
  /** The fields for which the catalog asks more than the record allows. */
  heldBack: string[];
  /** The fields that only the catalog binds, so that an edit could unbind them. */
  unrecorded: string[];
}

/**
 * `lanes` are all of the catalog's lanes on the secret.
 * People get the same bindings, since they may run code that an agent edited. They have `--no-proxy`.
 */
export function bindingsInForce(
  lane: ServedLane,
  lanes: readonly ServedLane[],
  record: HostRecord | undefined,
): BindingsInForce {
  const recorded = fromRecord(record);
  const own = declaredBindings([lane]);
  const ofOthers = declaredBindings(othersAmong(lanes, lane));
  const bindings = new Map<string, readonly Destination[]>();
  const heldBack: string[] = [];
  const unrecorded: string[] = [];
  for (const field of fieldsOf(lane)) {
    const wanted = own.get(field) ?? ofOthers.get(field);
    const allowed = recorded.get(field);
    if (allowed) {
      bindings.set(field, wanted ? intersection(wanted, allowed) : allowed);
      if (!wanted || !isWithin(wanted, allowed)) heldBack.push(field);
    } else if (wanted) {
      bindings.set(field, wanted);
      unrecorded.push(field);
    }
  }
  return { bindings, heldBack, unrecorded };
}

/** The lane as if it stated the hosts that other lanes on its secret give its fields. */
export function withSharedHosts(lane: ServedLane, lanes: readonly ServedLane[]): ServedLane {
  const { bindings } = bindingsInForce(lane, lanes, undefined);
  if (bindings.size === declaredBindings([lane]).size) return lane;
  const hosts = variablesOf(lane).flatMap(([variable, field]): [string, string[]][] => {
    const routes = bindings.get(field);
    return routes ? [[variable, [...new Set(routes.flatMap((route) => route.hosts))]]] : [];
  });
  const limits = [...bindings.values()].flat().flatMap(({ requests }) => requests ?? []);
  return {
    ...lane,
    hosts: Object.fromEntries(hosts),
    requests: limits.length > 0 ? limits : undefined,
  };
}

/** A field's record once `lane` gives it `hosts`. Other lanes' hosts count only as far as they are recorded. */
export function routesToRecord(
  lane: ServedLane,
  lanes: readonly ServedLane[],
  field: string,
  hosts: string[] | undefined,
  record: HostRecord | undefined,
): readonly Destination[] | undefined {
  const recorded = fromRecord(record).get(field);
  const declared = declaredBindings(othersAmong(lanes, lane)).get(field);
  const ofOthers = declared && recorded ? intersection(declared, recorded) : declared;
  if (!hosts) return ofOthers;
  const isLimited = recorded?.length && recorded.every(({ requests }) => requests);
  const requests = isLimited ? recorded.flatMap((route) => route.requests ?? []) : undefined;
  return [
    ...intersection([{ hosts, requests: lane.requests }], [{ hosts, requests }]),
    ...(ofOthers ?? []),
  ];
}

/** What a write may add to the record: the fields that it lacks, since binding those only narrows. */
export function newlyBound(
  wanted: Bindings,
  record: HostRecord | undefined,
): HostRecord | undefined {
  const recorded = fromRecord(record);
  return toRecord(
    new Map([...wanted].filter(([field, routes]) => routes.length > 0 && !recorded.has(field))),
  );
}

type LimitsChange = (limits: Limits) => Limits;

/** How a write changes a server's applied limits, which an agent cannot reach. */
export function applyingHosts(
  { caller, catalog, lane }: Writer,
  hosts: HostRecord,
): LimitsChange | undefined {
  if (!mayWiden(caller) || !isShared(catalog, lane)) return undefined;
  return (limits) => strictest(limits, { hosts });
}

/**
 * How `bind` changes the secret's own copy of its hosts, and for a person the applied limits too.
 * It changes this field alone, so that other edits of the catalog still wait for `policy apply`.
 */
export function planRebinding(
  caller: Caller,
  field: string,
  destinations: readonly Destination[] | undefined,
): { ofCopy: LimitsChange; ofApplied?: LimitsChange } {
  const change: LimitsChange = (limits) => {
    const bindings = new Map(fromRecord(limits.hosts));
    if (destinations) bindings.set(field, destinations);
    else bindings.delete(field);
    return { ...limits, hosts: toRecord(bindings) };
  };
  return { ofCopy: change, ofApplied: mayWiden(caller) ? change : undefined };
}
