// Which fields of a secret are bound to which hosts, and how two such statements compare.
import { fieldsOf, hostsOf, type ServedLane } from "../catalog/catalog.js";
import {
  type Bindings,
  coversHost,
  describeDestinations,
  type Destination,
  formatHost,
  type Host,
  type HostRecord,
  hostsIn,
} from "./hosts.js";
import { coversRule } from "./request-rules.js";

/** The same routes in any order or spelling give the same list. */
function tidy(routes: readonly Destination[]): Destination[] {
  const byRequests = new Map<string, Destination>();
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
  const bindings = new Map<string, Destination[]>();
  for (const lane of lanes.filter(({ hosts }) => hosts)) {
    for (const field of fieldsOf(lane)) {
      const hosts = hostsOf(lane, field);
      if (hosts)
        bindings.set(
          field,
          tidy([...(bindings.get(field) ?? []), { hosts, requests: lane.requests }]),
        );
    }
  }
  return bindings;
}

/** For each pair in which one covers the other, the narrower one. */
function common<T>(
  some: readonly T[],
  others: readonly T[],
  covers: (outer: T, inner: T) => boolean,
): T[] {
  return some.flatMap((a) => others.flatMap((b) => (covers(b, a) ? [a] : covers(a, b) ? [b] : [])));
}

export function intersection(
  wanted: readonly Destination[],
  recorded: readonly Destination[],
): Destination[] {
  const both = (a: Destination, b: Destination): Destination => ({
    hosts: common<Host>(hostsIn([a]), hostsIn([b]), coversHost).map(formatHost),
    requests:
      a.requests && b.requests
        ? common(a.requests, b.requests, coversRule)
        : (a.requests ?? b.requests),
  });
  return tidy(wanted.flatMap((a) => recorded.map((b) => both(a, b))));
}

/** Whether each host and request that is wanted is also allowed. */
export function isWithin(wanted: readonly Destination[], allowed: readonly Destination[]): boolean {
  return wanted.every((route) =>
    hostsIn([route]).every((host) => {
      const open = allowed.filter((each) =>
        hostsIn([each]).some((outer) => coversHost(outer, host)),
      );
      if (open.some(({ requests }) => !requests)) return true;
      const rules = open.flatMap(({ requests }) => requests ?? []);
      return (
        route.requests?.every((rule) => rules.some((outer) => coversRule(outer, rule))) ?? false
      );
    }),
  );
}

export function isHostRecord(record: unknown): boolean {
  const isTexts = (list: unknown): boolean =>
    Array.isArray(list) && list.every((item) => typeof item === "string");
  const isEntry = (entry: unknown): boolean =>
    Array.isArray(entry) && [2, 3].includes(entry.length) && entry.every(isTexts);
  return Array.isArray(record) && record.every(isEntry);
}

/** Undefined if nothing is bound. */
export function toRecord(bindings: Bindings): HostRecord | undefined {
  const entries = new Map<string, HostRecord[number]>();
  for (const field of [...bindings.keys()].sort()) {
    const routes = bindings.get(field) ?? [];
    for (const { hosts, requests } of routes.length > 0
      ? routes
      : [{ hosts: [], requests: undefined }]) {
      const key = JSON.stringify([hosts, requests]);
      if (!entries.has(key)) entries.set(key, requests ? [[], hosts, requests] : [[], hosts]);
      entries.get(key)?.[0].push(field);
    }
  }
  return entries.size > 0 ? [...entries.values()] : undefined;
}

export function fromRecord(record: HostRecord = []): Bindings {
  const bindings = new Map<string, Destination[]>();
  for (const [fields, hosts, requests] of record)
    for (const field of fields)
      bindings.set(field, tidy([...(bindings.get(field) ?? []), { hosts, requests }]));
  return bindings;
}

/** A field that either binds is bound, and goes only where both allow. */
export function stricterRecord(one: HostRecord, other: HostRecord): HostRecord {
  const both = new Map(fromRecord(one));
  for (const [field, routes] of fromRecord(other)) {
    const first = both.get(field);
    if (!first || isWithin(routes, first)) both.set(field, routes);
    else if (!isWithin(first, routes)) both.set(field, intersection(first, routes));
  }
  return toRecord(both) ?? [];
}

export function describeRecord(record: HostRecord): string[] {
  return [...fromRecord(record)].map(
    ([field, routes]) => `${field} bound to ${describeDestinations(routes)}`,
  );
}

/** Each field that could go further afterwards, in words. */
export function widenedFields(
  before: HostRecord | undefined,
  after: HostRecord | undefined,
): string[] {
  const wanted = fromRecord(after);
  return [...fromRecord(before)].flatMap(([field, was]) => {
    const now = wanted.get(field);
    if (now && isWithin(now, was)) return [];
    return `hosts of ${field} from ${describeDestinations(was)} to ${now ? describeDestinations(now) : "anywhere"}`;
  });
}
