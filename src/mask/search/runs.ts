// Decides which runs count as matches, and which bytes each of them hides.
import {
  holdsLineBreak,
  isWholeWord,
  type Span,
  withoutStrayEnd,
  withoutStrayStart,
} from "./edges.js";
import { type Piece, type Run, widen, WINDOW } from "./form-index.js";
import { type Form, FRAGMENT, fragmentOf } from "../forms/forms.js";
import { type ScrapSearch, textColumn, WIDEN_BY } from "./neighbours.js";
import { symbolReader } from "../forms/symbols.js";
import { givesSecretAway } from "./telling.js";

/** What a value may open or end with that makes no symbol. */
const SILENT_EDGES = /^(?:\\[abfnrtv]|[\\'"`$])+|(?:\\[abfnrtv]|[\\'"`$]){1,16}$/g;

/** Records a match. Its pieces are placed in `text`, which is the bytes or their symbols. */
export type AddMatch = (span: Span, pieces: Piece[], text: Buffer) => void;

export function countsAsWritten(run: Run, bytes: Buffer): boolean {
  for (const { form } of run.pieces)
    if (
      isEnough(run, form) &&
      (!form.wholeWord || run.end - run.start >= FRAGMENT || isWholeWord(bytes, run))
    )
      return givesSecretAway(run.pieces, bytes);
  return false;
}

function countsAsSymbols(run: Run, bytes: Buffer): boolean {
  for (const { form } of run.pieces)
    if (isEnough(run, form) && isWrittenLikeValue(run, form, bytes)) return true;
  return false;
}

/** Adds the bytes behind a run of symbols and its scraps on other lines, if all that is enough to count. */
export function addSymbolRun(
  run: Run,
  bytes: Buffer,
  neighbours: ScrapSearch,
  add: AddMatch,
): void {
  const { pieces } = run;
  const { symbols } = neighbours;
  const counts = countsAsSymbols(run, bytes);
  if (!counts && (run.end - run.start < WINDOW || !isSoughtInPieces((pieces[0] as Piece).form)))
    return;
  // A piece stops short only where another one takes over.
  const first =
    pieces.length === 1 ? (pieces[0] as Piece) : widen(pieces[0] as Piece, symbols, WIDEN_BY);
  const last = pieces.length === 1 ? first : widen(pieces.at(-1) as Piece, symbols, WIDEN_BY);
  const before = neighbours.beside(first, -1);
  const after = neighbours.beside(last, 1);
  if (!counts && !before && !after) return;

  const scraps: Piece[] = [];
  if (before && breaksLine(before, run, bytes)) scraps.push(before);
  if (after && breaksLine(run, after, bytes)) scraps.push(after);
  const length = scraps.reduce((sum, { start, end }) => sum + end - start, run.end - run.start);
  // A gap gives chance more places to match, so pieces must add up to more than a fragment.
  const addsUp = scraps.length > 0 && length >= Math.min(first.form.bytes.length, FRAGMENT + 4);
  if (!counts && !addsUp) return;
  const onOtherLines = length - (run.end - run.start);
  if (!givesSecretAway(pieces, symbols, onOtherLines) && !givesSecretAway(scraps, symbols)) return;

  const span = bytesOf(run);
  if (first.offset > 0) span.start = withoutStrayStart(bytes, span);
  if (last.offset + last.end - last.start < last.form.bytes.length)
    span.end = withoutStrayEnd(bytes, span);
  add(span, pieces, symbols);
  for (const scrap of scraps) add(bytesOf(scrap), [scrap], symbols);
  // The last windows of hex may belong to a dump of words, which shares them.
  const lastHex = pieces.findLast(({ form }) => form.kind === "hex");
  for (const piece of lastHex ? [widen(lastHex, symbols, WIDEN_BY), ...scraps] : scraps) {
    const column = piece.form.kind === "hex" && textColumn(piece, bytes, bytesOf(piece).end);
    if (column) add(column, [piece], symbols);
  }
}

function bytesOf({ start, end }: Span): Span {
  return { start: symbolReader.startOf(start), end: symbolReader.endOf(end - 1) };
}

/** Looks a little way into both, since by chance either may have taken a symbol from the other line. */
function breaksLine(before: Span, after: Span, bytes: Buffer): boolean {
  return holdsLineBreak(
    bytes,
    symbolReader.endOf(before.end - 4),
    symbolReader.startOf(after.start + 3),
  );
}

/** The few symbols of a small value also occur by chance: `48 21` is not the PIN 4821. */
function isWrittenLikeValue(run: Run, form: Form, bytes: Buffer): boolean {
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

/** Whether less than a fragment is worth a look, as a narrow column or a dump may go on in the next line. */
function isSoughtInPieces({ kind, bytes }: Form): boolean {
  return kind === "text" || (kind === "hex" && bytes.length < 2 * FRAGMENT);
}

export function shortestSought(form: Form): number {
  return isSoughtInPieces(form) ? WINDOW : Math.max(WINDOW, form.minimum);
}

function isEnough(run: Run, form: Form): boolean {
  return run.end - run.start >= form.minimum;
}
