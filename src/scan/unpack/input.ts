import { readSync } from "node:fs";

const READ_AHEAD = 64 * 1024;

/** Why an archive was not read to its end. The message is warden's own, and safe to print. */
export class UnreadArchive extends Error {}

export const damaged = (): UnreadArchive =>
  new UnreadArchive("a damaged or truncated archive, searched as far as it goes");

/** Takes unpacked bytes, which are good only during the call. */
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
}

/** Reads until the buffer is full or the file ends, and returns how much the buffer holds. */
export function fill(fd: number, buffer: Buffer, from: number): number {
  let length = from;
  for (let read = 1; read > 0 && length < buffer.length; length += read)
    read = readSync(fd, buffer, length, buffer.length - length, null);
  return length;
}
