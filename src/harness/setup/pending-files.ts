import { isUtf8 } from "node:buffer";
import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  readdirSync,
  rmdirSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname } from "node:path";
import { WardenError } from "../../model/errors.js";
import { makeFolder, readIfPresent, writeAtomically } from "../../os/files.js";
import { isInside, realPath, upward } from "../../os/paths.js";
import type { PreexistingEntries } from "./preexisting.js";

const MAX_FILE_BYTES = 8 * 1024 * 1024;

type Encoding = "utf8" | "latin1";

interface PendingFile {
  before: Buffer | undefined;
  after: Buffer | undefined;
  mode: number | undefined;
}

function sameBytes(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}

/** Changes to files, held back until all are known to be safe. Links to one file share an entry. */
export class PendingFiles {
  readonly #entries = new Map<string, PendingFile>();

  constructor(
    private readonly root: string,
    /** The user's own files are private and may link anywhere. A project's come from a clone, so their links must stay inside it. */
    private readonly user: boolean,
    readonly preexisting: PreexistingEntries,
  ) {}

  read(file: string, encoding: Encoding): string | undefined {
    const { after } = this.entry(file);
    if (after && (after.includes(0) || (encoding === "utf8" && !isUtf8(after))))
      throw new WardenError("guard", `${file} is not UTF-8 text`, "save it as UTF-8");
    return after?.toString(encoding);
  }

  /** For a look at a file that may never be changed: anything but a readable file counts as absent. */
  peek(file: string): string | undefined {
    try {
      return this.entry(file).after?.toString();
    } catch {
      return undefined;
    }
  }

  /** Undefined deletes the file. */
  write(file: string, text: string | undefined, encoding: Encoding): void {
    const entry = this.entry(file);
    entry.after = text === undefined ? undefined : Buffer.from(text, encoding);
    if (sameBytes(entry.before, entry.after)) return;
    const real = realPath(file);
    if (!this.user && !isInside(this.root, real)) {
      const hint =
        "make it a file of this project, or run `warden setup` in the project that it belongs to";
      throw new WardenError("guard", `${file} links out of the project, to ${real}`, hint);
    }
    if (!entry.before) return;
    if (statSync(real).nlink > 1)
      throw new WardenError(
        "guard",
        `${file} has other hard links`,
        "make the others symbolic links to it",
      );
    accessSync(real, constants.W_OK);
  }

  /** Writes every change, or none. */
  commit(): void {
    const changed = [...this.#entries].filter(([, { before, after }]) => !sameBytes(before, after));
    const done: typeof changed = [];
    try {
      for (const [file, entry] of changed) {
        done.push([file, entry]);
        this.writeToDisk(file, entry.after, entry.mode);
      }
    } catch (error) {
      for (const [file, { before, mode }] of done.reverse())
        if (!sameBytes(readIfPresent(file), before)) this.writeToDisk(file, before, mode);
      throw error;
    }
    this.preexisting.save();
  }

  private writeToDisk(file: string, content: Buffer | undefined, mode: number | undefined): void {
    const folders = upward(dirname(file)).filter((folder) => isInside(this.root, folder));
    const isEmpty = (folder: string): boolean =>
      existsSync(folder) && readdirSync(folder).length === 0;
    if (!content) {
      rmSync(file);
      for (const folder of folders) {
        if (!isEmpty(folder) || this.preexisting.take(folder, "folder") !== undefined) break;
        rmdirSync(folder);
      }
      return;
    }
    for (const folder of folders.filter(isEmpty)) this.preexisting.note(folder, "folder");
    makeFolder(dirname(file), this.user ? 0o700 : 0o777);
    writeAtomically(file, content, { mode: mode ?? (this.user ? 0o600 : 0o666) });
    // The umask may have narrowed it.
    if (mode !== undefined) chmodSync(file, mode);
  }

  private entry(file: string): PendingFile {
    const real = realPath(file);
    const known = this.#entries.get(real);
    if (known) return known;
    const stats = statSync(real, { throwIfNoEntry: false });
    if (stats && !stats.isFile())
      throw new WardenError("guard", `${file} is not a file`, "move it aside");
    if (stats && stats.size > MAX_FILE_BYTES)
      throw new WardenError(
        "guard",
        `${file} is over the limit of 8 MiB`,
        "check that it is the right file",
      );
    const before = readIfPresent(real);
    const entry = { before, after: before, mode: stats && stats.mode & 0o7777 };
    this.#entries.set(real, entry);
    return entry;
  }
}
