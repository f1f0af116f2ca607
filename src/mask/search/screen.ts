// Most output holds no secret. The screen proves that in one pass that writes nothing, which is quicker than
// writing out the symbols and searching them.
import { escape, readEscape } from "../forms/escapes.js";
import { WINDOW } from "./form-index.js";
import type { Form } from "../forms/forms.js";
import { BYTES, fillPairs, KEPT, MAX_TEXT_BYTES, OPENS } from "../forms/symbols.js";

/** Five symbols in a row are a gram. At six bits each they fit one integer. */
const GRAM = 5;
const SYMBOL_BITS = 6;
const GRAMS_IN_WINDOW = WINDOW - GRAM + 1;
/** About five tokens' worth. With more, too much text needs a close look. */
const MOST_SYMBOLS = 10_000;
const FILTER_BITS = 17;
/** Source code is full of `&&`, whose first half opens no escape. */
const AMPERSAND = 0x26;

/** Letters and digits keep apart. Other symbols may share a code, which only lets more text through. */
const codeOf = (entry: number): number => entry & (entry & 0x40 ? 0x1f : 0x3f);
const withSymbol = (gram: number, entry: number): number =>
  entry & KEPT ? (gram << SYMBOL_BITS) | codeOf(entry) : gram;
/** The multiplier is divisible by four, which drops the two bits above a gram. */
const hashOf = (gram: number): number => Math.imul(gram, 0x78dde6c4);
/** A hash chooses one byte of the filter, and one bit there. Most bytes are zero, which is quicker to test. */
const placeOf = (hash: number): number => hash >>> (32 - FILTER_BITS);
const bitOf = (hash: number): number => 1 << ((hash >>> (29 - FILTER_BITS)) & 7);

/** Two bytes' codes, above a low byte that says how many bits they have. */
function pairOf(first: number, second: number): number {
  const high = first & KEPT ? SYMBOL_BITS : 0;
  const low = second & KEPT ? SYMBOL_BITS : 0;
  return (((codeOf(first) << low) | codeOf(second)) << 8) | (high + low);
}

/** False only if the symbols of the text hold no stretch of a form that counts. */
export type Screen = (text: Buffer) => boolean;

let search: ((text: Buffer, hashes: readonly number[], isAscii: boolean) => boolean) | undefined;

/** Undefined if a form is too short to screen for, or there are too many. `shortest` is as for `FormIndex`. */
export function screenFor(
  forms: readonly Form[],
  shortest: (form: Form) => number,
): Screen | undefined {
  if (forms.some(({ bytes }) => bytes.length < WINDOW)) return undefined;
  if (forms.reduce((sum, { bytes }) => sum + bytes.length, 0) > MOST_SYMBOLS) return undefined;
  const hashes: number[] = [];
  for (const form of forms) {
    // Every stretch that counts holds one of these windows.
    const step = shortest(form) - WINDOW + 1;
    for (let start = 0; start + WINDOW <= form.bytes.length; start += step) {
      let gram = 0;
      for (let count = 1; count <= WINDOW; count++) {
        gram = (gram << SYMBOL_BITS) | codeOf(form.bytes[start + count - 1] as number);
        if (count >= GRAM) hashes.push(hashOf(gram));
      }
    }
  }
  const isAscii = forms.every(({ bytes }) => bytes.every((symbol) => symbol < 0x80));
  return (text) => {
    search ??= createSearch();
    return search(text, hashes, isAscii);
  };
}

/** One closure over fixed buffers serves all screens, because V8 then compiles their addresses into the loops. */
function createSearch(): NonNullable<typeof search> {
  const copy = Buffer.allocUnsafeSlow(MAX_TEXT_BYTES);
  const input = new DataView(copy.buffer);
  const pairs = new Int32Array(1 << 16);
  const filter = new Uint8Array(1 << FILTER_BITS);
  let hashesInFilter: readonly number[] | undefined;
  /** The gram that ends where the search has got to. */
  let lastGram = 0;
  fillPairs(pairs, pairOf);

  const isKnown = (gram: number): boolean =>
    ((filter[placeOf(hashOf(gram))] as number) & bitOf(hashOf(gram))) !== 0;

  /** Tests one gram in every four bytes, and so in every window. Stops before an escape or a known gram. */
  function skipPairs(from: number, length: number): number {
    const last = (length - 8) | 0;
    let gram = lastGram | 0;
    let at = from | 0;
    for (; at <= last; at = (at + 8) | 0) {
      const low = input.getInt32(at, true);
      const high = input.getInt32((at + 4) | 0, true);
      const a = pairs[low & 0xffff] as number;
      const b = pairs[low >>> 16] as number;
      const c = pairs[high & 0xffff] as number;
      const d = pairs[high >>> 16] as number;
      if ((a | b | c | d) < 0) break;
      // A shift uses only the low five bits of its count.
      const first = (gram << ((a + b) | 0)) | ((a >> 8) << b) | (b >> 8);
      const second = (first << ((c + d) | 0)) | ((c >> 8) << d) | (d >> 8);
      const bits =
        (filter[placeOf(hashOf(first))] as number) | (filter[placeOf(hashOf(second))] as number);
      if (bits !== 0 && (isKnown(first) || isKnown(second))) break;
      gram = second;
    }
    lastGram = gram;
    return at;
  }

  /** Stops before eight bytes that need a close look. */
  function skipUnknown(from: number, length: number): number {
    let at = skipPairs(from, length);
    // A short escape that was split over two pairs stops the fast loop. One byte later it is one
    // pair, so step over a byte and try again, for as long as that gets any further.
    let retriedAt = -1;
    while (at !== retriedAt && at < length) {
      const entry = BYTES[copy[at] as number] as number;
      const gram = withSymbol(lastGram, entry);
      const isDoubled = copy[at] === AMPERSAND && copy[at + 1] === AMPERSAND;
      if ((entry >= OPENS && !isDoubled) || isKnown(gram)) break;
      lastGram = gram;
      retriedAt = at + 1;
      at = skipPairs(retriedAt, length);
    }
    return at;
  }

  /**
   * Tests each gram of the next eight bytes, and goes on while the grams are known. Returns where it
   * stopped, or -1 if a whole window was known.
   */
  function lookClosely(text: Buffer, from: number, isAscii: boolean): number {
    let gram = lastGram | 0;
    let known = 0;
    let at = from | 0;
    let until = at + 8;
    while (at < text.length && (at < until || known > 0)) {
      let entry = BYTES[copy[at++] as number] as number;
      if (entry >= OPENS) {
        readEscape(text, at - 1);
        // A character outside ASCII is several symbols, which matters only if a form has such ones.
        if (escape.isCodePoint && escape.code > 0x7f && !isAscii) return -1;
        entry = BYTES[Math.min(escape.code, 0xff)] as number;
        at = escape.end;
        until = at;
      }
      if ((entry & KEPT) === 0) continue;
      gram = withSymbol(gram, entry);
      known = isKnown(gram) ? known + 1 : 0;
      if (known === GRAMS_IN_WINDOW) return -1;
    }
    lastGram = gram;
    return at;
  }

  return (text, hashes, isAscii) => {
    if (hashes !== hashesInFilter) {
      filter.fill(0);
      hashesInFilter = hashes;
      for (const hash of hashes)
        filter[placeOf(hash)] = (filter[placeOf(hash)] as number) | bitOf(hash);
    }
    const length = text.copy(copy);
    lastGram = 0;
    let at = 0;
    while (at >= 0 && at < length) at = lookClosely(text, skipUnknown(at, length), isAscii);
    return at === -1 || length < text.length;
  };
}
