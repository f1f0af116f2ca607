import { dirname, relative } from "node:path";
import type { FileSplit, ImportRequest } from "../../broker/import/dotenv.js";
import { editLines } from "../../catalog/dotenv/file.js";
import { composeFileReading, loadsInNextOrder } from "../../catalog/dotenv/find.js";
import { EXIT } from "../../model/errors.js";
import { count } from "../../model/text.js";
import { isTerminal } from "../../os/terminal.js";
import type { Cli } from "../cli.js";
import { offerHosts } from "../offer-hosts.js";
import { gatherFiles } from "./files.js";
import { noteGitHistory, reportLanes, runCommands } from "./report.js";

export type DotenvOptions = Omit<ImportRequest, "files" | "foldersInNextOrder"> & { remove?: boolean };

export async function importDotenv(
  cli: Cli,
  names: string[],
  { remove, ...options }: DotenvOptions,
): Promise<void> {
  const { io } = cli;
  const files = gatherFiles(cli, names);
  const folders = [...new Set(files.flatMap(({ paths }) => paths.map(dirname)))];
  const request = { ...options, files, foldersInNextOrder: folders.filter(loadsInNextOrder) };
  const nameOf = (at: number): string => relative(cli.cwd(), files[at]?.paths[0] ?? "");
  const showSplit = (splits: readonly FileSplit[]): void =>
    splits.forEach(({ moves, stays, skipped }, at) => {
      const lists = Object.entries({ "moves to the store": moves, "stays in the file": stays }).filter(
        ([, list]) => list.length > 0,
      );
      if (lists.length > 0)
        io.note(nameOf(at), ...lists.map(([what, list]) => `${what}: ${list.join(", ")}`));
      for (const { line, name, reason } of skipped)
        io.note(`${nameOf(at)}:${line}: ${name ?? "this line"} was left as it is: ${reason}`);
    });

  const asks = !remove && cli.canPrompt && isTerminal(2);
  const shouldRemove = asks ? await settleSplit(cli, request, showSplit) : remove === true;
  const imported = await cli.ask("importDotenv", request);
  if (!asks) showSplit(imported.files);
  const { lanes, remarks } = imported;
  const waits = reportLanes(cli, lanes);
  for (const remark of remarks) io.note(remark);
  const changing = files.flatMap(({ paths, content }, at) => {
    const { edits = [] } = imported.files[at] ?? {};
    return edits.length > 0 ? { file: paths[0], content, edits } : [];
  });
  await noteGitHistory(
    cli,
    changing.map(({ file }) => file),
  );
  for (const compose of new Set(changing.flatMap(({ file }) => composeFileReading(dirname(file)) ?? [])))
    io.note(
      `${relative(cli.cwd(), compose)} has an env_file, which takes nothing from warden; list the moved names under \`environment\` there`,
    );

  const removed = shouldRemove && !waits && changing.length > 0;
  if (waits) {
    process.exitCode = EXIT.queued;
    io.note(
      "no file has changed. Once a person has approved (`warden review list`), run this again to finish",
    );
  } else if (removed) {
    for (const { file, content, edits } of changing) editLines(file, content, edits);
    io.note(
      `took ${count(changing.flatMap(({ edits }) => edits).length, "line")} out of ${count(changing.length, "file")}`,
    );
  } else if (changing.length > 0)
    io.note("the files still hold the values. To take them out, run this again with --remove");
  else io.note("nothing to import: no line has to move");

  await offerHosts(cli, imported.offers, asks);

  const commands = runCommands(cli, lanes);
  const skipped = imported.files.flatMap((split, at) =>
    split.skipped.map((line) => ({ file: nameOf(at), ...line })),
  );
  if (cli.json) io.json({ lanes, skipped, command: commands[0], commands, removed });
  else if (commands.length > 0) {
    io.note("start your app with:");
    io.print(...commands);
  }
}

/** Lets the person move names from one side to the other. Returns whether to take the lines out. */
async function settleSplit(
  cli: Cli,
  request: ImportRequest,
  show: (splits: FileSplit[]) => void,
): Promise<boolean> {
  const { ask } = await import("../prompt.js");
  for (;;) {
    const splits = await cli.ask("planImport", request);
    show(splits);
    const [moving, staying] = [splits.flatMap(({ moves }) => moves), splits.flatMap(({ stays }) => stays)];
    if (moving.length + staying.length === 0) return false;
    const answer = await ask("Type names to switch sides. Or take the moved lines out of the files? [y/N]");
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
