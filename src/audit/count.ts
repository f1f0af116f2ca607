import type { AuditRecord } from "../model/audit-event.js";

/** Like events, counted. */
export interface Group {
  count: number;
  caller: string;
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
}

/** Further kinds count in the total alone, which bounds memory. */
const MOST_GROUPS = 5000;

const GROUPS_SHOWN = 10;

class Counter {
  #total = 0;
  readonly #groups = new Map<string, Group>();

  add({ caller, lane, mode, rule, time }: AuditRecord): void {
    this.#total++;
    const key = [caller, lane, mode, rule].join("\n");
    const group = this.#groups.get(key);
    if (group) Object.assign(group, { count: group.count + 1, last: time });
    else if (this.#groups.size < MOST_GROUPS)
      this.#groups.set(key, { count: 1, caller, lane: lane ?? null, mode, rule: rule ?? null, last: time });
  }

  tally(): Tally {
    const groups = [...this.#groups.values()].sort(
      (a, b) => b.count - a.count || b.last.localeCompare(a.last),
    );
    return { total: this.#total, groups: groups.slice(0, GROUPS_SHOWN) };
  }
}

export function countRecords(records: Iterable<AuditRecord>): Counts {
  const [refusals, overrides, unsafePrints] = [new Counter(), new Counter(), new Counter()];
  let [events, deliveries, writes] = [0, 0, 0];
  for (const record of records) {
    const { event, mode, outcome } = record;
    events++;
    if (event === "refusal" || outcome === "guard") refusals.add(record);
    else if (event === "override") overrides.add(record);
    else if (outcome !== "ok") continue;
    else if (event === "unsafe-print") unsafePrints.add(record);
    else if (event === "delivery") deliveries++;
    else if (event === "write" || (event === "review" && mode === "approve")) writes++;
  }
  return {
    events,
    deliveries,
    writes,
    refusals: refusals.tally(),
    overrides: overrides.tally(),
    unsafe_prints: unsafePrints.tally(),
  };
}
