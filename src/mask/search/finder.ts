// The matcher: finds secrets in a text, however they were encoded, escaped or wrapped.
//
// 1. Each secret is split into parts (detect/parts.ts), and each part gives its forms: the bytes that
//    it has as plain text, in base64, in hex and so on (forms/forms.ts).
// 2. Every 8 bytes in a row of every form, a window, go into an index (form-index.ts). A form under 8
//    bytes is sought whole (short-forms.ts).
// 3. The text is reduced to its symbols: escapes are decoded, and spacing, quotes, colour and letter
//    case are dropped (forms/symbols.ts). A quick screen skips this for most large text (screen.ts).
// 4. The index finds runs: stretches of symbols in which every window belongs to a form. A run is
//    made of pieces, each of which follows one form.
// 5. A run is joined with scraps of the same form on neighbouring lines (scraps.ts). It is a match if
//    it is long enough (runs.ts), and is more than plain words or a public prefix (gives-away.ts).
// 6. Where symbols could miss a value, the raw bytes are searched in the same way for literal forms.
// 7. A value that could turn up by chance has no windows. It matches only after a label
//    (labelled-values.ts).
// 8. The edges of each match are moved so that JSON stays valid (edges.ts, json-values.ts).
import { betweenQuotes, keepingJsonValid, opensWord, type Span } from "./edges.js";
import { OPENERS, UNFINISHED_ESCAPE } from "../forms/escapes.js";
import { FormIndex, type Piece, type PieceRun, widen, WINDOW } from "./form-index.js";
import { type Form, formsOf, FRAGMENT, type NamedPart, type FormSet } from "../forms/forms.js";
import { bareJsonValue } from "./json-values.js";
import { LabelledValues } from "./labelled-values.js";
import { ScrapSearch, WIDEN_BY } from "./scraps.js";
import { type AddMatch, addSymbolRun, countsAsWritten, shortestSought } from "./runs.js";
import { type Screen, screenFor } from "./screen.js";
import { ShortForms } from "./short-forms.js";
import { isAllSymbols, symbolReader } from "../forms/symbols.js";

/** Whether a byte is part of a match depends on no byte further away than this. */
export const REACH = 2048;
/** Building a screen pays off only on this much text. */
const SCREEN_FROM_BYTES = 32 * 1024;

const isLong = (form: Form): boolean => form.bytes.length >= WINDOW;

/** Bytes of the text that show a secret. */
export interface Match extends Span {
  pieces: Piece[];
  /** What the pieces' positions refer to: the bytes that were searched, or their symbols. */
  text: Buffer;
  /** What has to stand around the marker to keep JSON valid: empty unless it replaces a bare value. */
  quote: string;
}

/** Finds the parts of secrets in a text, in all their forms. No call affects the result of another. */
export class Finder {
  readonly #literal: FormIndex;
  readonly #shortLiteral: ShortForms;
  readonly #symbolic: FormIndex;
  readonly #shortSymbolic: ShortForms;
  readonly #labelled: LabelledValues;
  /** Whether the search of symbols finds all that a search of the bytes would, in text with no escape. */
  readonly #symbolsSuffice: boolean;
  /** Whether some form is so small that a false escape in it leaves no whole window. */
  readonly #hasSmallForm: boolean;
  readonly #symbolicForms: readonly Form[];
  #screen: Screen | undefined;
  #bytesUntilScreen = SCREEN_FROM_BYTES;
  /** Short forms. A pause holds back even their first byte. */
  readonly #heldAtPause: { literal: Form[]; symbolic: Form[] };
  readonly forms: readonly Form[];

