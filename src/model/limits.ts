// A secret's limits. To add one, add a key to `Limits` and a row to `KINDS`.
import {
  type Catalog,
  type ServedLane,
  WRITE_POLICIES,
  type WritePolicy,
} from "./catalog/catalog.js";
import {
  declaredBindings,
  describeRecord,
  isHostRecord,
  stricterRecord,
  toRecord,
  widenedFields,
} from "./hosts/bindings.js";
import type { HostRecord } from "./hosts/hosts.js";
import { isLeased } from "./source.js";

/** A key that is absent limits nothing. */
export interface Limits {
  risk?: "high";
  writes?: WritePolicy;
  approvals?: number;
  /** A writer must be on each list. */
  writers?: string[][];
  checksum?: true;
  hosts?: HostRecord;
}

type Key = keyof Limits;
type Values = Required<Limits>;

interface Kind<Value> {
  /** As the catalog spells it. */
  name: string;
  /** How to describe its absence. */
  loosest: string;
  /** `all` are the lanes on the secret. */
  statedBy(
    lane: ServedLane,
    catalog: Pick<Catalog, "writes">,
    all: readonly ServedLane[],
  ): Value | undefined;
  isValid(value: unknown): boolean;
  /** Equal limits must give equal JSON. */
  stricter(a: Value, b: Value): Value;
  describe?(value: Value): string;
  /** For a limit with several parts: describes each part that `after` loosens. */
  loosened?(before: Value | undefined, after: Value | undefined): string[];
}

const stricterPolicy = (...policies: (WritePolicy | undefined)[]): WritePolicy =>
  WRITE_POLICIES.findLast((policy) => policies.includes(policy)) ?? "open";

const KINDS: { [Name in Key]: Kind<Values[Name]> } = {
  risk: {
    name: "risk",
    loosest: "low",
    statedBy: ({ risk }) => (risk === "high" ? risk : undefined),
    isValid: (value) => value === "high",
    stricter: (a) => a,
  },
  writes: {
    name: "writes",
    loosest: "open",
    statedBy: (lane, catalog) => {
      const { writes, lock } = lane;
      const policy = stricterPolicy(catalog.writes, writes, lock?.approvals ? "review" : undefined);
      return policy === "open" || isLeased(lane) ? undefined : policy;
    },
    isValid: (value) => WRITE_POLICIES.includes(value as WritePolicy),
    stricter: stricterPolicy,
  },
  approvals: {
    name: "lock.approvals",
    loosest: "none",
    statedBy: ({ lock }) => lock?.approvals || undefined,
    isValid: Number.isInteger,
    stricter: Math.max,
  },
  writers: {
    name: "lock.writers",
    loosest: "anyone",
    statedBy: ({ lock }) => lock?.writers && [lock.writers],
    isValid: (lists) =>
      Array.isArray(lists) &&
      lists.every((list) => Array.isArray(list) && list.every((name) => typeof name === "string")),
    stricter: (a, b) => narrowestLists([...a, ...b]),
    describe: (lists) => lists.map((list) => `[${list.join(", ")}]`).join(" and "),
  },
  checksum: {
    name: "lock.checksum",
    loosest: "false",
    statedBy: ({ lock }) => lock?.checksum || undefined,
    isValid: (value) => value === true,
    stricter: (a) => a,
  },
  hosts: {
    name: "hosts",
    loosest: "anywhere",
    // The secret has the hosts of all its lanes. Drafts do not count, since anyone can add one.
    statedBy: ({ hosts }, _, all) =>
      hosts && toRecord(declaredBindings(all.filter(({ status }) => status !== "draft"))),
    isValid: isHostRecord,
    stricter: stricterRecord,
    describe: (record) => describeRecord(record).join("; "),
    loosened: widenedFields,
  },
};

const KEYS = Object.keys(KINDS) as Key[];
const kindOf = (key: Key): Kind<Values[Key]> => KINDS[key];

/**
 * One person may go by several names, so the lists cannot be merged into one. A list is dropped
 * only when it contains a shorter one.
 */
function narrowestLists(lists: readonly string[][]): string[][] {
  const sorted = lists.map((list) => [...new Set(list)].sort());
  const distinct = [...new Map(sorted.map((list) => [JSON.stringify(list), list])).values()];
  const addsNothing = (list: string[]): boolean =>
    distinct.some((other) => other !== list && other.every((name) => list.includes(name)));
  return distinct.filter((list) => !addsNothing(list)).sort();
}

function limitsFrom(valueOf: (key: Key) => unknown): Limits {
  return Object.fromEntries(
    KEYS.map((key) => [key, valueOf(key)] as const).filter(([, value]) => value !== undefined),
  );
}

export function strictest(...all: (Limits | undefined)[]): Limits {
  return limitsFrom((key) => {
    const values = all.map((limits) => limits?.[key]).filter((value) => value !== undefined);
    return values[0] === undefined
      ? undefined
      : values.reduce((a, b) => kindOf(key).stricter(a, b), values[0]);
  });
}

/** What the lanes on one secret state. */
export function statedLimits(
  catalog: Pick<Catalog, "writes">,
  lanes: readonly ServedLane[],
): Limits {
  return strictest(
    ...lanes.map((lane) => limitsFrom((key) => kindOf(key).statedBy(lane, catalog, lanes))),
  );
}

function describeValue(key: Key, { [key]: value }: Limits): string {
  const kind = kindOf(key);
  return value === undefined ? kind.loosest : (kind.describe?.(value) ?? String(value));
}

export function describeLimits(limits: Limits): string[] {
  return KEYS.filter((key) => key in limits).map(
    (key) => `${KINDS[key].name}: ${describeValue(key, limits)}`,
  );
}

/** Each limit of `before` that `after` does not keep, in words. */
export function loosenings(before: Limits, after: Limits): string[] {
  const both = strictest(before, after);
  const wanted = strictest(after);
  return KEYS.filter((key) => JSON.stringify(both[key]) !== JSON.stringify(wanted[key])).flatMap(
    (key) =>
      kindOf(key).loosened?.(before[key], after[key]) ??
      `${KINDS[key].name} from ${describeValue(key, before)} to ${describeValue(key, after)}`,
  );
}

/** Keeps each limit that is well formed. What a store holds is not taken on trust. */
export function validLimits(stored: Readonly<Record<string, unknown>>): Limits {
  return limitsFrom((key) => (kindOf(key).isValid(stored[key]) ? stored[key] : undefined));
}
