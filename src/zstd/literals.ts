// The bytes of a block that repeat nothing: sections 3.1.1.3.1 and 4.2 of RFC 8878.
import { BackwardBits, check, ForwardBits, highestBit } from "./bits.js";
import { readFseTable, symbolOf } from "./fse.js";

const KINDS = { raw: 0, repeated: 1, withTable: 2 };
const LONGEST_CODE = 11;
const MOST_WEIGHTS = 255;

/** Reads the literals of one frame, whose blocks may share a Huffman table. */
export class Literals {
  /** For each run of bits that is as long as the longest code: its code's length, and a byte for the symbol. */
  #table: Uint16Array | undefined;

  read(block: ForwardBits, maxSize: number): Uint8Array {
    const kind = block.read(2);
    if (kind === KINDS.raw || kind === KINDS.repeated) {
      const size = block.read(block.read(1) === 0 ? 5 : 12 + 8 * block.read(1));
      check(size <= maxSize);
      return kind === KINDS.raw ? block.take(size) : new Uint8Array(size).fill(block.read(8));
    }
    const format = block.read(2);
    const width = Math.max(10, 6 + 4 * format);
    const size = block.read(width);
    check(size <= maxSize);
    const coded = new ForwardBits(block.take(block.read(width)));
    if (kind === KINDS.withTable) this.#table = tableFor(readWeights(coded));
    check(this.#table !== undefined);

    const lengths = format === 0 ? [undefined] : [coded.read(16), coded.read(16), coded.read(16), undefined];
    const share = Math.ceil(size / lengths.length);
    const literals = new Uint8Array(size);
    for (const [at, length] of lengths.entries())
      decode(coded.take(length), this.#table, literals.subarray(at * share, (at + 1) * share));
    return literals;
  }
}

function decode(stream: Uint8Array, table: Uint16Array, output: Uint8Array): void {
  const bits = new BackwardBits(stream);
  const width = highestBit(table.length);
  for (let at = 0; at < output.length; at++) {
    const entry = table[bits.peek(width)] ?? 0;
    output[at] = entry;
    bits.left -= entry >> 8;
  }
  check(bits.left === 0);
}

function readWeights(input: ForwardBits): number[] {
  const header = input.read(8);
  if (header >= 128) {
    const count = header - 127;
    return [...input.take(Math.ceil(count / 2))].flatMap((byte) => [byte >> 4, byte & 15]).slice(0, count);
  }
  const coded = new ForwardBits(input.take(header));
  const table = readFseTable(coded, 6, LONGEST_CODE + 2);
  const bits = new BackwardBits(coded.take());
  // Two states take turns, until one of them reads past the start.
  const states = [table.firstState(bits), table.firstState(bits)];
  while (bits.left >= 0) {
    check(states.length <= MOST_WEIGHTS);
    states.push(table.nextState(states.at(-2) ?? 0, bits));
  }
  return states.slice(0, -1).map(symbolOf);
}

function tableFor(given: readonly number[]): Uint16Array {
  const total = given.reduce((sum, weight) => sum + ((1 << weight) >> 1), 0);
  const width = highestBit(total) + 1;
  // The last symbol's weight is whatever fills the table.
  const missing = (1 << width) - total;
  check(total > 0 && width <= LONGEST_CODE && (missing & (missing - 1)) === 0);
  const weights = [...given, highestBit(missing) + 1];
  const table = new Uint16Array(1 << width);
  let end = 0;
  for (let weight = 1; weight <= width; weight++) {
    for (let symbol = weights.indexOf(weight); symbol >= 0; symbol = weights.indexOf(weight, symbol + 1)) {
      const start = end;
      end += 1 << (weight - 1);
      table.fill(((width + 1 - weight) << 8) | symbol, start, end);
    }
  }
  return table;
}
