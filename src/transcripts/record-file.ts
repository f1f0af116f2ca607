// Cleans a file of records a stretch at a time, and replaces it in one step.
import * as fs from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { randomWord, removeLeftovers } from "../os/files.js";
import { realPath } from "../os/paths.js";
import { fill } from "../scan/unpack/input.js";
import { hasWriter } from "./live.js";
import { Obstacle, STILL_OPEN } from "./obstacle.js";
import type { RecordMasker } from "./record-masker.js";
import { endOfLine, mayHold, type FindHits, suspectLines } from "./screen.js";

/** Small enough to stay in the processor's cache between searches. */
const STRETCH = 64 * 1024;
const LONGEST_KEY = 16 * 1024;

/** Whole lines, in a buffer that the next stretch overwrites. A JSON document comes in one piece. */
export function* stretchesOf(file: string): Generator<{ offset: number; bytes: Buffer }> {
  const fd = fs.openSync(file, "r");
  try {
    const { size } = fs.fstatSync(fd);
    let buffer = Buffer.allocUnsafe(
      file.endsWith(".json") ? size + 1 : Math.min(size + 1, STRETCH),
    );
    let offset = 0;
    let held = 0;
    for (;;) {
      held = fill(fd, buffer, held);
      if (held < buffer.length) {
        yield { offset, bytes: buffer.subarray(0, held) };
        return;
      }
      // A private key is recognised by its first line, so a stretch must not end inside one.
      const key = buffer.indexOf("\n-----BEGIN ", Math.max(0, held - LONGEST_KEY));
      const end = (key < 0 ? buffer.lastIndexOf("\n") : key) + 1;
      if (end > 0) yield { offset, bytes: buffer.subarray(0, end) };
      else buffer = Buffer.concat([buffer], 2 * held);
      buffer.copyWithin(0, end, held);
      offset += end;
      held -= end;
    }
  } finally {
    fs.closeSync(fd);
  }
}

export class RecordFile {
  /** The offsets of the lines that the survey picked. In any other format, those of whole stretches. */
  readonly #suspects = new Set<number>();
  /** By a stretch's offset, how many values had been sighted when the survey left it. */
  readonly #sightedAt = new Map<number, number>();
  readonly #format: string;
  #surveyed: fs.Stats | undefined;

  constructor(
    readonly path: string,
    private readonly sighted: ReadonlySet<string>,
    private readonly keepsLength = false,
  ) {
    this.#format = extname(path);
  }

  /** Shows `read` each stretch. Returns whether the file may hold a value. */
  survey(search: FindHits, read?: (bytes: Buffer) => void): boolean {
    const real = realPath(this.path);
    if (basename(real) !== basename(this.path))
      throw new Obstacle("it is a link to another kind of file");
    if ([".zst", ".gz"].includes(this.#format)) throw new Obstacle("it is compressed");
    removeLeftovers(dirname(real));
    this.#surveyed = fs.statSync(real);
    for (const { offset, bytes } of stretchesOf(real)) {
      read?.(bytes);
      if (this.#format === ".jsonl")
        for (const start of suspectLines(bytes, search)) this.#suspects.add(offset + start);
      else if (mayHold(bytes, this.#format === ".json", search)) this.#suspects.add(offset);
      this.#sightedAt.set(offset, this.sighted.size);
    }
    return this.#suspects.size > 0;
  }

  /** Returns whether the file has changed. `searchKnown` finds what the survey learned only further on. */
  clean(masker: RecordMasker, searchKnown: FindHits): boolean {
    const real = realPath(this.path);
    // Named as `removeLeftovers` expects.
    const staged = join(dirname(real), `.warden-${process.pid}-${randomWord()}.tmp`);
    let fd: number | undefined;
    try {
      for (const { offset, bytes } of stretchesOf(real)) {
        const masked = this.#masked(bytes, offset, masker, searchKnown);
        if (fd === undefined && masked.equals(bytes)) continue;
        if (fd === undefined) {
          fd = fs.openSync(staged, "wx", 0o600);
          for (const earlier of stretchesOf(real)) {
            if (earlier.offset >= offset) break;
            fs.writeFileSync(fd, earlier.bytes);
          }
        }
        fs.writeFileSync(fd, masked);
      }
      if (fd !== undefined) this.#replace(real, staged, fd);
      return fd !== undefined;
    } finally {
      if (fd !== undefined) fs.closeSync(fd);
      fs.rmSync(staged, { force: true });
    }
  }

  #masked(bytes: Buffer, offset: number, masker: RecordMasker, searchKnown: FindHits): Buffer {
    const known = this.#sightedAt.get(offset) === this.sighted.size ? [] : searchKnown(bytes);
    if (this.#format !== ".jsonl") {
      if (known.length === 0 && !this.#suspects.has(offset)) return bytes;
      if (this.#format === ".yaml") return masker.filled(bytes);
      return (this.#format === ".json" ? masker.json(bytes) : undefined) ?? masker.text(bytes);
    }
    const pieces: Buffer[] = [];
    let copied = 0;
    let next = 0;
    for (let start = 0, end; start < bytes.length; start = end) {
      end = endOfLine(bytes, start);
      const isSuspect =
        this.#suspects.has(offset + start) || (known[next]?.start ?? Infinity) < end;
      while ((known[next]?.end ?? Infinity) <= end) next++;
      if (!isSuspect) continue;
      const line = bytes.subarray(start, end);
      // A kill may have cut the last line short.
      pieces.push(
        bytes.subarray(copied, start),
        masker.json(line, this.keepsLength) ?? masker.filled(line),
      );
      copied = end;
    }
    return copied === 0 ? bytes : Buffer.concat([...pieces, bytes.subarray(copied)]);
  }

  #replace(real: string, staged: string, fd: number): void {
    const before = this.#surveyed as fs.Stats;
    fs.fchownSync(fd, before.uid, before.gid);
    fs.fchmodSync(fd, before.mode);
    // Harnesses pick the latest conversation by its time.
    fs.futimesSync(fd, before.atimeMs / 1000, before.mtimeMs / 1000);
    fs.fsyncSync(fd);
    if (hasWriter(real)) throw new Obstacle(STILL_OPEN);
    const now = fs.statSync(real);
    if ((["ino", "size", "mtimeMs"] as const).some((key) => now[key] !== before[key]))
      throw new Obstacle("it changed while it was cleaned");
    fs.renameSync(staged, real);
  }
}
