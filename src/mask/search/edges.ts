// What the bytes around a match say about it.
export interface Span {
  start: number;
  end: number;
}

const NEWLINE = 0x0a;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LETTER_N = 0x6e;
/** A quote with the punctuation that JSON puts beside one. */
const JOINT = /(?:[:,[{]\s{0,64}){0,2}\\{0,15}"(?:\s{0,64}[:,\]}]){0,2}\s{0,64}/g;
const ENDS_IN_ESCAPE =
  // eslint-disable-next-line no-control-regex
  /(?:\\(?:[nrt]|x[\da-f]{2}|u[\da-f]{4})|%(?:25)*[\da-f]{2}|(?:\x1b|\\u001b|\\e|\\033)\[[\d;?]*[a-z])$/i;

/** The script classes take long to compile, so ASCII goes without them. */
function isLetter(character: string): boolean {
  if (character < "\x80") return /\w/.test(character);
  return /[\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}]/u.test(character);
}

export function opensWord(bytes: Buffer, start: number): boolean {
  const before = bytes.toString("utf8", Math.max(0, start - 32), start);
  return !isLetter(before.slice(-1)) || ENDS_IN_ESCAPE.test(before);
}

export function isWholeWord(bytes: Buffer, { start, end }: Span): boolean {
  return !isLetter(bytes.toString("utf8", end, end + 3).charAt(0)) && opensWord(bytes, start);
}

export function holdsLineBreak(bytes: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++)
    if (
      bytes[at] === NEWLINE ||
      (bytes[at] === BACKSLASH && bytes[at + 1] === LETTER_N && at + 1 < end)
    )
      return true;
  return false;
}

/** Symbols have no spacing, so by chance a piece can take in the first letters of the next word. Leaves them out. */
export function withoutStrayEnd(bytes: Buffer, { start, end }: Span): number {
  if (end >= bytes.length) return end;
  const ending = bytes.toString("latin1", Math.max(start, end - 64), end + 1);
  const [, stray = ""] = /\S(\s+\S{1,2})\S$/.exec(ending) ?? [];
  return end - stray.length;
}

export function withoutStrayStart(bytes: Buffer, { start, end }: Span): number {
  if (start === 0) return start;
  const opening = bytes.toString("latin1", start - 1, Math.min(end, start + 64));
  const [, stray = ""] = /^\S(\S{1,2}\s+)\S/.exec(opening) ?? [];
  return start + stray.length;
}

/**
 * Splits a match that runs from one JSON string into the next, as `user:pass` does in `"user":"pass"`,
 * so that the quotes between them stay.
 */
export function betweenQuotes(bytes: Buffer, span: Span): Span[] {
  const spans: Span[] = [];
  let start = span.start;
  const text = bytes.toString("latin1", span.start, span.end);
  for (const { 0: joint, index } of text.matchAll(JOINT)) {
    spans.push({ start, end: span.start + index });
    start = span.start + index + joint.length;
  }
  return [...spans, { start, end: span.end }].filter((each) => each.start < each.end);
}

/** Moves the edges so that a JSON string stays valid, nested too: no escape is cut, and quotes remain. */
export function keepingJsonValid(bytes: Buffer, span: Span): Span {
  let { start, end } = span;
  if (bytes[start] === BACKSLASH) start -= backslashesBefore(bytes, start);
  else start = escapeAround(bytes, start)?.start ?? start;
  const cut = escapeAround(bytes, end);
  if (bytes[end - 1] === BACKSLASH && (cut || bytes[end] === BACKSLASH))
    end -= backslashesBefore(bytes, end);
  else end = cut?.end ?? end;

  let first = start;
  while (bytes[first] === BACKSLASH && first < end) first++;
  if (bytes[first] === QUOTE) start = first + 1;
  if (bytes[end - 1] === QUOTE) end -= 1 + backslashesBefore(bytes, end - 1);
  return start < end ? { start, end } : span;
}

export function backslashesBefore(bytes: Buffer, at: number): number {
  let count = 0;
  while (bytes[at - count - 1] === BACKSLASH && count < 64) count++;
  return count;
}

/** The JSON escape that a cut before `at` would split. */
function escapeAround(bytes: Buffer, at: number): Span | undefined {
  for (let start = at - 1; start >= Math.max(0, at - 5); start--) {
    if (bytes[start] !== BACKSLASH) continue;
    const [whole = ""] =
      /^\\(?:u[\dA-Fa-f]{4}|["\\/bfnrt])/.exec(bytes.toString("latin1", start, start + 6)) ?? [];
    const end = start + whole.length;
    const isItselfEscaped = backslashesBefore(bytes, start) % 2 === 1;
    return !isItselfEscaped && end > at ? { start, end } : undefined;
  }
  return undefined;
}
