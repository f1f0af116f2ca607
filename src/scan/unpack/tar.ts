import { compressionOf } from "./unpack.js";

const BLOCK = 512;
/** A member's header, and enough of its content to tell its format. */
const HEAD = BLOCK + 8;

/** Notices if a stream is a tar file with a compressed member, which a search cannot see into. */
export class TarWatch {
  hasCompressedMember = false;
  #head: Buffer = Buffer.alloc(0);
  /** Bytes until the next header. Infinite once there is nothing more to learn. */
  #toSkip = 0;

  write(bytes: Buffer): void {
    let rest = bytes;
    while (this.#toSkip < rest.length) {
      const end = this.#toSkip + HEAD - this.#head.length;
      this.#head = Buffer.concat([this.#head, rest.subarray(this.#toSkip, end)]);
      rest = rest.subarray(end);
      this.#toSkip = 0;
      if (this.#head.length === HEAD) this.#readHead(this.#head);
    }
    this.#toSkip -= rest.length;
  }

  #readHead(head: Buffer): void {
    const isTar = head.toString("latin1", 257, 262) === "ustar";
    const size = isTar ? parseInt(head.toString("latin1", 124, 136), 8) : NaN;
    this.hasCompressedMember = size > 0 && compressionOf(head.subarray(BLOCK)) !== undefined;
    // After an empty member, those bytes are the start of the next header.
    this.#head = size === 0 ? head.subarray(BLOCK) : Buffer.alloc(0);
    if (size > 0 && !this.hasCompressedMember)
      this.#toSkip = Math.ceil(size / BLOCK) * BLOCK - (HEAD - BLOCK);
    else if (size !== 0) this.#toSkip = Infinity;
  }
}
