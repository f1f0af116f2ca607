// A secret that is committed stays in the history, and no filter can take it out again.
import { lstatSync } from "node:fs";
import { basename, join } from "node:path";
import { formatInProject, isSourceFile } from "../../credentials/places.js";
import type { CommittedFile } from "../../model/shell/hook-finding.js";
import { readGit } from "../../os/read-git.js";
import { readOptions } from "./options.js";
import type { Invocation, Shell } from "./program.js";
import { EVERYTHING, type NewFile, pathsOf, type StagingStep, topOf } from "./staging.js";

const VALUE_OPTIONS =
  "m message F file C reuse-message c reedit-message t template author date fixup squash trailer cleanup";
/** Of the new files that are neither code nor known by name, this many are opened. */
const MOST_UNNAMED = 100;
/** What a merge or a cherry-pick brings in was committed before. */
const PARENTS = ["HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD"];

/** Notes the files with a secret that `git commit` would newly add. `call` starts after git's action. */
export function checkCommit({ args, scope: { cwd }, shell }: Invocation): void {
  const { operands, has } = readOptions(args, VALUE_OPTIONS);
  if (has("dry-run short porcelain h help")) return;
  const paths = has("a all") ? EVERYTHING : pathsOf(operands);
  const own: StagingStep[] = paths.length > 0 ? [{ effect: "update", cwd, paths }] : [];
  if (operands.length > 0 && !has("i include")) own.push({ effect: "only", cwd, paths });

  const top = topOf(cwd);
  const found = worthOpening(shell.staging.newFiles(top, own)).flatMap((file) =>
    secretsOf(file, top, shell),
  );
  if (found.length === 0) return;
  const named = found.map(({ path }) => path);
  const listed = (parent: string): string[] =>
    readGit(["ls-tree", "-z", "--name-only", parent, "--", ...named], top, shell.env).split("\0");
  const committed = new Set(PARENTS.flatMap(listed));
  const files = found.filter(({ path }) => !committed.has(path));
  if (files.length > 0) shell.findings.push({ kind: "commit", program: "git", top, files });
}

function worthOpening(files: readonly NewFile[]): NewFile[] {
  const isNamed = ({ path }: NewFile): boolean => formatInProject(basename(path)) !== undefined;
  const others = files.filter((file) => !isNamed(file) && !isSourceFile(file.path));
  return [...files.filter(isNamed), ...others.slice(0, MOST_UNNAMED)];
}

function secretsOf(
  { path, isStale }: NewFile,
  top: string,
  { files, env }: Shell,
): CommittedFile[] {
  const file = join(top, path);
  // git stores a link, and not what it leads to.
  if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) return [];
  const [leak] = isStale
    ? files.leaksInCopy(path, readGit(["cat-file", "blob", `:0:${path}`], top, env))
    : files.leaksOf(file);
  return leak ? [{ path, leak }] : [];
}
