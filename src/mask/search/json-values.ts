// A marker that replaces a bare number or literal in JSON needs quotes, or the JSON would be invalid.
import { backslashesBefore, type Span } from "./edges.js";

/** How far to look around a value. It is less than a masker keeps, so a cut in the stream changes nothing. */
const LOOK_BACK = 1024;
const LONGEST_NUMBER = 256;
const NEWLINE = 0x0a;
const QUOTE = 0x22;
const COMMA = 0x2c;

const NUMBER_BYTES = new Set(Buffer.from("0123456789.eE+-"));
const SPACE = String.raw`(?:\s|\\+[nrt])`;
const SCALAR = String.raw`(?:-?\d[\d.eE+-]*|true|false|null)`;
/** A list of bytes in decimal is hidden as one. */
const SCALARS = new RegExp(`^${SCALAR}(?:${SPACE}*,${SPACE}*${SCALAR})*$`);
const AFTER_VALUE = new RegExp(String.raw`^${SPACE}*(?:[,\]}]|\\*$)`);
/** All that JSON may have between two strings. It is tested backwards, from the end of the text. */
const BETWEEN_STRINGS = /(?<=((?:[\s\d,:[\]{}.eE+-]|\\{1,8}[nrt]|true|false|null)*))/y;

/** The whole of a bare value, and the quote that makes a string of its marker. */
interface BareValue extends Span {
  quote: string;
}

/** Undefined unless the span lies in a number or literal that is a value in a JSON object or array. */
export function bareJsonValue(bytes: Buffer, span: Span): BareValue | undefined {
  let { start, end } = span;
  const isInNumber = (at: number): boolean => NUMBER_BYTES.has(bytes[at] ?? 0);
  // Part of a list may begin or end between two numbers.
  if (bytes[start] === COMMA) while (start < end && !isInNumber(start)) start++;
  if (bytes[end - 1] === COMMA) end--;
  if (!isInNumber(start) && end - start > "false".length) return undefined;
  while (isInNumber(start - 1) && span.start - start < LONGEST_NUMBER) start--;
  while (isInNumber(end) && end - span.end < LONGEST_NUMBER) end++;
  if (!SCALARS.test(bytes.toString("latin1", start, end))) return undefined;
  if (!AFTER_VALUE.test(bytes.toString("latin1", end, end + LONGEST_NUMBER))) return undefined;
  const depth = depthOfValue(bytes.subarray(Math.max(0, start - LOOK_BACK), start));
  return depth === undefined ? undefined : { start, end, quote: `${"\\".repeat(2 ** depth - 1)}"` };
}

/**
 * How deeply the JSON that follows `before` is nested in JSON strings: 0 if it is in none. Undefined if
 * no value can stand there.
 */
function depthOfValue(before: Buffer): number | undefined {
  BETWEEN_STRINGS.lastIndex = before.length;
  const [, gap = ""] = BETWEEN_STRINGS.exec(before.toString("latin1")) ?? [];
  const marks = gap.replace(/\s|\\+[nrt]/g, "");
  const quote = before.length - gap.length - 1;
  if (!/[,[]$|^:$/.test(marks)) return undefined;
  if (before[quote] !== QUOTE) {
    const opensArray = /\n[ \t]*\[/.test(gap) || (quote < 0 && marks.startsWith("["));
    return opensArray || (quote < 0 && before.length === LOOK_BACK) ? 0 : undefined;
  }
  const depth = depthOfQuote(before, quote);
  // A JSON string cannot hold a line break, so this is outside all of them.
  if (gap.includes("\n")) return 0;
  if (marks.startsWith("[")) return depth + 1;
  return /^[:,\]}]/.test(marks) && closesString(before, quote, depth) ? depth : undefined;
}

/** Each level of nesting doubles the backslashes before a quote, and adds one. */
function depthOfQuote(bytes: Buffer, quote: number): number {
  const backslashes = backslashesBefore(bytes, quote);
  let depth = 0;
  while ((backslashes >> depth) & 1) depth++;
  return depth;
}

/**
 * Opening and closing quotes alternate. So count them backwards, to the start of the document or to a
 * quote that follows an ordinary character, which can only be a closing one.
 */
function closesString(bytes: Buffer, quote: number, depth: number): boolean {
  let isSame = true;
  for (let at = quote; at >= 0; at--) {
    if (bytes[at] === NEWLINE) break;
    if (bytes[at] !== QUOTE || depthOfQuote(bytes, at) > depth) continue;
    if (depthOfQuote(bytes, at) < depth) break;
    const lead = bytes.toString("latin1", Math.max(0, at - 2 ** depth), at - 2 ** depth + 1);
    if (/[^\s[{,:"nrt]/.test(lead)) return isSame;
    isSame = !isSame;
  }
  return isSame;
}
