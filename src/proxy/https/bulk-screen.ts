// Searching packed data for values that are spaced out or escaped takes longer than receiving it. So far into a
// download, the search runs only where eight bytes in a row belong to some form of a value.
import type { Finder } from "../../mask/finder.js";
import type { Search } from "../../mask/masker.js";

/** This much of each reply is searched in full. */
const SEARCHED_BYTES = 4 * 1024 * 1024;
const WINDOW = 8;
/** Any stretch this long holds a window that is looked at. */
const SHORTEST_STRETCH = 2 * WINDOW - 1;
const TABLE_BITS = 16;
const LOWER_CASE = 0x20202020;

/** Of a window's two halves, in either letter case. */
function hashOf(low: number, high: number): number {
  return Math.imul(Math.imul(low | LOWER_CASE, 0x78dde6c5) ^ (high | LOWER_CASE), 0x2c1b3c6d);
}

class Windows {
  readonly #table = new Uint8Array(1 << TABLE_BITS);
  readonly #hashes = new Set<number>();

  constructor({ forms }: Finder) {
    const window = new Int32Array(2);
    for (const { bytes } of forms) {
      for (let at = 0; at + WINDOW <= bytes.length; at++) {
        bytes.copy(new Uint8Array(window.buffer), 0, at, at + WINDOW);
        this.#hashes.add(hashOf(window[0] as number, window[1] as number));
      }
    }
    for (const hash of this.#hashes) this.#table[hash >>> (32 - TABLE_BITS)] = 1;
  }

  /** The masker's memory starts on a word. */
  areIn({ buffer, byteOffset, length }: Buffer): boolean {
    const words = new Int32Array(buffer, byteOffset, length >> 2);
    const table = this.#table;
    for (let at = 1; at < words.length; at += 2) {
      const hash = hashOf(words[at - 1] as number, words[at] as number);
      if (table[hash >>> (32 - TABLE_BITS)] === 1 && this.#hashes.has(hash)) return true;
    }
    return false;
  }
}

/** For one reply. A short value is searched for in full throughout. */
export function screened(finder: Finder): Search {
  let searched = 0;
  let windows: Windows | "none" | undefined;
  const isClear = (bytes: Buffer): boolean => {
    if ((searched += bytes.length) <= SEARCHED_BYTES) return false;
    const isLong = (): boolean => finder.forms.every(({ part }) => part.text.length >= SHORTEST_STRETCH);
    windows ??= finder.forms.length > 0 && isLong() ? new Windows(finder) : "none";
    return windows !== "none" && !windows.areIn(bytes);
  };
  return {
    find: (bytes) => (isClear(bytes) ? [] : finder.find(bytes)),
    undecidedFrom: (bytes) => finder.undecidedFrom(bytes),
  };
}
