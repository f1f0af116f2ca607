import { readSync } from "node:fs";
import { REACH } from "../mask/search/finder.js";
import type { Evidence } from "./evidence.js";

export const BLOCK = 256 * 1024;
/** A block and its overlap with the next. */
export const BUFFER_BYTES = BLOCK + 2 * REACH;

/** Searches one text a block at a time, in a buffer that the caller fills or through `write`. */
export class TextSearch {
  /** Where in the text the buffer begins, and how much of it `write` has filled. */
  #base = 0;
  #filled = 0;
  readonly #lines: LineCounter;
  /** For each name, where its last match ended, so that a key of many lines is one hit. */
  readonly #ends = new Map<string, number>();

  /** `rereadable` is a descriptor from which the same text can be read again. */
  constructor(
    private readonly evidence: Evidence,
    private readonly buffer: Buffer,
    private readonly found: (name: string, certain: boolean, line: number) => void,
    rereadable?: number,
  ) {
    this.#lines = new LineCounter(rereadable);
  }

  /** Searches the buffer's first `length` bytes, which end the text unless they fill it. Returns how many it keeps. */
  search(length: number): number {
    const base = this.#base;
    const bytes = this.buffer.subarray(0, length);
    const isLast = length < this.buffer.length;
    // Matches near a block's edges are left to the neighbouring block, which sees them whole.
    const from = base === 0 ? 0 : REACH;
    const to = isLast ? length : length - REACH;
    for (const match of this.evidence.finder.find(bytes)) {
      if (match.start >= to || match.end <= from) continue;
      for (const { names, certain } of this.evidence.sightings(match, bytes)) {
        for (const name of names) {
          const key = `${name}:${String(certain)}`;
          const end = this.#ends.get(key) ?? 0;
          this.#ends.set(key, Math.max(end, base + match.end));
          if (base + match.start >= end)
            this.found(name, certain, this.#lines.lineAt(bytes, base, Math.max(from, match.start)));
        }
      }
    }
    if (isLast) return 0;
    this.#lines.leave(bytes, base, to);
    this.buffer.copyWithin(0, BLOCK);
    this.#base += BLOCK;
    return 2 * REACH;
  }

  write(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length;) {
      const piece = bytes.subarray(at, at + this.buffer.length - this.#filled);
      this.buffer.set(piece, this.#filled);
      this.#filled += piece.length;
      at += piece.length;
      if (this.#filled === this.buffer.length) this.#filled = this.search(this.#filled);
    }
  }

  /** Follows the last `write`. */
  end(): void {
    this.search(this.#filled);
  }
}

/** Counts lines only when asked. Most files hold no hit, and one that does can be read again. */
class LineCounter {
  #position = 0;
  #line = 1;

  constructor(private readonly fd: number | undefined) {}

  /** `bytes` are those of the text from `base` on. Each call asks about a place no earlier than the last. */
  lineAt(bytes: Buffer, base: number, at: number): number {
    const earlier = this.#position < base ? Buffer.allocUnsafe(BLOCK) : bytes;
    while (this.fd !== undefined && this.#position < base) {
      const length = readSync(
        this.fd,
        earlier,
        0,
        Math.min(BLOCK, base - this.#position),
        this.#position,
      );
      if (length === 0) this.#position = base;
      this.#count(earlier.subarray(0, length));
    }
    this.#count(bytes.subarray(this.#position - base, at));
    return this.#line;
  }

  leave(bytes: Buffer, base: number, at: number): void {
    if (this.fd === undefined) this.lineAt(bytes, base, at);
  }

  #count(bytes: Buffer): void {
    for (let at = bytes.indexOf(0x0a); at !== -1; at = bytes.indexOf(0x0a, at + 1)) this.#line++;
    this.#position += bytes.length;
  }
}
