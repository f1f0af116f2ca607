// Overwrites stretches of a text at equal length, so that its lines, its UTF-8 and its JSON stay as valid as they were.
import type { Span } from "../../mask/search/edges.js";
import { FILLER } from "../../model/marker.js";

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const DIGIT_FILLER = 0x31;
/** A surrogate pair counts as one, since strict parsers reject half of it. */
const JSON_ESCAPE = /^\\(?:ud[89ab]..\\ud[c-f]..|u....|.)/i;

interface LineWithSpans extends Span {
  spans: Span[];
}

/** Changes `text` in place. `spans` are in order of their start. Returns the stretches that hold the changes. */
export function blank(text: Buffer, spans: readonly Span[]): Span[] {
  let isDocument: boolean | undefined;
  // Every line is judged before any is changed.
  const lines = linesWith(text, spans).map((line) => {
    if (parses(text.subarray(line.start, line.end))) return { line, isJson: true };
    isDocument ??= parses(text);
    return { line, isJson: isDocument };
  });
  return lines.flatMap(({ line, isJson }) => blankLine(text, line, isJson));
}

function linesWith(text: Buffer, spans: readonly Span[]): LineWithSpans[] {
  const lines: LineWithSpans[] = [];
  let covered = 0;
  for (const span of spans) {
    for (let start = Math.max(span.start, covered); start < span.end; start = covered) {
      let line = lines.at(-1);
      if (!line || start >= line.end) {
        const opening = start === 0 ? 0 : text.lastIndexOf(NEWLINE, start - 1) + 1;
        line = { start: opening, end: text.indexOf(NEWLINE, start) + 1 || text.length, spans: [] };
        lines.push(line);
      }
      covered = Math.min(span.end, line.end);
      line.spans.push({ start, end: covered });
    }
  }
  return lines;
}

/** Goes a character or an escape at a time. No JSON string spans lines, so each line starts outside one. */
function blankLine(text: Buffer, line: LineWithSpans, isJson: boolean): Span[] {
  let at = line.start;
  let inString = false;
  return line.spans.map(({ start, end }) => {
    // Digits become digits even in a string or plain text, which may itself hold JSON with this number in it.
    const isNumber = /^\d+$/.test(text.toString("latin1", start, end));
    let first = start;
    while (at < end) {
      const byte = text[at] ?? 0;
      const isEscape = inString && byte === BACKSLASH;
      const next = at + (isEscape ? escapeLength(text, at) : characterLength(text, at));
      const isInSpan = next > start && byte !== NEWLINE && byte !== RETURN;
      if (isJson && byte === QUOTE) {
        inString = !inString;
      } else if (isInSpan && (!isJson || inString)) {
        first = Math.min(first, at);
        for (let each = at; each < next; each++)
          text[each] = isNumber ? DIGIT_FILLER : FILLER.charCodeAt((each - first) % FILLER.length);
      } else if (isInSpan && byte >= 0x30 && byte <= 0x39) {
        text[at] = DIGIT_FILLER;
      }
      at = next;
    }
    return { start: first, end: at };
  });
}

function escapeLength(text: Buffer, at: number): number {
  return JSON_ESCAPE.exec(text.toString("latin1", at, at + 12))?.[0].length ?? 1;
}

function characterLength(text: Buffer, at: number): number {
  let length = 1;
  if ((text[at] ?? 0) >= 0xc0) while (length < 4 && (text[at + length] ?? 0) >> 6 === 2) length++;
  return length;
}

function parses(bytes: Buffer): boolean {
  try {
    JSON.parse(new TextDecoder().decode(bytes));
    return true;
  } catch {
    return false;
  }
}
