// For the harnesses that allow comments in their settings.
import { parse, type ParseError } from "jsonc-parser/lib/esm/main.js";
import { readIfPresent } from "../../os/files.js";
import { decode, isTable, notAnObject, type Table } from "./settings.js";

/** `origin` names the text in an error, which never quotes it. */
export function parseJsonc(text: string, origin: string): Table {
  const errors: ParseError[] = [];
  const settings: unknown =
    parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  if (errors.length > 0 || !isTable(settings)) throw notAnObject(origin);
  return settings;
}

/** A missing file has no settings. */
export function readJsonc(file: string): Table {
  return parseJsonc(decode(readIfPresent(file)), file);
}
