import { isUtf8 } from "node:buffer";
import { type ErrorCode, WardenError } from "./errors.js";

// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/;

/** Text from a catalog, a store or an argument, made unable to move the cursor or fake a line. */
export function printable(text: string): string {
  if (!UNPRINTABLE.test(text)) return text;
  return text.replace(new RegExp(UNPRINTABLE, "g"), unicodeEscape);
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** One word of a command that the reader may paste into a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** A file's text, less its byte-order mark. A guess at another encoding could change a value, so none is made. */
export function decodeText(source: Uint8Array, file: string, code: ErrorCode): string {
  if (isUtf8(source) && !source.includes(0)) return new TextDecoder().decode(source);
  throw new WardenError(code, `${file} is not UTF-8 text`, "save it as UTF-8");
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
