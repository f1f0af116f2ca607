import type { ResultOf } from "../../broker/broker.js";
import { EXIT, explain } from "../../model/errors.js";
import { count } from "../../model/text.js";
import { isTerminal } from "../../os/terminal.js";
import { type ScanResult, searchFiles, type SeenFields } from "../../scan/search.js";
import type { Cli } from "../cli.js";
import type { Command } from "../command.js";
import type { Io } from "../io.js";

type Findings = Omit<ResultOf<"valuesToScan">, "unread"> & ScanResult;

const PROGRESS_EVERY_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

export function define(command: Command, cli: Cli): void {
  command
    .argument("[paths...]", "files and folders, or - for stdin (default: the agent harnesses' transcripts)")
    .option("--mark", "record taint for each version that is found")
    .remark(
      "Exits 0 when everything was searched and nothing found, and 9 for a hit or anything left unread.",
    )
    .examples("warden scan", "warden scan build.log logs/ --mark", "zstd -dc old.jsonl.zst | warden scan -")
    .action(async (paths: string[], { mark }: { mark?: true }) => {
      const { io } = cli;
      const showsProgress = isTerminal(2) && cli.env.TERM !== "dumb";
      const sought = await cli.ask("valuesToScan", null);
      const found = searchFiles(
        sought.values,
        paths,
        cli.env,
        showsProgress ? progressLine(io) : () => undefined,
      );
      const unreadLanes = sought.unread.map(({ lane, reason }) => ({ what: `lane ${lane}`, reason }));
      const result = { ...sought, ...found, unread: [...unreadLanes, ...found.unread] };
      if (showsProgress) io.rawError(CLEAR_LINE);
      const { hits, doubts, unread, exposures } = result;
      if (cli.json) io.json(hits);
      else if (hits.length > 0)
        io.table(
          ["LANE", "FILE", "LINE"],
          hits.map(({ lane, file, line }) => [lane, file, String(line)]),
        );
      noteGaps(io, result);
      if (mark) for (const exposure of exposures) await markOrWarn(cli, exposure);
      if (!cli.json) io.note(summary(result, paths.length > 0, mark === true));
      if (hits.length + doubts.length + unread.length > 0) process.exitCode = EXIT.finding;
    });
}

function progressLine(io: Io): (files: number, bytes: number) => void {
  let next = 0;
  return (files, bytes) => {
    if (Date.now() < next) return;
    next = Date.now() + PROGRESS_EVERY_MS;
    io.rawError(`${CLEAR_LINE}scanning: ${count(files, "file")}, ${(bytes / 1e6).toFixed(0)} MB`);
  };
}

function noteGaps(io: Io, { unread, doubts, dynamic, empty }: Findings): void {
  for (const { what, reason } of unread) io.note(`could not read ${what}: ${reason}`);
  for (const lane of new Set(doubts.map((doubt) => doubt.lane))) {
    const places = doubts.filter((doubt) => doubt.lane === lane).map(({ file, line }) => `${file}:${line}`);
    const message = `${lane} has a value so short or plain that ${count(places.length, "place")} holding it may be chance`;
    io.note(`${message}; it is not marked`, ...places.slice(0, 5));
  }
  if (dynamic.length > 0)
    io.note(`not looked for, since each use gets a new credential: ${dynamic.join(", ")}`);
  if (empty.length > 0) io.note(`not looked for, since nothing is stored: ${empty.join(", ")}`);
}

/** One lane that cannot be marked must not keep the others from it. */
async function markOrWarn(cli: Cli, { lane, version, fields }: SeenFields): Promise<void> {
  try {
    await cli.ask("markExposed", {
      lanes: [lane],
      version,
      fields: [...fields],
      message: "found by warden scan",
    });
    if (!cli.json) cli.io.note(`marked ${lane} as exposed`);
  } catch (error) {
    const { message, hint } = explain(error);
    cli.io.note(`could not mark ${lane}: ${message}`, hint);
  }
}

function summary(result: Findings, named: boolean, marked: boolean): string {
  const { hits, doubts, unread, lanesRead, filesRead } = result;
  const searched = `searched ${count(filesRead, "file")} for the values of ${count(lanesRead, "lane")}`;
  const gaps = unread.length > 0 ? `; incomplete, with ${unread.length} unread` : "";
  if (hits.length > 0) {
    const next = marked ? "" : "record it with --mark, then ";
    return `${searched}: ${count(hits.length, "hit")}${gaps}; ${next}revoke each value where it was issued`;
  }
  if (gaps || doubts.length > 0) return `${searched}: no certain hit${gaps}`;
  if (filesRead === 0 && !named) return "no transcripts here; name what to search with `warden scan PATH`";
  return `${searched}: nothing found`;
}
