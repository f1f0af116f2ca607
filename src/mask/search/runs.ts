// Decides which runs count as matches, and which bytes each of them hides.
import {
  holdsLineBreak,
  isWholeWord,
  type Span,
  withoutStrayEnd,
  withoutStrayStart,
} from "./edges.js";
import { type Piece, type PieceRun, widen, WINDOW } from "./form-index.js";
import { type Form, FRAGMENT, fragmentOf } from "../forms/forms.js";
import { type ScrapSearch, textColumn, WIDEN_BY } from "./scraps.js";
import { symbolReader } from "../forms/symbols.js";
import { givesSecretAway } from "./gives-away.js";

/** Quotes and escapes at the start or end of a value, which give no symbols. */
const SILENT_EDGES = /^(?:\\[abfnrtv]|[\\'"`$])+|(?:\\[abfnrtv]|[\\'"`$]){1,16}$/g;

/** Records a match. Its pieces are placed in `text`, which is the bytes or their symbols. */
export type AddMatch = (span: Span, pieces: Piece[], text: Buffer) => void;

/** For a run that was found in the raw bytes. */
export function countsAsWritten(run: PieceRun, bytes: Buffer): boolean {
  const length = run.end - run.start;
  const fits = ({ form }: Piece): boolean =>
    length >= form.minimum && (!form.wholeWord || length >= FRAGMENT || isWholeWord(bytes, run));
  return run.pieces.some(fits) && givesSecretAway(run.pieces, bytes);
}

function countsAsSymbols(run: PieceRun, bytes: Buffer): boolean {
  for (const { form } of run.pieces)
    if (run.end - run.start >= form.minimum && isWrittenLikeValue(run, form, bytes)) return true;
  return false;
}

/** Adds a match for a run of symbols and for its scraps on other lines, if together they count. */
export function addSymbolRun(
  run: PieceRun,
  bytes: Buffer,
  scrapSearch: ScrapSearch,
  add: AddMatch,
): void {
  const { pieces } = run;
  const { symbols } = scrapSearch;
  const countsAlone = countsAsSymbols(run, bytes);
  let first = pieces[0] as Piece;
  let last = pieces.at(-1) as Piece;
  const mayGoOn = run.end - run.start >= WINDOW && isSoughtInPieces(first.form);
  if (!countsAlone && !mayGoOn) return;
  // Where forms share a window, one piece ends early and another takes over. A lone piece is whole.
  if (pieces.length > 1) {
    first = widen(first, symbols, WIDEN_BY);
    last = widen(last, symbols, WIDEN_BY);
  }
  const before = scrapSearch.beside(first, -1);
  const after = scrapSearch.beside(last, 1);
  if (!countsAlone && !before && !after) return;

  const scraps: Piece[] = [];
  if (before && breaksLine(before, run, bytes)) scraps.push(before);
  if (after && breaksLine(run, after, bytes)) scraps.push(after);
  const onOtherLines = scraps.reduce((sum, { start, end }) => sum + end - start, 0);
  // Pieces with a gap between them match by chance more easily, so they need more than a fragment.
  const needed = Math.min(first.form.bytes.length, FRAGMENT + 4);
  const addsUp = scraps.length > 0 && run.end - run.start + onOtherLines >= needed;
  if (!countsAlone && !addsUp) return;
  if (!givesSecretAway(pieces, symbols, onOtherLines) && !givesSecretAway(scraps, symbols)) return;

  const span = bytesOf(run);
  if (first.offset > 0) span.start = withoutStrayStart(bytes, span);
  if (last.offset + last.end - last.start < last.form.bytes.length)
    span.end = withoutStrayEnd(bytes, span);
  add(span, pieces, symbols);
  for (const scrap of scraps) add(bytesOf(scrap), [scrap], symbols);
  // The hex piece need not be the last: a dump of two-byte words can own the windows at its end.
  const lastHex = pieces.findLast(({ form }) => form.kind === "hex");
  for (const piece of lastHex ? [widen(lastHex, symbols, WIDEN_BY), ...scraps] : scraps) {
    const column = piece.form.kind === "hex" && textColumn(piece, bytes, bytesOf(piece).end);
    if (column) add(column, [piece], symbols);
  }
}

function bytesOf({ start, end }: Span): Span {
  return { start: symbolReader.startOf(start), end: symbolReader.endOf(end - 1) };
}

/** Whether a line break lies between two spans, or just inside one: by chance a span can reach over it. */
function breaksLine(before: Span, after: Span, bytes: Buffer): boolean {
  return holdsLineBreak(
    bytes,
    symbolReader.endOf(before.end - 4),
    symbolReader.startOf(after.start + 3),
  );
}

/** The few symbols of a small value also occur by chance: `48 21` is not the PIN 4821. */
function isWrittenLikeValue(run: PieceRun, form: Form, bytes: Buffer): boolean {
  if (run.end - run.start >= FRAGMENT) return true;
  const span = bytesOf(run);
  if (form.wholeWord && !isWholeWord(bytes, span)) return false;
  if (form.kind !== "text") return true;
  const written = bytes.toString("latin1", span.start, span.end);
  const value = form.part.text.replace(SILENT_EDGES, "");
  const size = Buffer.byteLength(value.replace(/\s+/g, " "));
  if (written.length < Math.min(size, fragmentOf(form.part))) return false;
  const unwrapped = form.wholeWord ? written : written.replace(/\r?\n\s*/g, "");
  return /\s/.test(value) || !/[ \t\r\n]/.test(unwrapped) || /^\S(?: {3}\S){3,}$/.test(written);
}

/** Whether a run that is too short to count may go on in the next line, as in a narrow column or a dump. */
function isSoughtInPieces({ kind, bytes }: Form): boolean {
  return kind === "text" || (kind === "hex" && bytes.length < 2 * FRAGMENT);
}

export function shortestSought(form: Form): number {
  return isSoughtInPieces(form) ? WINDOW : Math.max(WINDOW, form.minimum);
}
