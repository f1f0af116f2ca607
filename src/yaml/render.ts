// Writes lanes as YAML. It does without the yaml package, so that `catalog add` need not load that.
import { unicodeEscape } from "../text/text.js";

export type YamlValue = string | number | boolean | undefined | readonly string[] | YamlMapping;
/** A lane as the file spells it. Undefined keys are left out. */
export interface YamlMapping {
  readonly [key: string]: YamlValue;
}

const PLAIN = /^[A-Za-z_]([\w ./-]*\w)?$/;
/** Words that other YAML readers take for a boolean or null, unless they are quoted. */
const TYPED = /^(true|false|null|yes|no|on|off|y|n)$/i;

function scalar(text: string): string {
  if (PLAIN.test(text) && !TYPED.test(text)) return text;
  // JSON text is YAML, once the characters that YAML does not print are escaped too.
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape);
}

export const isMapping = (value: YamlValue): value is YamlMapping =>
  typeof value === "object" && !Array.isArray(value);
const pairs = (entry: YamlMapping): [string, YamlValue][] =>
  Object.entries(entry).filter(([, value]) => value !== undefined);

export function flowPairs(entry: YamlMapping): string {
  return pairs(entry)
    .map(([key, value]) => `${scalar(key)}: ${flow(value)}`)
    .join(", ");
}

export function flow(value: YamlValue): string {
  if (isMapping(value)) return `{ ${flowPairs(value)} }`;
  if (typeof value === "object") return `[${value.map(scalar).join(", ")}]`;
  return typeof value === "string" ? scalar(value) : String(value);
}

export function blockPairs(entry: YamlMapping): string[] {
  return pairs(entry).flatMap(([key, value]) =>
    isMapping(value) && pairs(value).length > 0
      ? [`${scalar(key)}:`, ...blockPairs(value).map((line) => `  ${line}`)]
      : [`${scalar(key)}: ${flow(value)}`],
  );
}

export function blockItem(entry: YamlMapping): string[] {
  return blockPairs(entry).map((line, at) => `${at === 0 ? "-" : " "} ${line}`);
}

/** Lines to put into `text`, with its own line ends. */
export function linesFor(text: string | Buffer, lines: readonly string[], indent: number): string {
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  return lines.map((line) => `${line && " ".repeat(indent)}${line}${end}`).join("");
}

/** New lanes for the list in `text`, set apart by empty lines if its lanes are. */
export function laneLines(
  text: string | Buffer,
  entries: readonly YamlMapping[],
  indent: number,
): string[] {
  const gap = text.includes(`\n${linesFor(text, [""], 0)}${" ".repeat(indent)}- `) ? [""] : [];
  return entries.flatMap((entry) => [...gap, ...blockItem(entry)]);
}

/** What the parser would make of `value`: a copy with every scalar as text. */
export function asParsed(value: unknown): unknown {
  const asText = (_: string, part: unknown): unknown =>
    typeof part === "number" || typeof part === "boolean" ? String(part) : part;
  return JSON.parse(JSON.stringify(value, asText));
}
