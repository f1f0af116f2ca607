import { dirname } from "node:path";
import type {
  FileSplit,
  FileToImport,
  Imported,
  ImportRequest,
} from "../../broker/import/dotenv.js";
import type { PutBack } from "../../broker/import/put-back.js";
import { editLines } from "../../catalog/dotenv/file.js";
import { loadsInNextOrder } from "../../catalog/dotenv/find.js";
import { editsToRestore } from "../../catalog/dotenv/restore.js";
import { decodeText } from "../../model/decode.js";
import { EXIT } from "../../model/errors.js";
import { recordStaging } from "../../os/leftovers.js";
import { isTerminal } from "../../os/terminal.js";
import type { Cli } from "../cli.js";
import { gatherFiles } from "./files.js";
import { confirmReaders, describeReaders, STRANDED } from "./readers.js";
import { describeCopies, reportLanes, runCommands } from "./report.js";

export type DotenvOptions = Omit<ImportRequest, "files" | "foldersInNextOrder" | "strands"> & {
  yes?: boolean;
};

/** Returns what it put back. */
export async function importDotenv(
  cli: Cli,
  names: string[],
  { remove, yes, ...options }: DotenvOptions,
): Promise<(PutBack & { file: string })[]> {
  const { io } = cli;
  const files = await gatherFiles(cli, names);
  const folders = [...new Set(files.flatMap(({ paths }) => paths.map(dirname)))];
  const request = { ...options, files, foldersInNextOrder: folders.filter(loadsInNextOrder) };
  const nameOf = (at: number): string => cli.nameOf(files[at]?.paths[0] ?? "");
  const asks = !remove && cli.canPrompt && isTerminal(2);
  const noteSkipped = ({ skipped }: FileSplit, at: number): void => {
    for (const { line, name, reason } of skipped)
      io.note(`${nameOf(at)}:${line}: ${name ?? "this line"} was left as it is: ${reason}`);
  };
  const showSplit = (splits: FileSplit[]): void => {
    splits.forEach((split, at) => {
      const lists = Object.entries({
        "moves to the store": split.moves,
        "is in the store": asks ? leftInStore(split) : [],
        "goes back to the file": goingBack(split),
        "stays in the file": split.stays,
      }).filter(([, list]) => list.length > 0);
      if (lists.length > 0)
        io.note(nameOf(at), ...lists.map(([what, list]) => `${what}: ${list.join(", ")}`));
      noteSkipped(split, at);
    });
    const readers = describeReaders(cli, files, splits);
    if (readers.length > 0) io.note(`${STRANDED}:`, ...readers);
  };

  const readers = remove ? describeReaders(cli, files, await cli.ask("planImport", request)) : [];
  const strands = readers.length > 0;
  if (strands && yes) io.note(`${STRANDED}:`, ...readers);
  else if (strands) await confirmReaders(cli, readers);
  const shouldRemove = asks ? await settleSplit(cli, request, showSplit) : remove === true;
  const imported = await cli.ask("importDotenv", { ...request, remove: shouldRemove, strands });
  const noteByFile = (heading: string, key: "moves" | "recovered"): void => {
    const lines = imported.files.flatMap(({ [key]: list }, at) =>
      list.length > 0 ? `${nameOf(at)}: ${list.join(", ")}` : [],
    );
    if (lines.length > 0) io.note(heading, ...lines);
  };
  if (remove) imported.files.forEach(noteSkipped);
  else if (!asks) showSplit(imported.files);
  noteByFile("found again, without any limits that the lost catalog set:", "recovered");
  const { lanes, remarks } = imported;
  const waits = reportLanes(cli, lanes);
  const changing = files.flatMap(({ paths }, at) =>
    imported.files[at]?.edits.length ? paths[0] : [],
  );
  for (const remark of [...remarks, ...(await describeCopies(cli, changing))]) io.note(remark);

  const returning = imported.files.flatMap(({ putBack }, at) =>
    putBack.map((each) => ({ file: nameOf(at), ...each })),
  );
  const changesFiles = shouldRemove && !waits;
  if (changesFiles) await rewriteFiles(cli, files, imported.files);
  const removed = changesFiles && changing.length > 0;
  if (waits) {
    process.exitCode = EXIT.queued;
    io.note(
      "no file has changed. Once a person has approved (`warden review list`), run this again to finish",
    );
  } else if (removed) noteByFile("moved to the store:", "moves");
  else if (changing.length > 0)
    io.note("stored. To take the values out of the files, add --remove");
  else if (
    returning.length === 0 &&
    imported.files.every(({ recovered }) => recovered.length === 0)
  )
    io.note("nothing to import: no line has to move");
  for (const { file, lane, variables } of returning)
    io.note(
      changesFiles
        ? `back in ${file}, and no longer in lane ${lane}: ${variables.join(", ")}`
        : `to put ${variables.join(", ")} back in ${file}, run this again with --remove`,
    );

  const commands = runCommands(cli, lanes);
  const skipped = imported.files.flatMap((split, at) =>
    split.skipped.map((line) => ({ file: nameOf(at), ...line })),
  );
  const restored = changesFiles ? returning : [];
  if (cli.json) io.json({ lanes, skipped, command: commands[0], commands, removed, restored });
  else if (commands.length > 0) {
    io.note("start your app with:");
    io.print(...commands);
  }
  return restored;
}

