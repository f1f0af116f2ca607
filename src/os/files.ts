import {
  closeSync,
  constants,
  existsSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

/** The code of a system error, such as ENOENT. Unlike a message, it cannot hold a value. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

/** Trouble with a file for which the system has no error of its own. */
export class FileProblem extends Error {
  constructor(
    readonly code: "LOCKED" | "NOT_A_FILE",
    readonly path: string,
  ) {
    super(code);
  }
}

/** Not Node's recursive `mkdirSync`, which reports a read-only disk as ENOENT. */
export function makeFolder(folder: string, mode = 0o700): void {
  if (existsSync(folder)) return;
  makeFolder(dirname(folder), mode);
  try {
    mkdirSync(folder, mode);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
}

/** Refuses a named pipe, where a read would wait for ever. A link to /dev/null counts as no file. */
export function readIfPresent(file: string): Buffer | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.isCharacterDevice()) return undefined;
  if (!stats.isFile()) throw new FileProblem("NOT_A_FILE", file);
  try {
    return readFileSync(file);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** One append of one whole line, so concurrent writers never interleave. It never waits on a named pipe. */
export function appendJsonLine(file: string, data: object): void {
  makeFolder(dirname(file));
  const { O_WRONLY, O_APPEND, O_CREAT, O_NONBLOCK } = constants;
  const fd = openSync(file, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK, 0o600);
  try {
    writeFileSync(fd, `${JSON.stringify(data)}\n`);
  } finally {
    closeSync(fd);
  }
}

/** A file's name for any text, such as a path. */
export function nameFor(text: string): string {
  return encodeURIComponent(text).slice(-200);
}

interface WriteOptions {
  mode?: number;
  /** False fails with EEXIST, even against a racing writer. */
  overwrite?: boolean;
  /** False skips waiting for the disk. */
  durable?: boolean;
}

/** Leaves the old content or the new, never a part. The file has its mode from the first byte. */
export function writeAtomically(
  file: string,
  content: string | Uint8Array,
  { mode = 0o600, overwrite = true, durable = true }: WriteOptions = {},
): void {
  const temporary = join(dirname(file), `.warden-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);
  try {
    writeFileSync(temporary, content, { mode, flag: "wx", flush: durable });
    (overwrite ? renameSync : linkSync)(temporary, file);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** The system's own words for an error's code. */
export function describeCode(code: string): string {
  const known = process.getBuiltinModule("node:util").getSystemErrorMap().values();
  return [...known].find(([name]) => name === code)?.[1] ?? code;
}
