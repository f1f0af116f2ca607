import { readFileSync, statSync } from "node:fs";
import { decodeText } from "../../model/decode.js";
import { usageError, type WardenError } from "../../model/errors.js";
import { replaceFile } from "../replace-file.js";
import { MAX_DOTENV_BYTES } from "./comments.js";

/** Offsets in the file's text, and what goes there. */
export interface LineEdit {
  from: number;
  to: number;
  text: string;
}

export function requireFile(file: string): number {
  const stats = statSync(file, { throwIfNoEntry: false });
  // A name with = in it is a variable typed in the wrong place.
  const shown = file.includes("=") ? "that" : file;
  if (!stats?.isFile())
    throw usageError(`${shown} is not a file`, "name a dotenv file, such as .env");
  return stats.size;
}

export function readDotenvFile(file: string): Buffer {
  if (requireFile(file) > MAX_DOTENV_BYTES) throw dotenvTooLarge(file, "1 MiB");
  return readFileSync(file);
}

export function dotenvTooLarge(file: string, limit: string): WardenError {
  return usageError(
    `${file} is over the limit of ${limit}`,
    "check that it is a dotenv file, or split it",
  );
}

/** `edits` are in order. No other byte changes. */
export function withEdits(text: string, edits: readonly LineEdit[]): string {
  const parts = edits.map((edit, at) => text.slice(edits[at - 1]?.to ?? 0, edit.from) + edit.text);
  return parts.join("") + text.slice(edits.at(-1)?.to ?? 0);
}

/** `source` is the content that the edits were worked out on. */
export function editLines(file: string, source: Buffer, edits: readonly LineEdit[]): void {
  if (edits.length === 0) return;
  const text = decodeText(source, file, "usage");
  // Node 20 takes a byte-order mark and a comment for the start of the next variable's name.
  const byteOrderMark = source.subarray(
    0,
    edits[0]?.from === 0 ? 0 : source.length - Buffer.byteLength(text),
  );
  replaceFile(file, source, Buffer.concat([byteOrderMark, Buffer.from(withEdits(text, edits))]));
}
