// A hash set of every window of every form, behind a Bloom filter that clears most text.
// The `| 0` in the hot loops tells V8 that a number stays a 32-bit integer.
import type { Form } from "../forms/forms.js";

/** Every stretch of this many bytes of every form is indexed. */
export const WINDOW = 8;
/** Text is sampled five bytes at a time, every four, and so once in each window. */
const SAMPLE = 5;
const STRIDE = 4;

/** A stretch of text that equals a stretch of one form, which begins at `offset` in that form. */
export interface Piece {
  form: Form;
  offset: number;
  start: number;
  end: number;
}

/** A stretch of text in which every window belongs to some form. */
export interface PieceRun {
  start: number;
  end: number;
  pieces: Piece[];
}

/** A DataView's own `byteLength` is too slow to ask for at each window. */
interface TextView {
  view: DataView;
  length: number;
}

const viewOf = (bytes: Buffer): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const mix = (low: number, high: number): number =>
  Math.imul((low + Math.imul(high, 0x2c1b3c6d)) | 0, 0x9e3779b1 | 0);
const bitsFor = (count: number): number => 32 - Math.clz32(count);

/** The Bloom filter's size, as a power of two: most of its bytes stay zero, and it fits a processor's cache. */
const FILTER_BITS = { least: 17, most: 20 };

/** A sample's first four bytes choose its byte of the filter, and all five choose two bits there. */
const placeFor = (word: number, shift: number): number =>
  (Math.imul(word, 0x9e3779b1 | 0) >>> shift) | 0;

function bitsOf(word: number, next: number): number {
  const hash = mix(next & 0xff, word);
  return (1 << (hash >>> 29)) | (1 << ((hash >>> 26) & 7));
}

/** Skips to the first four samples of which one may be known. It tests four at once, as it reads all output. */
function skipUnknown(
  words: Int32Array,
  from: number,
  filter: Uint8Array,
  filterShift: number,
): number {
  const shift = filterShift & 31;
  const end = (words.length - 4) | 0;
  let at = from | 0;
  for (; at < end; at = (at + 4) | 0) {
    const known =
      (filter[placeFor(words[at] as number, shift)] as number) |
      (filter[placeFor(words[(at + 1) | 0] as number, shift)] as number) |
      (filter[placeFor(words[(at + 2) | 0] as number, shift)] as number) |
      (filter[placeFor(words[(at + 3) | 0] as number, shift)] as number);
    if (known !== 0) break;
  }
  return at;
}

/** The next word at which the filter knows the sample, or else the last, which is too short to test. */
function nextSample(words: Int32Array, from: number, filter: Uint8Array, shift: number): number {
  const last = words.length - 1;
  for (let at = from; at < last; at = skipUnknown(words, at, filter, shift)) {
    for (let left = 4; left > 0 && at < last; left--, at++) {
      const word = words[at] as number;
      const bits = bitsOf(word, words[at + 1] as number);
      if (((filter[placeFor(word, shift)] as number) & bits) === bits) return at;
    }
  }
  return last;
}

/** The slot that holds the window at `at` in `text`, or else the free one where it would go. */
function slotOf(
  text: DataView,
  at: number,
  slots: Int32Array,
  shift: number,
  pool: DataView,
): number {
  const low = text.getInt32(at, true);
  const high = text.getInt32((at + 4) | 0, true);
  const lastSlot = -1 >>> (shift & 31);
  let slot = (mix(low, high ^ (high >>> 15)) >>> (shift & 31)) | 0;
  for (;;) {
    const place = ((slots[slot] as number) - 1) | 0;
    if (place === -1) return slot;
    if (pool.getInt32(place, true) === low && pool.getInt32((place + 4) | 0, true) === high)
      return slot;
    slot = (slot + 1) & lastSlot;
  }
}

/** Finds stretches of many forms at once, in time that depends on the text alone. */
export class FormIndex {
  /** A window that several forms have is owned by the first, so they are sorted by how easily they match. */
  readonly #forms: Form[];
  /** The forms end to end, and where each begins and the last ends. */
  readonly #pool: DataView;
  readonly #starts: number[] = [];
  /** An open-addressed set of windows, each held as its place in the pool plus one. */
  readonly #slots: Int32Array;
  readonly #slotShift: number;
  /** For each place in the pool, 1 if its form owns the window there, and 0 if it is a repeat. */
  readonly #isOwned: Uint8Array;
  readonly #filter: Uint8Array;
  readonly #filterShift: number;

  /** Finds each run that is as long as `shortest` says for its form, and some shorter ones. */
  constructor(forms: readonly Form[], shortest: (form: Form) => number) {
    this.#forms = forms.toSorted(
      (a, b) => a.minimum - b.minimum || a.bytes.length - b.bytes.length,
    );
    const pool = Buffer.concat(this.#forms.map((form) => form.bytes));
    this.#pool = viewOf(pool);
    this.#slotShift = 32 - Math.max(forms.length > 4 ? 14 : 12, bitsFor(pool.length * 1.3));
    this.#slots = new Int32Array(2 ** (32 - this.#slotShift)).fill(0);
    this.#isOwned = new Uint8Array(pool.length);
    this.#filterShift =
      32 - Math.min(FILTER_BITS.most, Math.max(FILTER_BITS.least, bitsFor(pool.length * 64)));
    // Filled, because a fresh page that is read and then written faults twice.
    this.#filter = new Uint8Array(2 ** (32 - this.#filterShift)).fill(0);
    let start = 0;
    for (const form of this.#forms) {
      const end = start + form.bytes.length;
      this.#starts.push(start);
      this.#addWindows(start, end);
      // A long run is sampled several times, so it is enough that the filter knows one sample in so many.
      this.#addSamples(start, end, STRIDE * Math.max(1, Math.floor(shortest(form) / STRIDE) - 1));
      start = end;
    }
    this.#starts.push(start);
  }

