// Finite state entropy tables: section 4.1 of RFC 8878.
import { type BackwardBits, check, type ForwardBits, highestBit } from "./bits.js";

/** The count of a symbol that is rarer than one state's worth. */
const RARE = -1;

export class FseTable {
  readonly #accuracy: number;
  /** For each state: the next state's base, then a byte for the bits to add to it, and a byte for the symbol. */
  readonly #states: Int32Array;

  /** `counts` are each symbol's share of the states, and add up to a power of two. */
  constructor(counts: readonly number[]) {
    const nextRank = counts.map(Math.abs);
    const size = nextRank.reduce((sum, count) => sum + count);
    this.#accuracy = highestBit(size);
    this.#states = spread(counts, size).map((symbol) => {
      const rank = nextRank[symbol] ?? 0;
      nextRank[symbol] = rank + 1;
      const width = this.#accuracy - highestBit(rank);
      return (((rank << width) - size) << 16) | (width << 8) | symbol;
    });
  }

  firstState(bits: BackwardBits): number {
    return this.#states[bits.read(this.#accuracy)] ?? 0;
  }

  nextState(state: number, bits: BackwardBits): number {
    return this.#states[(state >> 16) + bits.read((state >> 8) & 0xff)] ?? 0;
  }
}

export const symbolOf = (state: number): number => state & 0xff;

function spread(counts: readonly number[], size: number): Int32Array {
  const symbols = new Int32Array(size);
  let end = size;
  for (const [symbol, count] of counts.entries()) if (count === RARE) symbols[--end] = symbol;
  // It shares no factor with the size, and so comes by every state.
  const step = (size >> 1) + (size >> 3) + 3;
  let at = 0;
  for (const [symbol, count] of counts.entries()) {
    for (let placed = 0; placed < count; placed++) {
      symbols[at] = symbol;
      do at = (at + step) & (size - 1);
      while (at >= end);
    }
  }
  return symbols;
}

export function readFseTable(input: ForwardBits, maxAccuracy: number, maxSymbols: number): FseTable {
  const accuracy = input.read(4) + 5;
  check(accuracy <= maxAccuracy);
  const counts: number[] = [];
  for (let left = 1 << accuracy; left > 0;) {
    const count = readUpTo(input, left + 1) - 1;
    counts.push(count);
    left -= Math.abs(count);
    for (let zeros = 3; count === 0 && zeros === 3 && counts.length <= maxSymbols;) {
      zeros = input.read(2);
      counts.push(...Array<number>(zeros).fill(0));
    }
    check(counts.length <= maxSymbols);
  }
  return new FseTable(counts);
}

/** The smaller values take one bit less. */
function readUpTo(input: ForwardBits, most: number): number {
  const width = highestBit(most);
  const shortValues = (2 << width) - 1 - most;
  const value = input.read(width);
  return value < shortValues || input.read(1) === 0 ? value : value + (1 << width) - shortValues;
}
