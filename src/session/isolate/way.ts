// Whoever can replace any folder or link on the way to a file can replace the file.
import { accessSync, constants, lstatSync, readlinkSync, type Stats } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { errorCode } from "../../os/files.js";
import { cannotIsolate } from "./refusals.js";

const MAX_LINKS = 40;

export interface Way {
  /** The folders and links that lead there, each named from its real folder. */
  steps: string[];
  /** With every link resolved. Where the way ends early, this is its first part that is missing or no folder. */
  end: string;
  /** Absent if there is nothing at the end. */
  stats?: Stats;
  /** The names that come after an early end. */
  rest: string[];
}

export function wayTo(path: string): Way {
  const namesIn = (text: string): string[] =>
    text.split("/").filter((name) => name && name !== ".");
  const steps: string[] = [];
  const rest = namesIn(path);
  let folder = "/";
  let links = 0;
  while (links <= MAX_LINKS) {
    const end = join(folder, rest.shift() ?? "");
    const stats = statsOf(end);
    if (stats?.isSymbolicLink()) {
      const target = readlinkSync(end);
      rest.unshift(...namesIn(target));
      if (isAbsolute(target)) folder = "/";
      links++;
    } else if (stats?.isDirectory() && rest.length > 0) folder = end;
    else return { steps, end, stats, rest };
    steps.push(end);
  }
  throw cannotIsolate(`${path} is a loop of links`, "remove it, or point it at a file");
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    // In a folder that is closed to this user.
    return undefined;
  }
}

export function mayAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Whether this user can make, remove or rename that entry. A folder's owner can give themselves the right. */
export function isReplaceable(path: string): boolean {
  const folder = dirname(path);
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch (error) {
    return errorCode(error) !== "EROFS" && statsOf(folder)?.uid === process.getuid?.();
  }
}