/** A line is in its file before its variable leaves the lane, so that a failure between the two loses nothing. */
async function rewriteFiles(
  cli: Cli,
  files: FileToImport[],
  results: Imported["files"],
): Promise<void> {
  recordStaging(
    cli.folders,
    files.map(({ paths }) => paths[0]),
  );
  for (const [at, { edits, values, putBack }] of results.entries()) {
    const { paths, content } = files[at] as FileToImport;
    const [file] = paths;
    const restoring = editsToRestore(file, decodeText(content, file, "usage"), values, (text) =>
      cli.io.note(text),
    );
    editLines(file, content, [...edits, ...restoring]);
    if (putBack.length > 0) await cli.ask("leaveInFiles", { putBack });
  }
}

const goingBack = ({ putBack }: FileSplit): string[] =>
  putBack.flatMap(({ variables }) => variables);

function leftInStore(split: FileSplit): string[] {
  const listed = new Set([...split.moves, ...goingBack(split)]);
  return split.held.filter((name) => !listed.has(name));
}

/** Lets the person move names from one side to the other. Returns whether to change the files. */
async function settleSplit(
  cli: Cli,
  request: ImportRequest,
  show: (splits: FileSplit[]) => void,
): Promise<boolean> {
  const { ask } = await import("../input/prompt.js");
  for (;;) {
    const splits = await cli.ask("planImport", request);
    show(splits);
    const returning = splits.flatMap(goingBack);
    const moving = splits.flatMap((split) => [...split.moves, ...leftInStore(split)]);
    const staying = [...returning, ...splits.flatMap(({ stays }) => stays)];
    if (moving.length + staying.length === 0) return false;
    const change =
      returning.length > 0 ? "change the files as shown" : "take the moved lines out of the files";
    const answer = await ask(`Type names to switch sides. Or ${change}? [y/N]`);
    if (/^(y|yes|n|no|)$/i.test(answer)) return /^y/i.test(answer);
    for (const name of answer.split(/[\s,]+/)) {
      const [from, to] = moving.includes(name)
        ? (["secret", "public"] as const)
        : (["public", "secret"] as const);
      if (moving.includes(name) || staying.includes(name)) {
        request[from] = request[from]?.filter((other) => other !== name);
        request[to] = [...(request[to] ?? []), name];
      } else cli.io.note("one of those is in neither list; type names as they are shown");
    }
  }
}
