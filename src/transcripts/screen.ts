// Finds the lines of JSON that may hold a value, with one search for all of them and no parsing.
import type { Hit } from "../mask/request/known-values.js";

export type FindHits = (bytes: Buffer) => Hit[];

const NEWLINE = 0x0a;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const LETTER_U = 0x75;
const UNESCAPED = Uint8Array.from({ length: 256 }, (_, byte) => {
  return "\b\f\n\r\t".charCodeAt("bfnrt".indexOf(String.fromCharCode(byte))) || byte;
});

/** Where those lines start. The search sees each string decoded and on its own lines, as it would in a request. */
export function suspectLines(json: Buffer, search: FindHits): number[] {
  const text = Buffer.allocUnsafe(json.length + 1);
  const lines: { start: number; textEnd: number }[] = [];
  let textEnd = 0;
  for (let start = 0; start < json.length; start = endOfLine(json, start)) {
    textEnd = decodeLine(json, start, text, textEnd);
    lines.push({ start, textEnd });
  }
  const hits = search(text.subarray(0, textEnd));
  let next = 0;
  return lines.flatMap((line) => {
    const isSuspect = (hits[next]?.start ?? Infinity) < line.textEnd;
    while ((hits[next]?.end ?? Infinity) <= line.textEnd) next++;
    return isSuspect ? line.start : [];
  });
}

export function mayHold(bytes: Buffer, isJson: boolean, search: FindHits): boolean {
  return (isJson ? suspectLines(bytes, search) : search(bytes)).length > 0;
}

export function endOfLine(bytes: Buffer, from: number): number {
  return bytes.indexOf(NEWLINE, from) + 1 || bytes.length;
}

/** Appends the line to `text`, and returns the new length of that. */
function decodeLine(json: Buffer, start: number, text: Buffer, length: number): number {
  const end = endOfLine(json, start);
  for (let at = start; at < end; at++) {
    const byte = json[at] as number;
    if (byte !== QUOTE && byte !== BACKSLASH) text[length++] = byte;
    else if (byte === QUOTE) {
      // Between two strings of a list, which may be lines of one text.
      if (json[at + 1] === COMMA && json[at + 2] === QUOTE) at += 2;
      text[length++] = NEWLINE;
    } else if (json[at + 1] !== LETTER_U) {
      at++;
      text[length++] = UNESCAPED[json[at] ?? 0] as number;
    } else {
      const [escapes = ""] =
        /^(?:\\u[\da-f]{4}){1,2}/i.exec(json.toString("latin1", at, at + 12)) ?? [];
      length += text.write(JSON.parse(`"${escapes}"`) as string, length);
      at += Math.max(1, escapes.length - 1);
    }
  }
  return length;
}
