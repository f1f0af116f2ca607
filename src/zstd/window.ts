import { check } from "./bits.js";

export const MAX_BLOCK = 128 * 1024;
/** A loop copies this much faster than a call does. */
const SHORT_COPY = 48;

/** A frame's latest output. It takes memory as it fills, whatever size a header claims. */
export class Window {
  #bytes = Buffer.alloc(0);
  #end = 0;
  #blockStart = 0;
  #size = 0;

  startFrame(size: number): void {
    this.#size = size;
    this.#end = 0;
  }

  startBlock(): void {
    if (this.#end + MAX_BLOCK > this.#bytes.length) this.#makeRoom();
    this.#blockStart = this.#end;
  }

  /** A copy of what was added since `startBlock`. */
  block(): Buffer {
    return Buffer.from(this.#bytes.subarray(this.#blockStart, this.#end));
  }

  append(source: Uint8Array, from = 0, length = source.length): void {
    check(from + length <= source.length);
    const start = this.#claim(length);
    const bytes = this.#bytes;
    if (length > SHORT_COPY) bytes.set(source.subarray(from, from + length), start);
    else for (let at = 0; at < length; at++) bytes[start + at] = source[from + at] ?? 0;
  }

  /** Repeats the output from `distance` back, which may run on into the repetition itself. */
  repeat(distance: number, length: number): void {
    check(distance > 0 && distance <= this.#end);
    const start = this.#claim(length);
    const from = start - distance;
    const bytes = this.#bytes;
    if (length <= SHORT_COPY) for (let at = 0; at < length; at++) bytes[start + at] = bytes[from + at] ?? 0;
    else if (length <= distance) bytes.copyWithin(start, from, from + length);
    else bytes.fill(bytes.subarray(from, start), start, start + length);
  }

  /** Every write passes here, which is what bounds the work of a block. */
  #claim(length: number): number {
    const start = this.#end;
    this.#end += length;
    check(this.#end - this.#blockStart <= MAX_BLOCK);
    return start;
  }

  /** Leaves room in proportion to what it moves, so that the moving stays linear. */
  #makeRoom(): void {
    const kept = this.#bytes.subarray(Math.max(0, this.#end - this.#size), this.#end);
    const capacity = Math.ceil(Math.min(4 * kept.length, 1.5 * this.#size)) + 2 * MAX_BLOCK;
    if (capacity > this.#bytes.length) this.#bytes = Buffer.alloc(capacity);
    this.#end = kept.copy(this.#bytes);
  }
}
