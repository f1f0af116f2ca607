// Gathers the files of an import, on the caller's side.
import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { FileToImport } from "../../broker/import/dotenv.js";
import { readDotenvFile, requireFile } from "../../catalog/dotenv/file.js";
import { findDotenvFiles } from "../../catalog/dotenv/find.js";
import { usageError } from "../../model/errors.js";
import { filesFor, layerOf } from "../../model/catalog/layers.js";
import { homeFolder } from "../../os/folders.js";
import { askGit } from "../../os/git.js";
import { realPath, repositoryOf } from "../../os/paths.js";
import { groupBy } from "../../text/text.js";
import type { Cli } from "../cli.js";

const MOST_FILES = 1000;

/** The files that were named, or else those in the working directory and below. */
export async function gatherFiles(cli: Cli, names: readonly string[]): Promise<FileToImport[]> {
  const asked = new Set(
    names.length > 0
      ? names.map((name) => inRealFolder(resolve(cli.cwd(), name)))
      : projectFiles(cli),
  );
  if (asked.size > MOST_FILES)
    throw usageError(
      `${asked.size} files are over the limit of ${MOST_FILES}`,
      "name the files to import",
    );
  const byRealPath = groupBy(asked, (file) => realPath(file));
  const { listed } = await listedByGit(cli, ["ls-files", "--full-name"], [...byRealPath.keys()]);
  return [...byRealPath].map(([real, paths]) => ({
    // The other paths' lanes will extend the first one's. Putting the weakest layer first avoids a cycle.
    paths: paths.sort((a, b) => strengthOf(a) - strengthOf(b) || isLink(a) - isLink(b)) as [string],
    content: readDotenvFile(real),
    isCommitted: listed.includes(real),
  }));
}

/** Which of the files git lists. `unknown` are those of which it could not tell. One call for each repository. */
export async function listedByGit(
  cli: Cli,
  args: readonly string[],
  files: readonly string[],
): Promise<{ listed: string[]; unknown: string[] }> {
  const result = { listed: [] as string[], unknown: [] as string[] };
  for (const [repository, own] of groupBy(files, (file) => repositoryOf(dirname(file)))) {
    if (repository === undefined) continue;
    const answer = await askGit(["--literal-pathspecs", ...args, "-z"], own, cli.env);
    const names = answer?.stdout.split("\0") ?? [];
    if (answer?.exitCode !== 0) result.unknown.push(...own);
    else result.listed.push(...own.filter((file) => names.includes(relative(repository, file))));
  }
  return result;
}

const isLink = (file: string): number => Number(lstatSync(file).isSymbolicLink());
const strengthOf = (file: string): number =>
  filesFor(dirname(file), layerOf(file)?.environment).indexOf(file);

function inRealFolder(file: string): string {
  requireFile(file);
  return join(realpathSync(dirname(file)), basename(file));
}

function projectFiles(cli: Cli): string[] {
  const root = cli.cwd();
  const { layers, others } = findDotenvFiles(root, homeFolder(cli.env));
  const shown = others.slice(0, 20).map((file) => cli.nameOf(file));
  if (others.length > 0)
    cli.io.note(
      `not taken unless you name them: ${shown.join(", ")}${others.length > 20 ? " and more" : ""}`,
    );
  if (layers.length > 0) return layers;
  throw usageError(
    `no dotenv file was found in ${root}`,
    "name one, or add a variable with `warden set NAME`",
  );
}
