import { readFileSync, statSync } from "node:fs";
import { WardenError } from "../../model/errors.js";
import { decodeText } from "../../model/text.js";
import { replaceFile } from "../edit.js";
import { readDotenv, type Skipped, type Variable, withoutLines } from "./parse.js";

const MAX_BYTES = 1024 * 1024;
const MAX_LINES_SET = 5000;

export interface DotenvFile {
  file: string;
  variables: Variable[];
  skipped: Skipped[];
  /** Takes out the lines of `variables`, and no other byte. */
  removeVariables(): void;
}

export function openDotenv(file: string): DotenvFile {
  const stats = statSync(file, { throwIfNoEntry: false });
  // A name with = in it is a variable typed in the wrong place.
  if (!stats?.isFile())
    throw new WardenError(
      "usage",
      `${file.includes("=") ? "that" : file} is not a file`,
      "name a dotenv file, such as .env",
    );
  const tooLarge = (limit: string): Error =>
    new WardenError(
      "usage",
      `${file} is over the limit of ${limit}`,
      "check that it is a dotenv file, or split it",
    );
  if (stats.size > MAX_BYTES) throw tooLarge("1 MiB");
  const source = readFileSync(file);
  const text = decodeText(source, file, "usage");
  const { variables, skipped } = readDotenv(text);
  if (variables.length + skipped.length > MAX_LINES_SET) throw tooLarge(`${MAX_LINES_SET} variables`);
  const mark = source.subarray(0, source.length - Buffer.byteLength(text));
  const removeVariables = (): void =>
    replaceFile(file, source, Buffer.concat([mark, Buffer.from(withoutLines(text, variables))]));
  return { file, variables, skipped, removeVariables };
}
