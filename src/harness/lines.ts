import { escapeRegExp } from "../text/text.js";

export function lineEnd(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

/** Adds a line at an offset where one starts, or at the end. A missing final newline stays missing. */
export function insertLine(text: string, line: string, at = text.length): string {
  const eol = lineEnd(text);
  const before = text.slice(0, at);
  const after = text.slice(at);
  return before === "" || before.endsWith("\n")
    ? before + line + eol + after
    : before + eol + line + after;
}

/** Undoes `insertLine`. */
export function removeLine(text: string, line: string): string {
  const exact = escapeRegExp(line);
  return text.replace(new RegExp(`(?<=^|\\n)${exact}\\r?\\n|(^|\\r?\\n)${exact}$`), "");
}
