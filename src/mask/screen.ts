// Most output holds no secret. The screen proves that in one pass that writes nothing, which is quicker than
// writing out the symbols and searching them.
import { escape, readEscape } from "./escapes.js";
import { WINDOW } from "./form-index.js";
import type { Form } from "./forms.js";
import { BYTES, fillPairs, KEPT, MAX_TEXT_BYTES, OPENS } from "./symbols.js";

/** Five symbols in a row are a gram. At six bits each they fit one integer. */
const GRAM = 5;
const SYMBOL_BITS = 6;
const GRAMS_IN_WINDOW = WINDOW - GRAM + 1;
/** About five tokens' worth. With more, too much text needs a close look. */
const MOST_SYMBOLS = 10_000;
const FILTER_BITS = 17;
const SPACE = 0x20;

/** Letters and digits keep apart. Other symbols may share a code, which only lets more text through. */
const codeOf = (entry: number): number => entry & (entry & 0x40 ? 0x1f : 0x3f);
/** The multiplier is divisible by four, which drops the two bits above a gram. */
const placeOf = (gram: number): number => Math.imul(gram, 0x78dde6c4) >>> (32 - FILTER_BITS);

/** Two bytes' codes, above a low byte that says how many bits they have. */
function pairOf(first: number, second: number): number {
  const high = first & KEPT ? SYMBOL_BITS : 0;
  const low = second & KEPT ? SYMBOL_BITS : 0;
  return (((codeOf(first) << low) | codeOf(second)) << 8) | (high + low);
}

/** False only if the symbols of the text hold no stretch of a form that counts. */
export type Screen = (text: Buffer) => boolean;

let search: ((text: Buffer, places: readonly number[]) => boolean) | undefined;

/** Undefined if there are too many forms for a screen to pay off. `shortest` is as for `FormIndex`. */
export function screenFor(forms: readonly Form[], shortest: (form: Form) => number): Screen | undefined {
  if (forms.reduce((sum, { bytes }) => sum + bytes.length, 0) > MOST_SYMBOLS) return undefined;
  const places: number[] = [];
  for (const form of forms) {
    // Every stretch that counts holds one of these windows.
    const step = shortest(form) - WINDOW + 1;
    for (let start = 0; start + WINDOW <= form.bytes.length; start += step) {
      for (let count = 1, gram = 0; count <= WINDOW; count++) {
        gram = (gram << SYMBOL_BITS) | codeOf(form.bytes[start + count - 1] as number);
        if (count >= GRAM) places.push(placeOf(gram));
      }
    }
  }
  return (text) => (search ??= createSearch())(text, places);
}

/** One closure over fixed buffers serves all screens, because V8 then compiles their addresses into the loops. */
function createSearch(): NonNullable<typeof search> {
  const copy = Buffer.allocUnsafeSlow(MAX_TEXT_BYTES);
  const input = new DataView(copy.buffer);
  const pairs = new Int32Array(1 << 16);
  const filter = new Uint8Array(1 << FILTER_BITS);
  let placesInFilter: readonly number[] | undefined;
  /** The gram that ends where the search has got to. */
  let lastGram = 0;
  fillPairs(pairs, pairOf);

  /** Tests one gram in every four bytes, and so in every window. Stops before eight bytes that need a look. */
  function skipUnknown(from: number, length: number): number {
    let gram = lastGram | 0;
    let at = from | 0;
    let shifted = -8;
    while (((at + 8) | 0) <= length) {
      const low = input.getInt32(at, true);
      const high = input.getInt32((at + 4) | 0, true);
      const a = pairs[low & 0xffff] as number;
      const b = pairs[low >>> 16] as number;
      const c = pairs[high & 0xffff] as number;
      const d = pairs[high >>> 16] as number;
      if ((a | b | c | d) >= 0) {
        // A shift uses only the low five bits of its count.
        const middle = (gram << ((a + b) | 0)) | ((a >> 8) << b) | (b >> 8);
        const last = (middle << ((c + d) | 0)) | ((c >> 8) << d) | (d >> 8);
        if (((filter[placeOf(middle)] as number) | (filter[placeOf(last)] as number)) !== 0) break;
        gram = last;
        at = (at + 8) | 0;
        continue;
      }
      // One byte on, an escape that straddled two pairs lies within one.
      const alone = pairs[((low & 0xff) << 8) | SPACE] as number;
      const next = (gram << alone) | (alone >> 8);
      if (alone < 0 || at - shifted < 8 || filter[placeOf(next)] !== 0) break;
      gram = next;
      shifted = at++;
    }
    lastGram = gram;
    return at;
  }

  /** Tests every gram of eight bytes, and on while they are known. Returns -1 after a window's worth of them. */
  function lookClosely(text: Buffer, from: number, length: number): number {
    let gram = lastGram | 0;
    let known = 0;
    let at = from | 0;
    for (let until = at + 8; at < length && (at < until || known > 0);) {
      let entry = BYTES[copy[at++] as number] as number;
      if (entry >= OPENS) {
        readEscape(text, at - 1);
        // Several symbols at once are rare enough to leave to the full search.
        if (escape.isCodePoint && escape.code > 0x7f) return -1;
        entry = BYTES[escape.code] as number;
        until = at = escape.end;
      }
      if ((entry & KEPT) === 0) continue;
      gram = (gram << SYMBOL_BITS) | codeOf(entry);
      known = filter[placeOf(gram)] === 0 ? 0 : known + 1;
      if (known === GRAMS_IN_WINDOW) return -1;
    }
    lastGram = gram;
    return at;
  }

  return (text, places) => {
    if (places !== placesInFilter) {
      filter.fill(0);
      for (const place of (placesInFilter = places)) filter[place] = 1;
    }
    const length = text.copy(copy);
    let at = (lastGram = 0);
    while (at >= 0 && at < length) at = lookClosely(text, skipUnknown(at, length), length);
    return at === -1 || length < text.length;
  };
}
