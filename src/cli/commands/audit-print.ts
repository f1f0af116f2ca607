import type { Counts, OpenItems, Tally } from "../../broker/audit.js";
import type { AuditRecord } from "../../model/audit-event.js";
import { formatAge } from "../../model/duration.js";
import { printable } from "../../model/text.js";
import type { Io } from "../io.js";

const BATCH = 500;
const HEADER = ["TIME", "CALLER", "EVENT", "MODE", "OUTCOME", "LANE", "DETAIL"];
/** Fixed, since the rows are printed as they are read. */
const WIDTHS = [20, 18, 12, 11, 8, 20];

const aligned = (cells: readonly string[]): string =>
  printable(
    cells
      .map((cell, at) => cell.padEnd(WIDTHS[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );

function rowOf({
  time,
  caller,
  agent,
  event,
  mode,
  outcome,
  lane,
  program,
  version,
  proposal,
  rule,
}: AuditRecord): string {
  const detail = [program, version && `v${version}`, proposal, rule && `rule ${rule}`]
    .filter(Boolean)
    .join(", ");
  return aligned([
    time.replace(/\.\d+/, ""),
    agent ? `${caller} (agent)` : caller,
    event,
    mode,
    outcome,
    lane ?? "-",
    detail,
  ]);
}

/** A table or a JSON array, in constant memory. Returns the number of records. */
export function printRecords(io: Io, records: Iterable<AuditRecord>, asJson: boolean): number {
  let printed = 0;
  let text = asJson ? "[" : "";
  for (const record of records) {
    if (asJson) text += `${printed > 0 ? "," : ""}\n  ${JSON.stringify(record)}`;
    else text += `${printed > 0 ? "" : `${aligned(HEADER)}\n`}${rowOf(record)}\n`;
    if (++printed % BATCH > 0) continue;
    io.raw(text);
    text = "";
  }
  io.raw(asJson ? `${text}${printed > 0 ? "\n" : ""}]\n` : text);
  return printed;
}

const MOST_ROWS = 10;

export function printDigest(io: Io, since: string, digest: Counts & OpenItems): void {
  const section = (title: string, total: number | undefined, rows: string[][] = [], more = ""): void => {
    io.print("", `${title}: ${total ?? "unknown"}`);
    io.table(
      [],
      rows.slice(0, MOST_ROWS).map((row) => ["", ...row]),
    );
    if (rows.length > MOST_ROWS) io.print(`  and ${rows.length - MOST_ROWS} more: ${more}`);
  };
  const tally = (title: string, { total, groups }: Tally): void =>
    section(
      title,
      total,
      groups.map(({ count, caller, lane, mode, rule, last }) => [
        `${count}x`,
        caller,
        mode,
        lane ?? "-",
        rule ?? "",
        `last ${formatAge(last)} ago`,
      ]),
    );
  const { events, deliveries, writes, open_taint: taint, waiting_reviews: reviews } = digest;
  io.print(`In the last ${since}: events ${events}, deliveries ${deliveries}, writes ${writes}`);
  tally("Refusals", digest.refusals);
  tally("Overrides", digest.overrides);
  tally("Unsafe prints", digest.unsafe_prints);
  section(
    "Open taint",
    taint?.length,
    taint?.map(({ lane, state, owner, detail }) => [lane, state, owner ?? "-", detail]),
    "warden taint",
  );
  section(
    "Waiting reviews",
    reviews?.length,
    reviews?.map(({ id, lane, action, agent }) => [id, lane ?? "-", action, agent ?? "-"]),
    "warden review list",
  );
  for (const cause of digest.unknown) io.note(`warning: the digest is incomplete: ${cause}`);
}
