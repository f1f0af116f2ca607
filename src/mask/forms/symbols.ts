// Reduces text to its symbols: what is left when escapes are decoded and spacing, quoting, colour
// and letter case are dropped. A value has the same symbols however it was wrapped, escaped or highlighted.
import { escape, OPENERS, readEscape, shortEscapeLength } from "./escapes.js";

/** The most text that can be read at once. */
export const MAX_TEXT_BYTES = 272 * 1024;

/** Flags: the byte makes a symbol, and it may open an escape. */
export const KEPT = 0x100;
export const OPENS = 0x200;
const PERCENT = 0x25;
const AMPERSAND = 0x26;
const BACKSLASH = 0x5c;

/** For each byte, its symbol and the flags above. Both base64 alphabets have the same symbols. */
export const BYTES = Uint16Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte >= 0x41 && byte <= 0x5a ? byte | 0x20 : byte);
  const flag = OPENERS.includes(byte) ? OPENS : 0;
  if (byte <= 0x20 || "\\'\"`$".includes(character)) return flag;
  return flag | KEPT | ({ "-": "+", _: "/" }[character] ?? character).charCodeAt(0);
});

/** Filling the table of pairs pays off only on this much text. */
const PAIRS_FROM_BYTES = 100 * 1024;

/** Whether nothing in the text is dropped or opens an escape. */
export function isAllSymbols(bytes: Buffer): boolean {
  return bytes.every((byte) => (BYTES[byte] ?? 0) >> 8 === 1);
}

/** The pair table's entry: two bytes' symbols in the low 16 bits, and their count above. */
function symbolPair(first: number, second: number): number {
  const kept = first >> 8;
  return (first & 0xff) | ((second & 0xff) << (8 * kept)) | ((kept + (second >> 8)) << 16);
}

/** For each two bytes, what `pairOf` makes of their entries in `BYTES`, or -1 where an escape has to be read. */
export function fillPairs(
  pairs: Int32Array,
  pairOf: (first: number, second: number) => number,
): void {
  for (let pair = 0; pair < pairs.length; pair++) {
    const first = BYTES[pair & 0xff] as number;
    const second = BYTES[pair >> 8] as number;
    pairs[pair] = (first | second) & OPENS ? -1 : pairOf(first, second);
  }
  // JSON is full of short escapes, and source code of `%` and `&` that open none.
  for (let next = 0; next < 256; next++) {
    const second = BYTES[next] as number;
    if (second & OPENS) continue;
    const length = shortEscapeLength(next);
    if (length > 0) pairs[BACKSLASH | (next << 8)] = pairOf(0, length > 1 ? 0 : second);
    if (/[\w#;]/.test(String.fromCharCode(next))) continue;
    for (const mark of [PERCENT, AMPERSAND])
      pairs[mark | (next << 8)] = pairOf(KEPT | mark, second);
  }
}

/** The symbols of one text at a time, and the way back from them to its bytes. */
interface SymbolReader {
  /** The result is good until the next call. */
  read(text: Buffer): Buffer;
  /** The first byte of a symbol. */
  startOf(symbol: number): number;
  /** The byte after a symbol. */
  endOf(symbol: number): number;
}

/** A closure over fixed buffers, because V8 then compiles their addresses into the loops. */
export function createSymbolReader(untilPairs = PAIRS_FROM_BYTES): SymbolReader {
  const copy = Buffer.alloc(MAX_TEXT_BYTES);
  const symbols = Buffer.alloc(MAX_TEXT_BYTES + 8);
  const input = new DataView(copy.buffer);
  const output = new DataView(symbols.buffer);
  const starts = new Int32Array(MAX_TEXT_BYTES);
  const pairs = new Int32Array(1 << 16);
  let bytes: Buffer = copy;
  let hasStarts = false;
  let written = 0;

  /** Writes the symbols of the escape at `at`, and returns the new count. */
  function writeEscape(at: number, count: number): number {
    readEscape(bytes, at);
    const { code, isCodePoint } = escape;
    if (isCodePoint && code > 0x7f) return count + symbols.write(String.fromCodePoint(code), count);
    const entry = BYTES[code] ?? 0;
    symbols[count] = entry;
    return count + ((entry >> 8) & 1);
  }

  /** Large output passes through here, eight bytes at a time. Returns where it met an escape, or the end. */
  function takePairs(from: number, length: number): number {
    let count = written | 0;
    let at = from | 0;
    let shifted = -8;
    for (; ((at + 8) | 0) <= length; at = (at + 8) | 0) {
      const low = input.getInt32(at, true);
      const high = input.getInt32((at + 4) | 0, true);
      const a = pairs[low & 0xffff] as number;
      const b = pairs[low >>> 16] as number;
      const c = pairs[high & 0xffff] as number;
      const d = pairs[high >>> 16] as number;
      if ((a | b | c | d) < 0) {
        // A short escape may be split over two pairs. One byte later it is one pair, so take one byte
        // and try again, but only once in eight.
        const entry = BYTES[low & 0xff] as number;
        if (entry >= OPENS || at - shifted < 8) break;
        symbols[count] = entry;
        count = (count + (entry >> 8)) | 0;
        shifted = at;
        at = (at - 7) | 0;
        continue;
      }
      output.setInt16(count, a, true);
      count = (count + (a >> 16)) | 0;
      output.setInt16(count, b, true);
      count = (count + (b >> 16)) | 0;
      output.setInt16(count, c, true);
      count = (count + (c >> 16)) | 0;
      output.setInt16(count, d, true);
      count = (count + (d >> 16)) | 0;
    }
    for (; at < length; at = (at + 1) | 0) {
      const entry = BYTES[copy[at] as number] as number;
      if (entry >= OPENS) break;
      symbols[count] = entry;
      count = (count + (entry >> 8)) | 0;
    }
    written = count;
    return at;
  }

  function reduceByPairs(length: number): number {
    written = 0;
    for (let at = takePairs(0, length); at < length; at = takePairs(escape.end, length))
      written = writeEscape(at, written);
    return written;
  }

  /** Also notes the byte at which each symbol begins, which only a match needs. */
  function reduceByBytes(): number {
    const text = bytes;
    hasStarts = true;
    let count = 0;
    let at = 0;
    while (at < text.length) {
      const entry = BYTES[text[at] as number] as number;
      if (entry < OPENS) {
        symbols[count] = entry;
        starts[count] = at++;
        count += entry >> 8;
        continue;
      }
      for (const end = writeEscape(at, count); count < end; count++) starts[count] = at;
      at = escape.end;
    }
    return count;
  }

  function startOf(symbol: number): number {
    if (!hasStarts) reduceByBytes();
    return starts[symbol] ?? 0;
  }

  return {
    read(text) {
      if (text.length > MAX_TEXT_BYTES) throw new RangeError("too much text at once");
      bytes = text;
      hasStarts = false;
      untilPairs -= text.length;
      if (untilPairs > 0) return symbols.subarray(0, reduceByBytes());
      const isTableEmpty = pairs[0xffff] === 0;
      if (isTableEmpty) fillPairs(pairs, symbolPair);
      return symbols.subarray(0, reduceByPairs(text.copy(copy)));
    },
    startOf,
    endOf(symbol) {
      readEscape(bytes, startOf(symbol));
      return escape.end;
    },
  };
}

/** Shared, for the sake of its buffers. */
export const symbolReader = createSymbolReader();
