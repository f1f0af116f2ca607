/** Why zstd was not read to its end. The message quotes none of the data. */
export class ZstdError extends Error {
  constructor(readonly kind: "damaged" | "dictionary" | "window") {
    super(`unreadable zstd (${kind})`);
  }
}

export function check(isSound: boolean): asserts isSound {
  if (!isSound) throw new ZstdError("damaged");
}

export const highestBit = (value: number): number => 31 - Math.clz32(value);

export function littleEndian(bytes: Uint8Array): number {
  return bytes.reduceRight((sum, byte) => sum * 256 + byte, 0);
}

/** Up to 25 bits, from the bit at `position`. Those outside `bytes` are zero. */
function bitsAt(bytes: Uint8Array, position: number, count: number): number {
  const at = position >> 3;
  const low = (bytes[at] ?? 0) | ((bytes[at + 1] ?? 0) << 8);
  const high = (bytes[at + 2] ?? 0) | ((bytes[at + 3] ?? 0) << 8);
  return ((low | (high << 16)) >>> (position & 7)) & ((1 << count) - 1);
}

/** Reads headers and tables, from the front. */
export class ForwardBits {
  #position = 0;

  constructor(private readonly bytes: Uint8Array) {}

  read(count: number): number {
    const value = bitsAt(this.bytes, this.#position, count);
    this.#position += count;
    check(this.#position <= 8 * this.bytes.length);
    return value;
  }

  /** Whole bytes, from the next one that is untouched. By default all that are left. */
  take(length?: number): Uint8Array {
    const start = (this.#position + 7) >> 3;
    const end = length === undefined ? this.bytes.length : start + length;
    check(end <= this.bytes.length);
    this.#position = 8 * end;
    return this.bytes.subarray(start, end);
  }
}

/** Reads coded data, which runs back from the last bit that is set. */
export class BackwardBits {
  /** Negative once more was read than there is. */
  left: number;

  constructor(private readonly bytes: Uint8Array) {
    const last = bytes.at(-1) ?? 0;
    check(last > 0);
    this.left = 8 * (bytes.length - 1) + highestBit(last);
  }

  peek(count: number): number {
    return bitsAt(this.bytes, this.left - count, count);
  }

  read(count: number): number {
    this.left -= count;
    return bitsAt(this.bytes, this.left, count);
  }
}
