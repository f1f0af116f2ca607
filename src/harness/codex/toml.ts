import { parse, TomlError } from "smol-toml";
import { WardenError } from "../../model/errors.js";
import { readIfPresent } from "../../os/files.js";
import {
  decode,
  isTable,
  MAY_REDIRECT,
  type SettingsLayer,
  type Table,
} from "../routes/settings.js";

export function parseToml(text: string, file: string, hint = MAY_REDIRECT): Table {
  try {
    return parse(text.replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" });
  } catch (error) {
    // The parser's message quotes the line, which may hold a key.
    const line = error instanceof TomlError ? error.line : 1;
    throw new WardenError("guard", `${file}:${line}: invalid TOML`, hint);
  }
}

/** A missing file has no settings. */
export function readToml(file: string): SettingsLayer {
  return { origin: file, settings: parseToml(decode(readIfPresent(file)), file) };
}

/** The table that `-c a.b=VALUE` stands for. As in Codex, a value that is not TOML is text. */
export function parseOverride(override: string): Table {
  const [, path, text] = /^([^=]+)=(.*)$/s.exec(override) ?? [];
  if (path === undefined || text === undefined) return {};
  let value: unknown;
  try {
    value = parse(`value = ${text}`, { integersAsBigInt: "asNeeded" }).value;
  } catch {
    value = text.trim().replace(/^["']+|["']+$/g, "");
  }
  return path
    .trim()
    .split(".")
    .reduceRight((inner, key) => ({ [key]: inner }), value) as Table;
}

export function inlineToml(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(",")}]`;
  if (!isTable(value)) return String(value);
  const pairs = Object.entries(value).map(
    ([key, inner]) => `${inlineToml(key)}=${inlineToml(inner)}`,
  );
  return `{${pairs.join(",")}}`;
}
