// Finds the scraps of a value that lie next to a match but are too short to be found alone.
import type { Span } from "./edges.js";
import { type Piece, widen } from "./form-index.js";
import { FRAGMENT } from "../forms/forms.js";

/** The most symbols that a line's prefix, or a dump's columns, may put between two pieces. */
const MAX_GAP = 96;
const SHORTEST_SCRAP = 4;
/** How far a piece is grown before its neighbours are sought. */
export const WIDEN_BY = 128;
/** Searches one text of symbols for scraps near the pieces found in it. */
export class ScrapSearch {
  readonly #view: DataView;
  #hasLines: boolean | undefined;

  /** `symbols` are those of `bytes`. */
  constructor(
    readonly symbols: Buffer,
    private readonly bytes: Buffer,
  ) {
    this.#view = new DataView(symbols.buffer, symbols.byteOffset, symbols.length);
  }

  /** Where the form may go on in another line, looking forwards (1) or backwards (-1) from the piece. */
  beside(piece: Piece, direction: 1 | -1): Piece | undefined {
    const { form, start, end } = piece;
    const isForwards = direction === 1;
    const offset = isForwards ? piece.offset + end - start : piece.offset - SHORTEST_SCRAP;
    if (offset < 0 || offset + SHORTEST_SCRAP > form.bytes.length) return undefined;
    this.#hasLines ??= this.bytes.includes(0x0a) || this.bytes.includes("\\n");
    if (!this.#hasLines) return undefined;
    // The shortest scrap is four symbols, which are compared as one number.
    const wanted = form.bytes.readInt32LE(offset);
    const from = isForwards ? end : start - SHORTEST_SCRAP;
    const room = Math.min(MAX_GAP, isForwards ? this.symbols.length - SHORTEST_SCRAP - from : from);
    const view = this.#view;

    let best: Piece | undefined;
    for (let gap = 1, at = from + direction; gap <= room; gap++, at += direction) {
      if (view.getInt32(at, true) !== wanted) continue;
      const scrap = { form, offset, start: at, end: at + SHORTEST_SCRAP };
      const wide = widen(scrap, this.symbols, 2 * FRAGMENT);
      // It grows only away from the piece.
      const grown = isForwards ? { ...scrap, end: wide.end } : { ...wide, end: scrap.end };
      if (!best || grown.end - grown.start > best.end - best.start) best = grown;
    }
    return best;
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
