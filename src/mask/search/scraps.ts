// Finds the scraps of a value that lie next to a match but are too short to be found alone.
import type { Span } from "./edges.js";
import { type Piece, widen } from "./form-index.js";
import { FRAGMENT } from "../forms/forms.js";

/** The most symbols that a line's prefix, or a dump's columns, may put between two pieces. */
const MAX_GAP = 96;
const SHORTEST_SCRAP = 4;
/** How far a piece is grown before its neighbours are sought. */
export const WIDEN_BY = 128;
const LOOK_BACK = MAX_GAP + 3 * WIDEN_BY;

/**
 * For the hash of each four symbols, the last position that had them. It rules out most scraps with no
 * search, which saves a third of the time on output that is full of near-matches.
 */
const lastSeen = new Int32Array(1 << 11);
const slotOf = (symbols: number): number => Math.imul(symbols, 0x9e3779b1 | 0) >>> 21;

/** Four bytes as one number. Buffer's own `readInt32LE` checks its argument, which costs more than the rest of a search. */
function fourAt(bytes: Buffer, at: number): number {
  const low = (bytes[at] as number) | ((bytes[at + 1] as number) << 8);
  return low | ((bytes[at + 2] as number) << 16) | ((bytes[at + 3] as number) << 24);
}

/** Searches one text of symbols, from its start to its end, for scraps near the pieces found in it. */
export class ScrapSearch {
  #view: DataView | undefined;
  #hasLines: boolean | undefined;
  /** The symbols before this place have been noted in `lastSeen`. */
  #noted = 0;

  /** `symbols` are those of `bytes`. */
  constructor(
    readonly symbols: Buffer,
    private readonly bytes: Buffer,
  ) {}

  /** Where the form may go on in another line, looking forwards (1) or backwards (-1) from the piece. */
  beside(piece: Piece, direction: 1 | -1): Piece | undefined {
    const { form, start, end } = piece;
    const offset = direction === 1 ? piece.offset + end - start : piece.offset - SHORTEST_SCRAP;
    if (offset < 0 || offset + SHORTEST_SCRAP > form.bytes.length) return undefined;
    this.#hasLines ??= this.bytes.includes(0x0a) || this.bytes.includes("\\n");
    if (!this.#hasLines) return undefined;
    const wanted = fourAt(form.bytes, offset);
    const from = direction === 1 ? end : start - SHORTEST_SCRAP;
    const room = Math.min(
      MAX_GAP,
      direction === 1 ? this.symbols.length - SHORTEST_SCRAP - from : from,
    );
    this.#view ??= this.#open();
    const view = this.#view;
    this.#note(view, from);
    if ((lastSeen[slotOf(wanted)] as number) < (direction === 1 ? from : from - room))
      return undefined;

    let best: Piece | undefined;
    for (let gap = 1, at = from + direction; gap <= room; gap++, at += direction) {
      if (view.getInt32(at, true) !== wanted) continue;
      const wide = widen(
        { form, offset, start: at, end: at + SHORTEST_SCRAP },
        this.symbols,
        2 * FRAGMENT,
      );
      const grown =
        direction === 1
          ? { form, offset, start: at, end: wide.end }
          : { form, offset: wide.offset, start: wide.start, end: at + SHORTEST_SCRAP };
      if (!best || grown.end - grown.start > best.end - best.start) best = grown;
    }
    return best;
  }

  #open(): DataView {
    lastSeen.fill(-1);
    return new DataView(this.symbols.buffer, this.symbols.byteOffset, this.symbols.length);
  }

  /** Brings `lastSeen` up to date for all that this search or a later one can reach around `place`. */
  #note(view: DataView, place: number): void {
    const end = (Math.min(place + MAX_GAP, this.symbols.length - SHORTEST_SCRAP) + 1) | 0;
    for (let at = Math.max(this.#noted, place - LOOK_BACK) | 0; at < end; at = (at + 1) | 0)
      lastSeen[slotOf(view.getInt32(at, true))] = at;
    this.#noted = Math.max(this.#noted, end);
  }
}

/** A hex dump repeats each line's bytes as text, in a column on the right. Finds the piece there. */
export function textColumn(
  { form, offset, start, end }: Piece,
  bytes: Buffer,
  after: number,
): Span | undefined {
  const [line = ""] = bytes.toString("latin1", after, after + 160).split("\n", 1);
  const hex = form.bytes.toString("latin1", offset + (offset % 2), offset + end - start);
  const text = Buffer.from(hex.slice(0, 128), "hex")
    .toString("latin1")
    .replace(/[^ -~]/g, ".");
  const at = text.length > 1 ? line.lastIndexOf(text) : -1;
  return at === -1 ? undefined : { start: after + at, end: after + at + text.length };
}