  constructor(parts: readonly NamedPart[], only?: FormSet) {
    const { literal, symbolic, labelled } = formsOf(parts, only);
    this.#literal = new FormIndex(literal.filter(isLong), (form) => form.minimum);
    // UTF-16 forms need not count here, since text with a NUL always has its bytes searched.
    const narrow = literal.filter((form) => isLong(form) && !form.bytes.includes(0));
    this.#symbolsSuffice = narrow.every(
      ({ bytes, kind }) => isAllSymbols(bytes) && (kind !== "line" || bytes.length >= FRAGMENT),
    );
    this.#hasSmallForm = narrow.some(({ minimum }) => minimum < FRAGMENT);
    this.#symbolicForms = symbolic;
    this.#symbolic = new FormIndex(symbolic.filter(isLong), shortestSought);
    this.#shortLiteral = new ShortForms(literal.filter((form) => !isLong(form)));
    this.#shortSymbolic = new ShortForms(symbolic.filter((form) => !isLong(form)));
    this.#labelled = new LabelledValues(labelled);
    this.#heldAtPause = {
      literal: literal.filter((form) => form.wholeWord || !isLong(form)),
      symbolic: symbolic.filter((form) => form.wholeWord),
    };
    this.forms = [...literal, ...symbolic];
  }

  /** In order of their start. They may overlap, and their `text` is good until the next call. */
  find(bytes: Buffer): Match[] {
    const matches: Match[] = [];
    const add: AddMatch = (whole, pieces, text) => {
      const crossesStrings =
        bytes.subarray(whole.start, whole.end).includes('"') &&
        !pieces.some(({ form }) => form.part.text.includes('"'));
      for (const span of crossesStrings ? betweenQuotes(bytes, whole) : [whole]) {
        const bare = bareJsonValue(bytes, span);
        const { start, end } = bare ?? keepingJsonValid(bytes, span);
        matches.push({ start, end, pieces, text, quote: bare?.quote ?? "" });
      }
    };
    const addLiteral = (run: PieceRun): void => {
      if (countsAsWritten(run, bytes)) add(run, run.pieces, bytes);
    };
    for (const piece of this.#labelled.find(bytes)) add(piece, [piece], bytes);
    const symbolRuns = this.#passesScreen(bytes) ? 0 : this.#findSymbols(bytes, add);
    if (matches.length > 0 || this.#mayHideLiteral(bytes, symbolRuns))
      this.#literal.forEachRun(bytes, addLiteral);
    this.#shortLiteral.runs(bytes).forEach(addLiteral);
    return matches.sort((a, b) => a.start - b.start || b.end - a.end);
  }

  /** True only if the symbols of the text surely hold no match. */
  #passesScreen(bytes: Buffer): boolean {
    if (this.#bytesUntilScreen > 0) {
      this.#bytesUntilScreen -= bytes.length;
      if (this.#bytesUntilScreen <= 0)
        this.#screen = screenFor(this.#symbolicForms, shortestSought);
    }
    return this.#screen?.(bytes) === false;
  }

  /** Returns how many runs it looked at, whether they counted or not. */
  #findSymbols(bytes: Buffer, add: AddMatch): number {
    const symbols = symbolReader.read(bytes);
    const scraps = new ScrapSearch(symbols, bytes);
    const addRun = (run: PieceRun): void => addSymbolRun(run, bytes, scraps, add);
    const runs = this.#symbolic.forEachRun(symbols, addRun);
    this.#shortSymbolic.runs(symbols).forEach(addRun);
    return runs;
  }

  /**
   * Whether the search of symbols may have missed a value. A false escape can swallow some of it:
   * after `C:\`, a value's first letter `n` is read as a line break.
   */
  #mayHideLiteral(bytes: Buffer, symbolRuns: number): boolean {
    if (!this.#symbolsSuffice || bytes.includes(0)) return true;
    if (!this.#hasSmallForm && symbolRuns === 0) return false;
    return OPENERS.some((opener) => bytes.includes(opener));
  }

  /** Where the ending begins that could be the start of a match, and so must wait for more text. */
  undecidedFrom(bytes: Buffer): number {
    let from = this.#literal.openRun(bytes) ?? bytes.length;
    for (const start of openings(this.#heldAtPause.literal, bytes))
      if (opensWord(bytes, start)) from = Math.min(from, start);
    const [unfinished = ""] = UNFINISHED_ESCAPE.exec(bytes.subarray(-64).toString("latin1")) ?? [];
    for (const end of new Set([bytes.length, bytes.length - unfinished.length])) {
      const symbols = symbolReader.read(bytes.subarray(0, end));
      const open = this.#symbolic.openRun(symbols);
      if (open !== undefined) from = Math.min(from, symbolReader.startOf(open));
      for (const symbol of openings(this.#heldAtPause.symbolic, symbols)) {
        const start = symbolReader.startOf(symbol);
        const isUnbroken = !/[ \t\r\n]/.test(bytes.toString("latin1", start));
        if (isUnbroken && opensWord(bytes, start)) from = Math.min(from, start);
      }
    }
    return from;
  }
}

/**
 * Each position from which the rest of the text is the start of a form. One digit of an encoding does
 * not count, since it is less than a character of the value.
 */
function openings(forms: readonly Form[], text: Buffer): number[] {
  const starts: number[] = [];
  for (const { kind, bytes } of forms) {
    const least = kind === "text" || kind === "line" ? 1 : 2;
    for (let length = Math.min(bytes.length, text.length); length >= least; length--) {
      const start = text.length - length;
      if (text[start] === bytes[0] && text.compare(bytes, 0, length, start) === 0)
        starts.push(start);
    }
  }
  return starts;
}

/** The name for a match's marker. Of several secrets, it takes the one with the longest piece near the start. */
export function nameOf({ pieces, text }: Match): string {
  if (pieces.length === 1) return (pieces[0] as Piece).form.part.name;
  let name = "";
  let longest = 0;
  for (const piece of pieces) {
    if (piece.start > (pieces[0]?.start ?? 0) + WIDEN_BY) break;
    const { start, end } = widen(piece, text, WIDEN_BY);
    const length = Math.min(end - start, WIDEN_BY);
    if (length > longest) {
      name = piece.form.part.name;
      longest = length;
    }
  }
  return name;
}
