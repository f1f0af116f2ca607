import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const MAX_LINKS = 8;

/** A folder and every folder above it, nearest first. */
export function upward(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...upward(dirname(folder))];
}

/** The top of the git repository that a folder is in. A sandbox may leave an empty `.git`, as Codex's does in /tmp. */
export function repositoryOf(folder: string): string | undefined {
  const hasContent = (git: string): boolean =>
    existsSync(join(git, "HEAD")) ||
    (existsSync(git) && statSync(git).isFile() && statSync(git).size > 0);
  return upward(folder).find((each) => hasContent(join(each, ".git")));
}

export function filesIn(folder: string, ...names: string[]): string[] {
  return names.map((name) => resolve(folder, name));
}

export function isInside(folder: string, file: string): boolean {
  return file.startsWith(folder.replace(/\/?$/, "/"));
}

/** With every link resolved, also where the file, or the target of a link, does not exist yet. */
export function realPath(path: string): string {
  return follow(path, MAX_LINKS);
}

function follow(path: string, linksLeft: number): string {
  try {
    if (existsSync(path) || path === dirname(path)) return realpathSync.native(path);
    const folder = follow(dirname(path), linksLeft);
    // Asking first spares the hook the cost of an exception for each missing file.
    const isLink = linksLeft > 0 && lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink
      ? follow(resolve(folder, readlinkSync(path)), linksLeft - 1)
      : join(folder, basename(path));
  } catch {
    // Its folder cannot be read, or it has no path, as /dev/stdin may not.
    return path;
  }
}
