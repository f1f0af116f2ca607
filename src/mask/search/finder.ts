import { betweenQuotes, keepingJsonValid, opensWord, type Span } from "./edges.js";
import { OPENERS, UNFINISHED_ESCAPE } from "../forms/escapes.js";
import { FormIndex, type Piece, type Run, widen, WINDOW } from "./form-index.js";
import { type Form, formsOf, FRAGMENT, type NamedPart, type Share } from "../forms/forms.js";
import { bareJsonValue } from "./json-values.js";
import { LabelledValues } from "./labelled-values.js";
import { ScrapSearch, WIDEN_BY } from "./neighbours.js";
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
  /** The stretches of forms that it is made of, placed among the bytes or the symbols in `text`. */
  pieces: Piece[];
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
  /** Whether the symbols of a literal match are always there to be found, unless an escape takes some. */
  readonly #symbolsSuffice: boolean;
  /** Whether an escape that takes a symbol or two can leave less than a window. */
  readonly #hasSmallForm: boolean;
  readonly #symbolicForms: readonly Form[];
  #screen: Screen | undefined;
  #bytesUntilScreen = SCREEN_FROM_BYTES;
  /** The forms of which a pause may show nothing. */
  readonly #heldAtPause: { literal: Form[]; symbolic: Form[] };
  readonly forms: readonly Form[];

  constructor(parts: readonly NamedPart[], only?: Share) {
    const { literal, symbolic, labelled } = formsOf(parts, only);
    this.#literal = new FormIndex(literal.filter(isLong), (form) => form.minimum);
    // UTF-16 is sought wherever the text holds a NUL.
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
    for (const found of this.#labelled.find(bytes))
      add(found, [{ form: found.form, offset: 0, start: found.start, end: found.end }], bytes);
    const runs = this.#isClear(bytes) ? 0 : this.#findSymbols(bytes, add);
    const addLiteral = (run: Run): void => {
      if (countsAsWritten(run, bytes)) add(run, run.pieces, bytes);
    };
    if (matches.length > 0 || this.#mayHideLiteral(bytes, runs))
      this.#literal.forEachRun(bytes, addLiteral);
    this.#shortLiteral.runs(bytes).forEach(addLiteral);
    return matches.sort((a, b) => a.start - b.start || b.end - a.end);
  }

  #isClear(bytes: Buffer): boolean {
    const forms = this.#symbolicForms;
    if (
      this.#bytesUntilScreen > 0 &&
      (this.#bytesUntilScreen -= bytes.length) <= 0 &&
      forms.every(isLong)
    )
      this.#screen = screenFor(forms, shortestSought);
    return this.#screen?.(bytes) === false;
  }

  /** Returns how many runs it looked at, whether they counted or not. */
  #findSymbols(bytes: Buffer, add: AddMatch): number {
    const symbols = symbolReader.read(bytes);
    const scraps = new ScrapSearch(symbols, bytes);
    const runs = this.#symbolic.forEachRun(symbols, (run) => addSymbolRun(run, bytes, scraps, add));
    const shortScraps = new ScrapSearch(symbols, bytes);
    for (const run of this.#shortSymbolic.runs(symbols)) addSymbolRun(run, bytes, shortScraps, add);
    return runs;
  }

  /** What only seems to be an escape, as where `C:\` comes before an `n`, takes symbols from a value. */
  #mayHideLiteral(bytes: Buffer, symbolRuns: number): boolean {
    if (!this.#symbolsSuffice || bytes.includes(0)) return true;
    return (
      (this.#hasSmallForm || symbolRuns > 0) && OPENERS.some((opener) => bytes.includes(opener))
    );
  }

  /** Where the bytes begin that cannot be shown until more text says whether they open a match. */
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

/** Where the text ends in the opening of a form. One digit of an encoding is not yet a character, and may show. */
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

/** The secret that explains most of how a match begins, when several have a share in it. */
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
