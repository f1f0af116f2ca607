import {
  accessSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  readlinkSync,
  realpathSync,
  statSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import type { Context } from "../../context.js";
import { WardenError } from "../../model/errors.js";
import { errorCode, writeAtomically } from "../../os/files.js";
import { askGit } from "../../os/git.js";

export interface FileTarget {
  kind: "file";
  /** With links resolved. */
  file: string;
  tracked: boolean;
}

/** A stream is whatever a reader may be watching. */
export type Target = FileTarget | { kind: "stream"; file: string };

const MAX_LINKS = 40;

export async function inspectTarget({ cwd, env }: Context, named: string): Promise<Target> {
  if (named === "-") return { kind: "stream", file: "/dev/stdout" };
  // Joined as text: `link/..` must mean what it does to the system.
  let file = isAbsolute(named) ? named : `${cwd}/${named}`;
  for (let links = 0; links <= MAX_LINKS; links++) {
    file = join(realFolder(dirname(file)), basename(file));
    // With stdout sent to a file, /dev/stdout ends at a regular one, so the way there has to be checked.
    if (/^\/(proc\/|dev\/(?!shm\/))/.test(file)) return { kind: "stream", file };
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) {
      const link = readlinkSync(file);
      file = isAbsolute(link) ? link : `${dirname(file)}/${link}`;
      continue;
    }
    if (stats?.isDirectory() || named.endsWith("/"))
      throw new WardenError("usage", `${named} is a folder`, "name a file for --out");
    const isOurOutput = [1, 2]
      .map((fd) => fstatSync(fd))
      .some(({ dev, ino }) => dev === stats?.dev && ino === stats.ino);
    if (stats && (!stats.isFile() || isOurOutput)) return { kind: "stream", file };
    return { kind: "file", file, tracked: await gitWouldTrack(file, env) };
  }
  throw new WardenError("usage", `${named} is a loop of links`, "name another file for --out");
}

function realFolder(folder: string): string {
  try {
    if (statSync(folder).isDirectory()) return realpathSync.native(folder);
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
  }
  throw new WardenError(
    "usage",
    `the folder ${folder} does not exist`,
    "create it, or name another file for --out",
  );
}

async function gitWouldTrack(file: string, env: Context["env"]): Promise<boolean> {
  const answer = await askGit(["check-ignore", "-q"], file, env);
  // Only a clear "ignored" counts: git may be missing, or may distrust the repository.
  return answer !== undefined && answer.exitCode !== 0;
}

function alreadyThere(file: string): WardenError {
  return new WardenError(
    "usage",
    `${file} already exists`,
    "choose another path, or replace it with --force",
  );
}

/** Fails as `writeTarget` would, before a lease is taken or a token spent. */
export function checkTarget({ file }: FileTarget, force: boolean): void {
  if (!force && existsSync(file)) throw alreadyThere(file);
  accessSync(dirname(file), constants.W_OK);
}

export function writeTarget({ file }: FileTarget, text: string, force: boolean): void {
  try {
    writeAtomically(file, text, { overwrite: force });
  } catch (error) {
    throw errorCode(error) === "EEXIST" ? alreadyThere(file) : error;
  }
}