  /** The text must begin on a four-byte boundary, as every whole buffer does. Returns how many runs there were. */
  forEachRun(bytes: Buffer, visit: (run: PieceRun) => void): number {
    const text = { view: viewOf(bytes), length: bytes.length };
    const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
    let count = 0;
    let unchecked = 0;
    for (let word = 0; word < words.length; word = Math.max(word + 1, (unchecked + 3) >> 2)) {
      word = nextSample(words, word, this.#filter, this.#filterShift);
      const run = this.#runOver(text, word * STRIDE, unchecked);
      if (!run) continue;
      visit(run);
      count++;
      unchecked = run.end - WINDOW + 2;
    }
    return count;
  }

  /** Where the run that reaches the end of the text begins, if there is one. */
  openRun(bytes: Buffer): number | undefined {
    const text = { view: viewOf(bytes), length: bytes.length };
    let start = text.length - WINDOW + 1;
    while (start > 0 && this.#placeOf(text, start - 1) !== -1) start--;
    return start <= text.length - WINDOW ? start : undefined;
  }

  #addWindows(start: number, end: number): void {
    const pool = this.#pool;
    const slots = this.#slots;
    for (let at = start; at + WINDOW <= end; at++) {
      const slot = slotOf(pool, at, slots, this.#slotShift, pool);
      if (slots[slot] !== 0) continue;
      slots[slot] = at + 1;
      this.#isOwned[at] = 1;
    }
  }

  /** Adds four samples in a row, one for each alignment of the text, once in each `period`. */
  #addSamples(start: number, end: number, period: number): void {
    const filter = this.#filter;
    for (let first = start; first < end; first += period) {
      for (let at = first; at < first + STRIDE && at + SAMPLE <= end; at++) {
        const word = this.#pool.getInt32(at, true);
        const place = placeFor(word, this.#filterShift);
        filter[place] = (filter[place] ?? 0) | bitsOf(word, this.#pool.getUint8(at + 4));
      }
    }
  }

  /** The place in the pool of the text's window at `at`, or -1. */
  #placeOf({ view, length }: TextView, at: number): number {
    if (at + WINDOW > length) return -1;
    const slots = this.#slots;
    return (slots[slotOf(view, at, slots, this.#slotShift, this.#pool)] as number) - 1;
  }

  /** The run, if any, that holds the sample at `sample` and no window before `unchecked`. */
  #runOver(text: TextView, sample: number, unchecked: number): PieceRun | undefined {
    const earliest = Math.max(unchecked, sample + SAMPLE - WINDOW);
    let start = earliest;
    while (start <= sample && this.#placeOf(text, start) === -1) start++;
    if (start > sample) return undefined;
    // The filter knows only some samples, so the run may have begun before this one.
    if (start === earliest) {
      while (start > unchecked && this.#placeOf(text, start - 1) !== -1) start--;
    }

    const pieces: Piece[] = [];
    let end = start + WINDOW - 1;
    for (;;) {
      const nextWindow = end - WINDOW + 1;
      const place = this.#placeOf(text, nextWindow);
      if (place === -1) return { start, end, pieces };
      const piece = this.#pieceAt(text, nextWindow, place);
      pieces.push(piece);
      end = piece.end;
    }
  }

  /** The piece goes on while the text follows one form and no other form owns a window of it. */
  #pieceAt(text: TextView, start: number, place: number): Piece {
    const index = this.#formAt(place);
    const pool = this.#pool;
    const isOwned = this.#isOwned;
    const form = this.#forms[index] as Form;
    const formStart = this.#starts[index] as number;
    const formEnd = this.#starts[index + 1] as number;
    const shift = place - start;
    const last = Math.min(text.length, formEnd - shift);
    let end = start + WINDOW;
    for (; end < last && pool.getUint8(end + shift) === text.view.getUint8(end); end++) {
      const window = end - WINDOW + 1;
      if (isOwned[window + shift] === 0 && this.#placeOf(text, window) < formStart) break;
    }
    return { form, offset: place - formStart, start, end };
  }

  #formAt(place: number): number {
    let low = 0;
    let high = this.#starts.length;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.#starts[middle] ?? 0) <= place) low = middle;
      else high = middle;
    }
    return low;
  }
}

/** The piece grown by up to `reach` bytes each way, over windows that it shares with other forms. */
export function widen({ form, offset, start, end }: Piece, text: Buffer, reach: number): Piece {
  const shift = offset - start;
  const first = Math.max(0, start - reach, start - offset);
  const last = Math.min(text.length, end + reach, form.bytes.length - shift);
  while (start > first && text[start - 1] === form.bytes[start - 1 + shift]) start--;
  while (end < last && text[end] === form.bytes[end + shift]) end++;
  return { form, offset: start + shift, start, end };
}
