// The steps that build a block from its literals and from earlier output: section 3.1.1.3.2 of RFC 8878.
import { BackwardBits, check, type ForwardBits } from "./bits.js";
import { FseTable, readFseTable, symbolOf } from "./fse.js";
import type { Window } from "./window.js";

const MODES = { predefined: 0, oneSymbol: 1, described: 2 };

const times = (count: number, value: number): number[] => Array<number>(count).fill(value);

/** One of a sequence's three numbers. Its symbol names a range, and further bits give the place in that. */
class Field {
  readonly #starts: number[] = [];
  readonly #predefined: FseTable;

  constructor(
    least: number,
    private readonly widths: readonly number[],
    private readonly maxAccuracy: number,
    predefinedCounts: readonly number[],
  ) {
    let start = least;
    for (const width of widths) {
      this.#starts.push(start);
      start += 2 ** width;
    }
    this.#predefined = new FseTable(predefinedCounts);
  }

  readTable(block: ForwardBits, mode: number, previous: FseTable | undefined): FseTable {
    if (mode === MODES.predefined) return this.#predefined;
    if (mode === MODES.described) return readFseTable(block, this.maxAccuracy, this.widths.length);
    if (mode === MODES.oneSymbol) {
      const symbol = block.read(8);
      check(symbol < this.widths.length);
      return new FseTable([...times(symbol, 0), 1]);
    }
    check(previous !== undefined);
    return previous;
  }

  readValue(state: number, bits: BackwardBits): number {
    const symbol = symbolOf(state);
    const width = this.widths[symbol] ?? 0;
    const place = width <= 16 ? bits.read(width) : bits.read(width - 16) * 0x10000 + bits.read(16);
    return (this.#starts[symbol] ?? 0) + place;
  }
}

const LITERAL_LENGTH = new Field(
  0,
  [...times(16, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16],
  9,
  [4, 3, ...times(11, 2), 1, 1, 1, ...times(9, 2), 3, 2, ...times(5, 1), ...times(4, -1)],
);
const OFFSET = new Field(1, [...Array(32).keys()], 8, [
  ...times(6, 1),
  ...times(3, 2),
  ...times(15, 1),
  ...times(5, -1),
]);
const MATCH_LENGTH = new Field(
  3,
  [...times(32, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16],
  9,
  [1, 4, 3, ...times(6, 2), ...times(37, 1), ...times(7, -1)],
);

type Tables = [literalLengths: FseTable, offsets: FseTable, matchLengths: FseTable];

/** Carries out the sequences of one frame, whose blocks may share tables and distances. */
export class Sequences {
  #tables: Tables | undefined;
  #latest = 1;
  #second = 4;
  #third = 8;

  run(block: ForwardBits, literals: Uint8Array, window: Window): void {
    const count = readCount(block);
    if (count === 0) {
      window.append(literals);
      return;
    }
    const [literalLengths, offsets, matchLengths] = this.#readTables(block);
    const bits = new BackwardBits(block.take());
    let literalState = literalLengths.firstState(bits);
    let offsetState = offsets.firstState(bits);
    let matchState = matchLengths.firstState(bits);
    let used = 0;
    for (let left = count; left > 0; left--) {
      const offset = OFFSET.readValue(offsetState, bits);
      const matchLength = MATCH_LENGTH.readValue(matchState, bits);
      const literalLength = LITERAL_LENGTH.readValue(literalState, bits);
      window.append(literals, used, literalLength);
      used += literalLength;
      window.repeat(this.#distanceFor(offset, literalLength), matchLength);
      if (left === 1) break;
      literalState = literalLengths.nextState(literalState, bits);
      matchState = matchLengths.nextState(matchState, bits);
      offsetState = offsets.nextState(offsetState, bits);
    }
    check(bits.left === 0);
    window.append(literals.subarray(used));
  }

  #readTables(block: ForwardBits): Tables {
    const modes = block.read(8);
    const readTable = (field: Field, at: number): FseTable => {
      const table = field.readTable(block, (modes >> (6 - 2 * at)) & 3, this.#tables?.[at]);
      // Each is padded to a whole byte.
      block.take(0);
      return table;
    };
    check((modes & 3) === 0);
    this.#tables = [readTable(LITERAL_LENGTH, 0), readTable(OFFSET, 1), readTable(MATCH_LENGTH, 2)];
    return this.#tables;
  }

  /** The offsets 1 to 3 name a recent distance. */
  #distanceFor(offset: number, literalLength: number): number {
    const rank = literalLength === 0 ? offset + 1 : offset;
    if (rank === 1) return this.#latest;
    let distance = this.#latest - 1;
    if (offset > 3) distance = offset - 3;
    else if (rank === 2) distance = this.#second;
    else if (rank === 3) distance = this.#third;
    if (rank > 2) this.#third = this.#second;
    this.#second = this.#latest;
    this.#latest = distance;
    return distance;
  }
}

function readCount(block: ForwardBits): number {
  const first = block.read(8);
  if (first === 255) return block.read(16) + 0x7f00;
  return first < 128 ? first : ((first - 128) << 8) + block.read(8);
}
