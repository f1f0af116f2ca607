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
import { catchSignals } from "../../child/signals.js";
import { readStart } from "../../credentials/read.js";
import { usageError, type WardenError } from "../../model/errors.js";
import type { FileContent } from "../../model/file-content.js";
import { errorCode, removeLeftovers, writeAtomically } from "../../os/files.js";
import type { Env } from "../../os/folders.js";
import { askGit } from "../../os/git.js";
import type { Cli } from "../cli.js";

/** A stream is anything that someone may be reading live, such as a terminal or a pipe. */
export type OutTarget = FileTarget | { kind: "stream"; file: string };

const MAX_LINKS = 40;

class FileTarget {
  readonly kind = "file";

  constructor(
    /** With links resolved. */
    readonly file: string,
    private readonly force: boolean,
    private readonly env: Env,
  ) {}

  /** "unknown" when git is not installed, or distrusts the repository. */
  async trackedByGit(): Promise<"yes" | "no" | "unknown"> {
    const answer = await askGit(["check-ignore", "-q"], this.file, this.env);
    if (!answer || answer.exitCode === 0) return "no";
    return answer.exitCode === 1 ? "yes" : "unknown";
  }

  /** What `write` would replace. It is sent to the broker, which never opens a caller's path itself. */
  replaced(): FileContent | undefined {
    if (!this.force || !existsSync(this.file)) return undefined;
    try {
      return readStart(this.file);
    } catch {
      return { bytes: Buffer.alloc(0), isPrivate: false };
    }
  }

  /** Fails as `write` would, before a lease is taken or a token spent. */
  check(): void {
    if (!this.force && existsSync(this.file)) throw this.#alreadyThere();
    accessSync(dirname(this.file), constants.W_OK);
  }

  write(text: string): void {
    removeLeftovers(dirname(this.file));
    // A signal has to wait, or it would leave the staged copy behind.
    const stopCatching = catchSignals(() => undefined);
    try {
      writeAtomically(this.file, text, { overwrite: this.force });
    } catch (error) {
      throw errorCode(error) === "EEXIST" ? this.#alreadyThere() : error;
    } finally {
      stopCatching();
    }
  }

  #alreadyThere(): WardenError {
    return usageError(
      `${this.file} already exists`,
      "choose another path, or replace it with --force",
    );
  }
}

export function inspectTarget(cli: Cli, named: string, force: boolean): OutTarget {
  if (named === "-") return { kind: "stream", file: "/dev/stdout" };
  // Not `join`, which would shorten `link/..` without following the link.
  let file = isAbsolute(named) ? named : `${cli.cwd()}/${named}`;
  for (let links = 0; links <= MAX_LINKS; links++) {
    file = join(realFolder(dirname(file)), basename(file));
    // Check every link on the way: with stdout redirected, /dev/stdout resolves to a regular file.
    if (/^\/(proc\/|dev\/(?!shm\/))/.test(file)) return { kind: "stream", file };
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) {
      const link = readlinkSync(file);
      file = isAbsolute(link) ? link : `${dirname(file)}/${link}`;
      continue;
    }
    if (stats?.isDirectory() || named.endsWith("/"))
      throw usageError(`${named} is a folder`, "name a file for --out");
    const isOurOutput = [1, 2]
      .map((fd) => fstatSync(fd))
      .some(({ dev, ino }) => dev === stats?.dev && ino === stats.ino);
    if (stats && (!stats.isFile() || isOurOutput)) return { kind: "stream", file };
    return new FileTarget(file, force, cli.env);
  }
  throw usageError(`${named} is a loop of links`, "name another file for --out");
}

function realFolder(folder: string): string {
  try {
    if (statSync(folder).isDirectory()) return realpathSync.native(folder);
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
  }
  throw usageError(
    `the folder ${folder} does not exist`,
    "create it, or name another file for --out",
  );
}
