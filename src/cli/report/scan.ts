// What `scan` says. However many lanes or files share a cause, they take a few lines.
import type { ResultOf } from "../../broker/broker.js";
import { count, groupBy } from "../../text/text.js";
import type { Redaction } from "../../scan/redact/redact.js";
import type { ScanHit, Scan } from "../../scan/search.js";
import type { Io } from "../io.js";

type Sought = ResultOf<"valuesToScan">;

interface Problem {
  what: string;
  reason: string;
  hint?: string;
}

/** How many of a kind are named before the rest are counted. */
const NAMED = 5;

export function printHits(io: Io, hits: readonly ScanHit[]): void {
  if (hits.length === 0) return;
  io.table(
    ["LANE", "FILE", "LINE", "FIELD", "VERSION"],
    hits.map(({ lane, file, line, field, versions }) => [
      lane,
      file,
      String(line),
      field,
      ranges(versions),
    ]),
  );
}

/** Such as `1-3,7`. */
function ranges(versions: readonly number[]): string {
  const runs: string[] = [];
  let first: number | undefined;
  for (const [at, version] of versions.entries()) {
    first ??= version;
    if (versions[at + 1] === version + 1) continue;
    runs.push(first === version ? `${version}` : `${first}-${version}`);
    first = undefined;
  }
  return runs.join() || "-";
}

export function noteGaps(io: Io, sought: Sought, { unread, doubts, passedOver }: Scan): void {
  const ofLanes = (lanes: Sought["unread"]): Problem[] =>
    lanes.map(({ lane, reason }) => ({ what: lane, reason }));
  noteProblems(io, "could not read", "lane", ofLanes(sought.unread), "lane ");
  noteProblems(
    io,
    "could not read the earlier versions of",
    "lane",
    ofLanes(sought.unreadEarlier),
    "lane ",
  );
  noteProblems(io, "could not read", "file", unread);
  noteDoubts(io, doubts);
  noteList(io, "not looked for, since each use gets a new credential", sought.dynamic);
  noteList(io, "not looked for, since nothing is stored", sought.empty);
  noteList(io, "passed over as installed software, a package, a checkout or a link", passedOver);
}

export function noteProblems(
  io: Io,
  lead: string,
  noun: string,
  all: readonly Problem[],
  label = "",
): void {
  for (const group of groupBy(all, causeOf).values()) {
    const { reason, hint } = group[0] as Problem;
    const hints = hint ? [hint] : [];
    if (group.length <= NAMED)
      for (const each of group) io.note(`${lead} ${label}${each.what}: ${each.reason}`, ...hints);
    else {
      const example = group.every((each) => each.reason === reason)
        ? reason
        : `for example, ${reason}`;
      const names = shortList(group.map(({ what }) => what));
      io.note(`${lead} ${count(group.length, noun)}: ${example}`, names, ...hints);
    }
  }
}

/** The reason without the lane and the secret that it names. */
function causeOf({ what, reason }: Problem): string {
  return ` ${reason} `.replaceAll(` ${what} `, " ").replace(/\S*[/\d]\S*/g, "");
}

function noteDoubts(io: Io, doubts: readonly ScanHit[]): void {
  const fields = [...groupBy(doubts, ({ lane, field }) => `${lane}\0${field}`).values()] as [
    ScanHit,
    ...ScanHit[],
  ][];
  for (const group of fields.slice(0, NAMED)) {
    const [{ lane, field }] = group;
    const places = group.map(({ file, line }) => `${file}:${line}`);
    const message = `${lane} has a value so short or plain that ${count(places.length, "place")} holding it may be chance`;
    io.note(`${message}; its field ${field} is not marked`, ...places.slice(0, NAMED));
  }
  const others = fields.slice(NAMED).map(([{ lane, field }]) => `${lane} (${field})`);
  noteList(io, "in doubt for the same reason", others);
}

function noteList(io: Io, lead: string, names: readonly string[]): void {
  if (names.length > 0) io.note(`${lead}: ${shortList(names)}`);
}

export function shortList(names: readonly string[]): string {
  return (
    names.slice(0, NAMED).join(", ") +
    (names.length > NAMED ? ` and ${names.length - NAMED} more` : "")
  );
}

/** Names every file that was left, since each needs a person's hand. */
export function noteRedaction(io: Io, { rewritten, left }: Redaction): void {
  noteList(io, `overwrote values in ${count(rewritten.length, "file")}`, rewritten);
  for (const { what, reason } of left) io.note(`left a hit in ${what}: ${reason}`);
}

export function unreadCount(sought: Sought, scan: Scan): number {
  return sought.unread.length + sought.unreadEarlier.length + scan.unread.length;
}

export function summary(sought: Sought, scan: Scan, named: boolean, marked: boolean): string {
  const { hits, doubts, filesRead } = scan;
  const searched = `searched ${count(filesRead, "file")} for the values of ${count(sought.lanesRead, "lane")}`;
  const unread = unreadCount(sought, scan);
  const gaps = unread > 0 ? `; incomplete, with ${unread} unread` : "";
  if (hits.length > 0) {
    const next = marked ? "" : "record it with --mark, then ";
    return `${searched}: ${count(hits.length, "hit")}${gaps}; ${next}revoke each value where it was issued`;
  }
  if (gaps || doubts.length > 0) return `${searched}: no certain hit${gaps}`;
  if (filesRead === 0 && !named)
    return "no transcripts here; name what to search with `warden scan PATH`";
  return `${searched}: nothing found`;
}
