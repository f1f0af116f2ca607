import { readFileSync, statSync } from "node:fs";
import { decodeText } from "../../model/decode.js";
import { usageError, type WardenError } from "../../model/errors.js";
import { replaceFile } from "../replace-file.js";
import { type LineSpan, withoutLines } from "./parse.js";

const MAX_BYTES = 1024 * 1024;

export function readDotenvFile(file: string): Buffer {
  const stats = statSync(file, { throwIfNoEntry: false });
  // A name with = in it is a variable typed in the wrong place.
  const shown = file.includes("=") ? "that" : file;
  if (!stats?.isFile()) throw usageError(`${shown} is not a file`, "name a dotenv file, such as .env");
  if (stats.size > MAX_BYTES) throw dotenvTooLarge(file, "1 MiB");
  return readFileSync(file);
}

export function dotenvTooLarge(file: string, limit: string): WardenError {
  return usageError(`${file} is over the limit of ${limit}`, "check that it is a dotenv file, or split it");
}

/** Takes out those lines, and no other byte. `source` is the content that they were found in. */
export function removeLines(file: string, source: Buffer, lines: readonly LineSpan[]): void {
  const text = decodeText(source, file, "usage");
  const byteOrderMark = source.subarray(0, source.length - Buffer.byteLength(text));
  replaceFile(file, source, Buffer.concat([byteOrderMark, Buffer.from(withoutLines(text, lines))]));
}
