import {
  closeSync,
  constants,
  existsSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { isClosedTerminal } from "./terminal.js";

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

/** A file that the user named, which may be a pipe on purpose, as with `<(command)`. One with no writer is refused. */
export function readNamedFile(file: string): Buffer {
  if (!statSync(file).isFIFO()) return readFileSync(file);
  const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  const chunks: Buffer[] = [];
  for (;;) {
    const chunk = Buffer.alloc(16 * 1024);
    const length = whenReady(() => readSync(fd, chunk));
    if (length === 0) break;
    chunks.push(chunk.subarray(0, length));
  }
  closeSync(fd);
  if (chunks.length > 0) return Buffer.concat(chunks);
  throw new FileProblem("NOT_A_FILE", file);
}

/** Repeats a read or write on a descriptor that does not block, until it goes through. */
export function whenReady<T>(transfer: () => T): T {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") throw error;
      blockFor(2);
    }
  }
}

/** Sleeps without letting the event loop run. */
export function blockFor(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** One append of whole lines, so concurrent writers never interleave. It never waits on a named pipe. */
export function appendJsonLine(file: string, data: object, times = 1): void {
  makeFolder(dirname(file));
  const { O_WRONLY, O_APPEND, O_CREAT, O_NONBLOCK } = constants;
  const fd = openSync(file, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK, 0o600);
  try {
    writeFileSync(fd, `${JSON.stringify(data)}\n`.repeat(times));
  } finally {
    closeSync(fd);
  }
}

/** A file's name for any text, such as a path. */
export function nameFor(text: string): string {
  return encodeURIComponent(text).slice(-200);
}

/** Letters and digits that keep two names apart. They can be guessed: node:crypto is too slow to load for this. */
export function randomWord(): string {
  return Math.random().toString(36).slice(2);
}

interface FileOptions {
  mode?: number;
  /** False fails with EEXIST, even against a racing writer. */
  overwrite?: boolean;
  /** False skips waiting for the disk. */
  durable?: boolean;
  /** Runs just before the staged file takes its place, and may throw to stop that. */
  whenStaged?: (staged: string) => void;
}

const STAGING = /^\.warden-(\d+)-\w+\.tmp$/;

/**
 * Leaves the old content or the new, never a part. The file has its mode from the first byte.
 * It is staged in a folder that git ignores, since a killed process leaves that behind.
 */
export function writeAtomically(
  file: string,
  content: string | Uint8Array,
  { mode = 0o600, overwrite = true, durable = true, whenStaged }: FileOptions = {},
): void {
  const staging = join(dirname(file), `.warden-${process.pid}-${randomWord()}.tmp`);
  mkdirSync(staging, 0o700);
  try {
    writeFileSync(join(staging, ".gitignore"), "*\n", { mode: 0o600 });
    const staged = join(staging, "new");
    writeFileSync(staged, content, { mode, flag: "wx", flush: durable });
    whenStaged?.(staged);
    if (overwrite) renameSync(staged, file);
    else linkSync(staged, file);
  } finally {
    removeStaging(staging);
  }
}

/** The content goes first, so that it is never there without its .gitignore. */
function removeStaging(staging: string): void {
  for (const file of [join(staging, "new"), join(staging, ".gitignore")])
    if (existsSync(file)) unlinkSync(file);
  rmdirSync(staging);
}

/** Removes what killed writers left in a folder, as far as this user may. */
export function removeLeftovers(folder: string): void {
  try {
    for (const name of readdirSync(folder)) {
      const pid = STAGING.exec(name)?.[1];
      if (pid && !isRunning(Number(pid))) rmSync(join(folder, name), { recursive: true });
    }
  } catch {
    // Someone else's, or already gone.
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
}

/** The system's own words for an error's code. */
export function describeCode(code: string): string {
  const known = process.getBuiltinModule("node:util").getSystemErrorMap().values();
  return [...known].find(([name]) => name === code)?.[1] ?? code;
}

/**
 * Writes to the descriptor itself, since setting up a stream would take a tenth of a call. It is not an
 * error if the reader has gone.
 */
export function writeAll(fd: number, text: string): void {
  let rest = Buffer.from(text);
  try {
    while (rest.length > 0) rest = rest.subarray(whenReady(() => writeSync(fd, rest)));
  } catch (error) {
    const isReaderGone =
      errorCode(error) === "EPIPE" || (errorCode(error) === "EIO" && isClosedTerminal(fd));
    if (!isReaderGone) throw error;
  }
}
