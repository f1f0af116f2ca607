// Names what would lose a value, before its line goes.
import { dirname } from "node:path";
import type { FileSplit, FileToImport } from "../../broker/import/dotenv.js";
import { findReaders } from "../../catalog/dotenv/readers.js";
import { findCatalog } from "../../catalog/load.js";
import { WardenError } from "../../model/errors.js";
import { homeFolder } from "../../os/folders.js";
import { isInside, realPath, repositoryOf } from "../../os/paths.js";
import type { Cli } from "../cli.js";

export const STRANDED = "these would lose values that leave the files";

export function describeReaders(cli: Cli, files: FileToImport[], splits: FileSplit[]): string[] {
  const leaving = splits.flatMap(({ moves: names }, at) =>
    names.length > 0 ? (files[at]?.paths ?? []).map((file) => ({ file, names })) : [],
  );
  const folder = realPath(dirname(findCatalog(cli, cli.cwd())));
  const root = repositoryOf(cli.cwd()) ?? (isInside(folder, cli.cwd()) ? folder : cli.cwd());
  return findReaders(root, homeFolder(cli.env), leaving).map(
    ({ file, line, tool, fix }) => `${cli.nameOf(file)}:${line}, ${tool}: ${fix}`,
  );
}

/** Throws unless a person at the terminal agrees. */
export async function confirmReaders(cli: Cli, readers: string[]): Promise<void> {
  if (cli.canPrompt) {
    cli.io.note(`${STRANDED}:`, ...readers);
    if (await cli.confirm("Take the lines out?")) return;
  }
  throw new WardenError(
    "guard",
    "nothing was imported, as some tools would lose the values",
    "make these changes. If one is still named then, a person confirms with --yes",
    cli.canPrompt ? [] : readers,
  );
}
