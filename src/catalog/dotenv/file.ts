import { readFileSync, statSync } from "node:fs";
import { decodeText } from "../../model/decode.js";
import { usageError, type WardenError } from "../../model/errors.js";
import { applySplices, type Splice } from "../../yaml/apply-splices.js";
import { replaceFile } from "../replace-file.js";

const MAX_DOTENV_BYTES = 1024 * 1024;

export type LineEdit = Splice;

/** Returns its size. */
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

/** `bytes` is the content that the edits were worked out on. */
export function editLines(file: string, bytes: Buffer, edits: readonly LineEdit[]): void {
  if (edits.length === 0) return;
  const text = decodeText(bytes, file, "usage");
  // An edit of the first line drops the byte-order mark. Node 20 would take the mark and a comment
  // for the start of the next variable's name.
  const keepsMark = edits.every(({ from }) => from > 0);
  const mark = bytes.subarray(0, keepsMark ? bytes.length - Buffer.byteLength(text) : 0);
  replaceFile(file, bytes, Buffer.concat([mark, Buffer.from(applySplices(text, edits))]));
}
