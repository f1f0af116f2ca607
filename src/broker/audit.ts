import { countRecords, type Counts, joinTrail } from "../audit/count.js";
import { auditFolder } from "../audit/log.js";
import { readRecords } from "../audit/read.js";
import type { AuditRecord } from "../model/audit-event.js";
import { servedLanes } from "../model/catalog/catalog.js";
import { explain, toError } from "../model/errors.js";
import { needsAttention, type TaintReport } from "../model/history/taint.js";
import { hasVersions } from "../model/source.js";
import type { Folders } from "../os/folders.js";
import type { Call } from "./call.js";
import { reportTaint } from "./exposure/taint.js";
import type { ReviewSummary } from "./review/describe.js";

const FILTERS = ["session", "lane", "caller", "event", "mode", "outcome"] as const;
const PAGE_RECORDS = 500;

export interface AuditFilter extends Partial<Record<(typeof FILTERS)[number] | "agent", string>> {
  /** In milliseconds. */
  since: number;
}

class LogReader {
  readonly records: Generator<AuditRecord>;
  damaged = 0;

  constructor(folders: Folders, filter: AuditFilter) {
    this.records = this.#matching(folders, filter);
  }

  /** Closes the file that it is in. */
  abandon(): void {
    this.records.return(undefined);
  }

  *#matching(folders: Folders, filter: AuditFilter): Generator<AuditRecord> {
    const isWanted = testFor(filter);
    for (const record of readRecords(folders, filter.since, { onDamage: () => this.damaged++ }))
      if (isWanted(record)) yield record;
  }
}

function testFor(filter: AuditFilter): (record: AuditRecord) => boolean {
  const keys = FILTERS.filter((key) => filter[key] !== undefined);
  return (record) =>
    (filter.agent === undefined || (record.agent && record.caller === filter.agent)) &&
    keys.every((key) => record[key] === filter[key]);
}

export interface LogState {
  folder: string;
  /** How many lines were skipped. */
  damaged: number;
}

/** A page at a time, so that memory stays flat. `next` asks for the following one. */
export function auditLog(
  call: Call,
  request: AuditFilter | { next: string },
): LogState & { records: AuditRecord[]; next?: string } {
  const reader =
    "next" in request ? call.close(request.next, LogReader) : new LogReader(call.folders, request);
  const records: AuditRecord[] = [];
  while (records.length < PAGE_RECORDS) {
    const step = reader.records.next();
    if (step.done) break;
    records.push(step.value);
  }
  const next = records.length === PAGE_RECORDS ? call.leaveOpen(reader) : undefined;
  return { records, next, folder: auditFolder(call.folders), damaged: reader.damaged };
}

/** A list is null if the store could not be asked for it, and `unknown` then says why. */
export interface Digest extends Counts {
  since: string;
  open_taint: TaintReport[] | null;
  waiting_reviews: ReviewSummary[] | null;
  unknown: string[];
}

export async function digest(
  call: Call,
  filter: AuditFilter,
): Promise<LogState & { digest: Digest }> {
  const reader = new LogReader(call.folders, filter);
  const causes = new Set<string>();
  const orUnknown = <T>(ask: () => Promise<T>): Promise<T | null> =>
    ask().catch((error: unknown) => {
      causes.add(explain(error).message);
      return null;
    });
  const [trail, open_taint, waiting_reviews] = await Promise.all([
    orUnknown(async () => (await call.stores.ledgerOf()).trail.read(filter.since)),
    orUnknown(async () => {
      const lanes = servedLanes(await call.catalog()).filter(hasVersions);
      return (await reportTaint(call, lanes)).filter(needsAttention);
    }),
    orUnknown(async () => {
      const { items, failure } = await (await import("./review/review.js")).listReviews(call);
      if (failure) throw toError(failure);
      return items;
    }),
  ]);
  const counts = countRecords(joinTrail(reader.records, trail?.filter(testFor(filter)) ?? []));
  const since = new Date(filter.since).toISOString();
  const digest = { since, ...counts, open_taint, waiting_reviews, unknown: [...causes] };
  return { digest, folder: auditFolder(call.folders), damaged: reader.damaged };
}
