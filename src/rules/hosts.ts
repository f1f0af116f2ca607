// Where a bound value may go. The catalog can narrow that, and only what a person recorded can widen it.
import type { Caller } from "../model/caller.js";
import { fieldsOf, hostsOf, type ServedLane } from "../model/catalog.js";
import { recordChanges, recordedBindings } from "../model/host-record.js";
import {
  type Bindings,
  coversHost,
  describeRoutes,
  formatHost,
  type Host,
  hostsIn,
  type Route,
} from "../model/hosts.js";
import type { AnnotationChanges, Annotations } from "../model/store.js";
import { mayWiden } from "./caller.js";
import { coversRule } from "./requests.js";

const NOWHERE: readonly Route[] = [];

/** The same routes in any order or spelling give the same list. */
function tidy(routes: readonly Route[]): Route[] {
  const byRequests = new Map<string, Route>();
  for (const route of routes) {
    const requests = route.requests && [...new Set(route.requests)].sort();
    const key = JSON.stringify(requests ?? null);
    const hosts = [...(byRequests.get(key)?.hosts ?? []), ...hostsIn([route]).map(formatHost)];
    if (hosts.length > 0) byRequests.set(key, { hosts: [...new Set(hosts)].sort(), requests });
  }
  return [...byRequests].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, route]) => route);
}

/** What these lanes on one secret say of its fields. A field that any of them binds is bound. */
export function declaredBindings(lanes: readonly ServedLane[]): Bindings {
  const bindings = new Map<string, Route[]>();
  for (const lane of lanes) {
    for (const field of fieldsOf(lane)) {
      const hosts = hostsOf(lane, field);
      if (hosts)
        bindings.set(field, tidy([...(bindings.get(field) ?? []), { hosts, requests: lane.requests }]));
    }
  }
  return bindings;
}

/** Anyone can add a draft, so it has no say in another lane's hosts. */
export function othersAmong(lanes: readonly ServedLane[], lane: ServedLane): ServedLane[] {
  return lanes.filter(({ id, status }) => id !== lane.id && status !== "draft");
}

/** Of each pair where one lies within the other, that one. */
function common<T>(some: readonly T[], others: readonly T[], covers: (outer: T, inner: T) => boolean): T[] {
  return some.flatMap((a) => others.flatMap((b) => (covers(b, a) ? [a] : covers(a, b) ? [b] : [])));
}

function intersection(wanted: readonly Route[], recorded: readonly Route[]): Route[] {
  const both = (a: Route, b: Route): Route => ({
    hosts: common<Host>(hostsIn([a]), hostsIn([b]), coversHost).map(formatHost),
    requests:
      a.requests && b.requests ? common(a.requests, b.requests, coversRule) : (a.requests ?? b.requests),
  });
  return tidy(wanted.flatMap((a) => recorded.map((b) => both(a, b))));
}

/** Whether each host and request that is wanted is also allowed. */
function isWithin(wanted: readonly Route[], allowed: readonly Route[]): boolean {
  return wanted.every((route) =>
    hostsIn([route]).every((host) => {
      const open = allowed.filter((each) => hostsIn([each]).some((outer) => coversHost(outer, host)));
      if (open.some(({ requests }) => !requests)) return true;
      const rules = open.flatMap(({ requests }) => requests ?? []);
      return route.requests?.every((rule) => rules.some((outer) => coversRule(outer, rule))) ?? false;
    }),
  );
}

export interface BindingsInForce {
  bindings: Bindings;
  /** The fields for which the catalog asks more than the record allows. */
  heldBack: string[];
  /** The fields that only the catalog binds, so that an edit could unbind them. */
  unrecorded: string[];
}

/**
 * `lanes` are all of the catalog's lanes on the secret, and `recorded` is undefined if the record cannot be read.
 * It is the same for a person, who may run what an agent has edited, and who has `--no-proxy`.
 */
export function bindingsInForce(
  lane: ServedLane,
  lanes: readonly ServedLane[],
  recorded: Bindings | undefined,
): BindingsInForce {
  const own = declaredBindings([lane]);
  const ofOthers = declaredBindings(othersAmong(lanes, lane));
  const bindings = new Map<string, readonly Route[]>();
  const [heldBack, unrecorded]: [string[], string[]] = [[], []];
  for (const field of fieldsOf(lane)) {
    const wanted = own.get(field) ?? ofOthers.get(field);
    const allowed = recorded ? recorded.get(field) : NOWHERE;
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

export interface HostRecord {
  changes: AnnotationChanges;
  /** For each field whose record changes, what it will say. */
  summary: string[];
}

/**
 * What a write or `policy apply` records. Anyone's binds a field that was unbound, which only narrows.
 * A person's also makes the record of the `vouchedFor` fields what the lanes say.
 */
export function hostsToRecord(
  caller: Caller,
  lanes: readonly ServedLane[],
  annotations: Annotations,
  vouchedFor: readonly string[],
): HostRecord {
  const replaced = mayWiden(caller) ? vouchedFor : [];
  const recorded = recordedBindings(annotations);
  const fields = [...new Set(lanes.flatMap(fieldsOf))];
  if (!recorded && !fields.every((field) => replaced.includes(field))) return { changes: {}, summary: [] };
  const declared = declaredBindings(lanes);
  const after = new Map([
    ...declared,
    ...[...(recorded ?? [])].filter(([field]) => !replaced.includes(field)),
  ]);
  const describe = (routes: readonly Route[] | undefined): string =>
    routes ? `bound to ${describeRoutes(tidy(routes))}` : "not bound";
  const summary = fields
    .filter((field) => describe(after.get(field)) !== describe(recorded?.get(field)))
    .map((field) => `${field} ${describe(after.get(field))}`);
  return { changes: summary.length > 0 || !recorded ? recordChanges(annotations, after) : {}, summary };
}
