import { readSync } from "node:fs";

const READ_AHEAD = 64 * 1024;

/** Takes unpacked bytes, which may be overwritten once it returns. */
export type Sink = (bytes: Uint8Array) => void;

/** A file or stream whose opening has been read already. */
export class Input {
  bytesTaken = 0;

  constructor(
    private readonly fd: number,
    private waiting: Buffer,
  ) {}

  /** Gives fewer bytes only at the end. */
  take(length: number): Buffer {
    if (this.waiting.length < length) {
      const more = Buffer.allocUnsafe(length + READ_AHEAD);
      this.waiting = more.subarray(0, fill(this.fd, more, this.waiting.copy(more)));
    }
    const taken = this.waiting.subarray(0, length);
    this.waiting = this.waiting.subarray(taken.length);
    this.bytesTaken += taken.length;
    return taken;
  }

  /** All that is left, in pieces of this size. */
  *chunks(size: number): Generator<Buffer> {
    for (let chunk = this.take(size); chunk.length > 0; chunk = this.take(size)) yield chunk;
  }
}

/** Reads until the buffer is full or the file ends, and returns how much the buffer holds. */
export function fill(fd: number, buffer: Buffer, from: number): number {
  let length = from;
  while (length < buffer.length) {
    const read = readSync(fd, buffer, length, buffer.length - length, null);
    if (read === 0) break;
    length += read;
  }
  return length;
}
