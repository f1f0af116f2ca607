import { dirname } from "node:path";
import { HARNESSES } from "../../../harness/harnesses.js";
import { EXIT, explain } from "../../../model/errors.js";
import type { LaneExposures } from "../../../model/history/exposure.js";
import { count } from "../../../text/text.js";
import { heldByProject } from "../../../os/project-text.js";
import { isTerminal } from "../../../os/terminal.js";
import { HarnessPlaces } from "../../../scan/places.js";
import { Scan } from "../../../scan/search.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import type { Io } from "../../io.js";
import {
  noteGaps,
  noteProblems,
  noteRedaction,
  printHits,
  shortList,
  summary,
  unreadCount,
} from "../../report/scan.js";

interface ScanOptions {
  mark?: true;
  redact?: true;
}

const PROGRESS_EVERY_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

export function define(command: Command, cli: Cli): void {
  command
    .argument(
      "[paths...]",
      "files and folders, or - for stdin (default: the agent harnesses' folders)",
    )
    .option("--mark", "record taint for each version that is found")
    .option("--redact", "mark, then overwrite what is found in place (people only)")
    .remark(
      "Exits 0 when everything was searched and nothing found, and 9 for a hit, even one that was overwritten, or anything left unread.",
    )
    .examples("warden scan", "warden scan build.log logs/ --mark", "warden scan --redact")
    .action((paths: string[], options: ScanOptions) => runScan(cli, paths, options));
}

async function runScan(cli: Cli, paths: string[], options: ScanOptions): Promise<void> {
  const { io } = cli;
  if (options.redact) await cli.ask("permitRedaction", null);
  const sought = await cli.ask("valuesToScan", null);
  const { catalogFile } = sought;
  const places = new HarnessPlaces(HARNESSES, cli.env, cli.cwd(), catalogFile);
  const scan = new Scan(sought.values, (texts) =>
    heldByProject(texts, dirname(catalogFile), cli.env),
  );
  const showsProgress = isTerminal(2) && cli.env.TERM !== "dumb";
  await scan.search(paths, places, showsProgress ? progressLine(io) : () => undefined);
  if (showsProgress) io.rawError(CLEAR_LINE);

  const { hits, doubts, exposures } = scan;
  if (cli.json) io.json(hits);
  else printHits(io, hits);
  noteGaps(io, sought, scan);
  const marks = options.mark ?? options.redact ?? false;
  const marked = marks ? await markExposed(cli, exposures) : [];
  if (options.redact && hits.length > 0) {
    const { redact } = await import("../../../scan/redact/redact.js");
    const redaction = redact(scan, new Set(marked), {
      paths,
      places,
      catalogFile,
      folders: cli.folders,
    });
    const left = new Set(redaction.left.flatMap(({ lanes }) => [...lanes]));
    await cli.ask("endRedaction", {
      lanes: exposures.map(({ lane }) => ({ lane, isComplete: !left.has(lane) })),
    });
    noteRedaction(io, redaction);
  }
  if (!cli.json) io.note(summary(sought, scan, paths.length > 0, marks));
  if (hits.length + doubts.length + unreadCount(sought, scan) > 0) process.exitCode = EXIT.finding;
}

function progressLine(io: Io): (files: number, bytes: number) => void {
  let next = 0;
  return (files, bytes) => {
    if (Date.now() < next) return;
    next = Date.now() + PROGRESS_EVERY_MS;
    io.rawError(`${CLEAR_LINE}scanning: ${count(files, "file")}, ${(bytes / 1e6).toFixed(0)} MB`);
  };
}

/** Returns the lanes that were marked. A failure for one lane does not stop the others. */
async function markExposed(cli: Cli, exposures: readonly LaneExposures[]): Promise<string[]> {
  const marked: string[] = [];
  const failures = [];
  for (const exposed of exposures) {
    try {
      await cli.ask("markFound", exposed);
      marked.push(exposed.lane);
    } catch (error) {
      const { message, hint } = explain(error);
      failures.push({ what: exposed.lane, reason: message, hint });
    }
  }
  if (marked.length > 0 && !cli.json) cli.io.note(`marked ${shortList(marked)} as exposed`);
  noteProblems(cli.io, "could not mark", "lane", failures);
  return marked;
}
