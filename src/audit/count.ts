import type { AuditRecord } from "../model/audit-event.js";
import { groupBy } from "../text/text.js";

/** Events with the same caller, lane, mode and rule. */
export interface Group {
  count: number;
  caller: string;
  /** For an agent in a session, who started it. */
  person?: string;
  lane: string | null;
  mode: string;
  rule: string | null;
  last: string;
}

export interface Tally {
  total: number;
  /** The most frequent. */
  groups: Group[];
}

export interface Counts {
  events: number;
  deliveries: number;
  writes: number;
  refusals: Tally;
  overrides: Tally;
  unsafe_prints: Tally;
  taint_marks: Tally;
  decisions: Tally;
}

/** Past this many groups, an event that fits none of them counts only in the total. That bounds memory. */
const MOST_GROUPS = 5000;

const GROUPS_SHOWN = 10;

class Counter {
  #total = 0;
  readonly #groups = new Map<string, Group>();

  add({ caller, person, lane, mode, rule, time }: AuditRecord): void {
    this.#total++;
    const key = [caller, person, lane, mode, rule].join("\n");
    const group = this.#groups.get(key);
    if (group) {
      group.count++;
      if (time > group.last) group.last = time;
    } else if (this.#groups.size < MOST_GROUPS) {
      this.#groups.set(key, {
        count: 1,
        caller,
        person,
        lane: lane ?? null,
        mode,
        rule: rule ?? null,
        last: time,
      });
    }
  }

  tally(): Tally {
    const groups = [...this.#groups.values()].sort(
      (a, b) => b.count - a.count || b.last.localeCompare(a.last),
    );
    return { total: this.#total, groups: groups.slice(0, GROUPS_SHOWN) };
  }
}

/** This machine's log, then what the store's trail has from other machines. */
export function* joinTrail(
  log: Iterable<AuditRecord>,
  trail: readonly AuditRecord[],
): Generator<AuditRecord> {
  const keyOf = ({ caller, session, event, mode, lane, version, proposal }: AuditRecord): string =>
    [caller, session, event, mode, lane, version, proposal].join("\n");
  const kinds = new Set(trail.map(({ event }) => event));
  const unseen = groupBy(trail, keyOf);
  for (const record of log) {
    if (kinds.has(record.event)) unseen.get(keyOf(record))?.pop();
    yield record;
  }
  for (const records of unseen.values()) yield* records;
}

export function countRecords(records: Iterable<AuditRecord>): Counts {
  const refusals = new Counter();
  const overrides = new Counter();
  const unsafePrints = new Counter();
  const marks = new Counter();
  const decisions = new Counter();
  let events = 0;
  let deliveries = 0;
  let writes = 0;
  for (const record of records) {
    const { event, mode, outcome } = record;
    events++;
    if (event === "review" || (event === "catalog" && (mode === "publish" || mode === "reject")))
      decisions.add(record);
    if (event === "refusal" || outcome === "guard") refusals.add(record);
    else if (event === "override") overrides.add(record);
    else if (outcome !== "ok") continue;
    else if (event === "unsafe-print") unsafePrints.add(record);
    else if (event === "delivery") deliveries++;
    else if (event === "taint" && (mode === "mark" || mode === "clear")) marks.add(record);
    else if (event === "write" || (event === "review" && mode === "approve")) writes++;
  }
  return {
    events,
    deliveries,
    writes,
    refusals: refusals.tally(),
    overrides: overrides.tally(),
    unsafe_prints: unsafePrints.tally(),
    taint_marks: marks.tally(),
    decisions: decisions.tally(),
  };
}
