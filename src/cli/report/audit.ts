import type { Group, Tally } from "../../audit/count.js";
import type { AuditFilter, Digest, LogState } from "../../broker/audit.js";
import type { AuditRecord } from "../../model/audit-event.js";
import { describeAuthor } from "../../model/history/authors.js";
import { formatAge, timeToSeconds } from "../../model/duration.js";
import { printable } from "../../text/text.js";
import type { Cli } from "../cli.js";
import type { Io } from "../io.js";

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

function rowOf(record: AuditRecord): string {
  const { time, event, mode, outcome, lane = "-", version, rule } = record;
  const detail = [
    record.program,
    [record.method, record.host, record.status].filter(Boolean).join(" "),
    version && `v${version}`,
    record.proposal,
    rule && `rule ${rule}`,
    event === "session" && record.session,
  ]
    .filter(Boolean)
    .join(", ");
  const who = describeAuthor({ by: record.caller, agent: record.agent, person: record.person });
  return aligned([timeToSeconds(time), who, event, mode, outcome, lane, detail]);
}

/** A table or a JSON array, in constant memory. */
export async function printLog(cli: Cli, filter: AuditFilter, since: string): Promise<LogState> {
  const { io, json } = cli;
  let printed = 0;
  const textOf = (record: AuditRecord): string => {
    const isFirst = printed++ === 0;
    if (json) return `${isFirst ? "[" : ","}\n  ${JSON.stringify(record)}`;
    return `${isFirst ? `${aligned(HEADER)}\n` : ""}${rowOf(record)}\n`;
  };
  let page = await cli.ask("auditLog", filter);
  for (;;) {
    io.raw(page.records.map(textOf).join(""));
    if (page.next === undefined) break;
    page = await cli.ask("auditLog", { next: page.next });
  }
  if (json) io.raw(printed > 0 ? "\n]\n" : "[]\n");
  else if (printed === 0) io.note(`no event of the last ${since} matches in ${page.folder}`);
  return page;
}

const MOST_ROWS = 10;

export async function printDigest(cli: Cli, filter: AuditFilter, since: string): Promise<LogState> {
  const { digest, ...state } = await cli.ask("digest", filter);
  if (cli.json) cli.io.json(digest);
  else printSections(cli.io, since, digest);
  return state;
}

function printSections(io: Io, since: string, digest: Digest): void {
  const section = (
    title: string,
    total: number | undefined,
    rows: string[][] = [],
    more = "",
  ): void => {
    io.print("", `${title}: ${total ?? "unknown"}`);
    const indented = rows.slice(0, MOST_ROWS).map((row) => ["", ...row]);
    io.table([], indented);
    if (rows.length > MOST_ROWS) io.print(`  and ${rows.length - MOST_ROWS} more: ${more}`);
  };
  const groupRow = ({ count, caller, person, lane, mode, rule, last }: Group): string[] => {
    return [
      `${count}x`,
      describeAuthor({ by: caller, agent: person !== undefined, person }),
      mode,
      lane ?? "-",
      rule ?? "",
      `last ${formatAge(last)} ago`,
    ];
  };
  const tally = (title: string, { total, groups }: Tally): void =>
    section(title, total, groups.map(groupRow));
  const { events, deliveries, writes, open_taint: taint, waiting_reviews: reviews } = digest;
  const taintRows = taint?.map(({ lane, state, owner, detail }) => [
    lane,
    state,
    owner ?? "-",
    detail,
  ]);
  const reviewRows = reviews?.map(({ id, lane, action, agent }) => [
    id,
    lane ?? "-",
    action,
    agent ?? "-",
  ]);
  io.print(`In the last ${since}: events ${events}, deliveries ${deliveries}, writes ${writes}`);
  tally("Refusals on this machine", digest.refusals);
  tally("Overrides", digest.overrides);
  tally("Unsafe prints", digest.unsafe_prints);
  tally("Taint marks", digest.taint_marks);
  tally("Review decisions", digest.decisions);
  section("Open taint", taint?.length, taintRows, "warden taint");
  section("Waiting reviews", reviews?.length, reviewRows, "warden review list");
  for (const cause of digest.unknown) io.note(`warning: the digest is incomplete: ${cause}`);
}
