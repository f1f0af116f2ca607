import { closeSync, fstatSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { REACH } from "../mask/finder.js";
import { describeCode, errorCode } from "../os/files.js";
import type { Evidence } from "./evidence.js";

const STDIN = "-";
const BLOCK = 256 * 1024;
/** How gzip, zstd, xz, bzip2, zip, lz4, 7z and compress open a file, in hex. */
const COMPRESSED =
  /^(?:1f8b08|28b52ffd|5.2a4d18|fd377a585a00|425a683.314159|504b0304|04224d18|377abcaf271c|1f9d)/;

export interface FileEvents {
  found(name: string, certain: boolean, file: string, line: number): void;
  unread(file: string, reason: string): void;
  progress(bytes: number): void;
}

/** Searches files and whole folders, each file once, in memory that does not grow with them. */
export class FileSearch {
  filesRead = 0;
  readonly #seen = new Set<string>();
  readonly #buffer = Buffer.alloc(BLOCK + 2 * REACH);

  constructor(
    private readonly evidence: Evidence,
    private readonly events: FileEvents,
  ) {}

  /** A path that the caller `named` must exist, and may be a stream. */
  search(path: string, named: boolean): void {
    try {
      if (named && path === STDIN) {
        this.#read(0, path);
        return;
      }
      const stats = statSync(path, { bigint: true });
      const identity = `${stats.dev}:${stats.ino}`;
      if (this.#seen.has(identity)) return;
      this.#seen.add(identity);
      if (stats.isDirectory()) for (const name of readdirSync(path).sort()) this.#searchEntry(path, name);
      else if (stats.isFile() || (named && stats.isFIFO())) this.#open(path);
      else if (named) this.events.unread(path, "not a file or a folder");
    } catch (error) {
      const code = errorCode(error);
      if (code === undefined) throw error;
      if (named || !["ENOENT", "ENOTDIR"].includes(code)) this.events.unread(path, describeCode(code));
    }
  }

  #searchEntry(folder: string, name: string): void {
    // Node cannot open what it could not decode, and would take it for gone.
    this.search(join(folder, name), name.includes("\ufffd"));
  }

  #open(file: string): void {
    const fd = openSync(file, "r");
    try {
      this.#read(fd, file);
    } finally {
      closeSync(fd);
    }
  }

  #read(fd: number, file: string): void {
    const buffer = this.#buffer;
    const lines = new LineCounter(fd, file !== STDIN && fstatSync(fd).isFile());
    /** For each name, where its last match ended, so that a key of many lines is one hit. */
    const ends = new Map<string, number>();
    for (let base = 0, kept = 0; ; base += BLOCK, kept = 2 * REACH) {
      const bytes = buffer.subarray(0, fill(fd, buffer, kept));
      if (base === 0 && COMPRESSED.test(bytes.toString("hex", 0, 8))) {
        this.events.unread(file, "compressed; unpack it into `warden scan -`");
        return;
      }
      const isLast = bytes.length < buffer.length;
      // Matches near a block's edges are left to the neighbouring block, which sees them whole.
      const [from, to] = [kept / 2, isLast ? bytes.length : bytes.length - REACH];
      for (const match of this.evidence.finder.find(bytes)) {
        if (match.start >= to || match.end <= from) continue;
        for (const { names, certain } of this.evidence.sightings(match, bytes)) {
          for (const name of names) {
            const key = `${name}:${String(certain)}`;
            const end = ends.get(key) ?? 0;
            ends.set(key, Math.max(end, base + match.end));
            if (base + match.start >= end)
              this.events.found(name, certain, file, lines.lineAt(bytes, base, Math.max(from, match.start)));
          }
        }
      }
      this.events.progress(bytes.length - kept);
      if (isLast) break;
      lines.leave(bytes, base, to);
      buffer.copyWithin(0, BLOCK);
    }
    this.filesRead++;
  }
}

/** Counts lines only when asked. Most files hold no hit, and one that does can be read again. */
class LineCounter {
  #position = 0;
  #line = 1;

  constructor(
    private readonly fd: number,
    private readonly canReread: boolean,
  ) {}

  /** `bytes` are those of the file from `base` on. Each call asks about a place no earlier than the last. */
  lineAt(bytes: Buffer, base: number, at: number): number {
    const earlier = this.#position < base ? Buffer.allocUnsafe(BLOCK) : bytes;
    while (this.#position < base) {
      const length = readSync(this.fd, earlier, 0, Math.min(BLOCK, base - this.#position), this.#position);
      if (length === 0) this.#position = base;
      this.#count(earlier.subarray(0, length));
    }
    this.#count(bytes.subarray(this.#position - base, at));
    return this.#line;
  }

  leave(bytes: Buffer, base: number, at: number): void {
    if (!this.canReread) this.lineAt(bytes, base, at);
  }

  #count(bytes: Buffer): void {
    for (let at = bytes.indexOf(0x0a); at !== -1; at = bytes.indexOf(0x0a, at + 1)) this.#line++;
    this.#position += bytes.length;
  }
}

/** Reads until the buffer is full or the file ends, and returns how much the buffer holds. */
function fill(fd: number, buffer: Buffer, from: number): number {
  let length = from;
  for (let read = 1; read > 0 && length < buffer.length; length += read)
    read = readSync(fd, buffer, length, buffer.length - length, null);
  return length;
}
