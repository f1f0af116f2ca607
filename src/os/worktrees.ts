// The checkouts of a git repository, from git's own files. It starts no process.
import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { attempt } from "./attempt.js";
import { readIfPresent } from "./files.js";
import { realPath, repositoryOf } from "./paths.js";

/** Each checkout is given as the real path of its top folder. */
interface Checkouts {
  /** The one that was asked about. */
  own?: string;
  /** A bare repository has none. */
  main?: string;
  all: string[];
}

/** The real paths of the tops of all checkouts of the folder's repository, the main one first. None outside one. */
export function worktreesOf(folder: string): string[] {
  return checkoutsOf(folder).all;
}

/** The same place in each other checkout, whether or not anything is there. */
export function inOtherCheckouts(path: string): string[] {
  const { own = "", all } = checkoutsOf(path);
  return all.filter((top) => top !== own).map((top) => join(top, relative(own, realPath(path))));
}

/** The same place in the main checkout, for a path in a linked worktree. */
export function inMainCheckout(path: string): string | undefined {
  const { own = "", main } = checkoutsOf(path);
  return main === undefined || main === own ? undefined : join(main, relative(own, realPath(path)));
}

function checkoutsOf(path: string): Checkouts {
  const own = repositoryOf(realPath(path));
  if (own === undefined) return { all: [] };
  const gitFolder = gitFolderOf(own);
  const common = pathIn(join(gitFolder, "commondir")) ?? gitFolder;
  const besideCommon = basename(common) === ".git" ? dirname(common) : undefined;
  const main = common === gitFolder ? own : besideCommon;
  const all = [...(main === undefined ? [] : [main]), ...linkedTo(common)];
  // A copy of a worktree points at the repository too, so trust only those that the repository lists.
  return all.includes(own) ? { own, main, all } : { own, all: [own] };
}

/** The linked worktrees that the repository records, and that still point back at their record. */
function linkedTo(common: string): string[] {
  const records = join(common, "worktrees");
  const names =
    attempt(() => statSync(records, { throwIfNoEntry: false }) && readdirSync(records)) ?? [];
  return names.flatMap((name) => {
    const gitFile = pathIn(join(records, name, "gitdir"));
    return gitFile && gitFolderOf(dirname(gitFile)) === join(records, name) ? dirname(gitFile) : [];
  });
}

function gitFolderOf(top: string): string {
  const entry = join(top, ".git");
  return pathIn(entry) ?? realPath(entry);
}

/** The path that one of git's one-line files holds. */
function pathIn(file: string): string | undefined {
  // Asking first spares the cost of an exception for a missing file or a folder.
  const content = attempt(() =>
    statSync(file, { throwIfNoEntry: false })?.isFile() ? readIfPresent(file) : undefined,
  );
  const path = content?.toString().replace(/^gitdir: |[\r\n]+$/g, "");
  return path ? realPath(resolve(dirname(file), path)) : undefined;
}
