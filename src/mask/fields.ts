// The fields of JSON, YAML, dotenv and INI text. Whatever is neither punctuation nor a key comes out as a
// field, so nothing is overlooked. A real YAML parser would cost more than the whole masker.
import { mentionsSecret } from "./names.js";
import { readsAsKey } from "./words.js";

export interface Field {
  /** As it is written. Empty for text that no key explains. */
  key: string;
  /** What to classify it by, where that is not the key. */
  name?: string;
  value: string;
  /** For the password of a login, the user before it. */
  user?: string;
  /** Hidden to be safe, although it is probably no secret. */
  isIncidental?: boolean;
}

const NO_VALUE = /^(?:true|false|null|~|[|>][+-]?\d?|\{\}|\[\]|)$/i;
const FIELD_LINE =
  /^(?:export\s+|-\s+)?(["']?)([\w.@/-]{1,80}|\/\/\S{1,200}:\w+)\1\s*(?:=|:(?=\s|$))\s*(.*)$/s;
const PUNCTUATION_LINE = /^[^A-Za-z\d\x80-\uffff]{0,4}$/;
const SECTION_LINE = /^\[\[?([\w ."-]{1,80})\]\]?$/;
const FLAG = /^(?:-[A-Za-z]|--[a-z][a-z-]{0,60})$/;

export const unexplained = (value: string): Field => ({ key: "", value });

/** Undefined if the text is not a JSON object or array. */
export function jsonFields(text: string): Field[] | undefined {
  if (!/^[[{]/.test(text) || parseJson(text) === undefined) return undefined;
  // Read from the text, since parsing rounds long numbers and drops repeated keys.
  const fields: Field[] = [];
  const path = [{ key: "", parent: "" }];
  for (const [token, string, colon] of text.matchAll(
    /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{}]|[^\s,"[\]{}]+/g,
  )) {
    const value = string === undefined ? token : (parseJson(string) as string);
    const place = path.at(-1) ?? { key: "", parent: "" };
    if (token === "{") path.push({ key: "", parent: place.key });
    else if (token === "[") path.push(place);
    else if (token === "}" || token === "]") path.pop();
    else if (!colon) fields.push(fieldUnder(place.parent, place.key, value));
    else {
      place.key = value;
      fields.push(...secretKey(value));
    }
  }
  return withFlagsAsKeys(fields);
}

/** Undefined unless the text is several lines, each of which is an assignment or belongs to one. */
export function lineFields(text: string): Field[] | undefined {
  if (!text.includes("\n")) return undefined;
  const fields: Field[] = [];
  const parents: { key: string; indent: number; isBlock: boolean }[] = [];
  let section = "";
  let hasKey = false;
  for (const line of text.split("\n")) {
    const content = line.trim();
    const indent = line.length - line.trimStart().length;
    if (PUNCTUATION_LINE.test(content)) continue;
    const block = parents.at(-1);
    const isInBlock = block?.isBlock === true && indent > block.indent;
    const [, header] = SECTION_LINE.exec(content) ?? [];
    if (!isInBlock && header !== undefined) {
      section = header;
      fields.push(...secretKey(header));
      continue;
    }
    if (!isInBlock && /^[#;]/.test(content)) {
      fields.push(unexplained(content.replace(/^[#;\s]+/, "")));
      continue;
    }
    while (!content.startsWith("-") && (parents.at(-1)?.indent ?? -1) >= indent) parents.pop();
    const parent = parents.at(-1)?.key;
    const [, , key, rest = ""] = FIELD_LINE.exec(content) ?? [];
    // The last line of base64 text has the look of an assignment.
    if (key === undefined || (/^=?$/.test(rest) && content.endsWith("=") && !/^[A-Z_]+$/.test(key))) {
      // Only a list or a block of text under a key explains such a line.
      if (parent === undefined) return undefined;
      fields.push({ key: parent, value: unquoted(content.replace(/^-\s+/, "")) });
      continue;
    }
    hasKey = true;
    if (/^(?:[|>][+-]?\d?)?$/.test(rest)) parents.push({ key, indent, isBlock: rest !== "" });
    fields.push(...secretKey(key), ...assignedFields(parent ?? section, key, rest));
  }
  return hasKey ? withFlagsAsKeys(fields) : undefined;
}

/** Readers disagree on whether ` #` starts a comment, so what follows it is hidden either way. */
function assignedFields(parent: string, key: string, written: string): Field[] {
  const [, quoted, afterQuote] = /^("[^"]*"|'[^']*')\s*#(.*)$/s.exec(written) ?? [];
  if (quoted) return [fieldUnder(parent, key, unquoted(quoted)), unexplained(afterQuote ?? "")];
  const field = fieldUnder(parent, key, unquoted(written));
  const comment = field.value === written ? written.search(/\s#/) : -1;
  if (comment === -1) return [field];
  const beforeComment = { ...field, value: written.slice(0, comment).trim() };
  return [beforeComment, unexplained(written.slice(comment + 2)), ...(mentionsSecret(key) ? [field] : [])];
}

/** Under `passwords`, the key `db` only says whose password it is. */
function fieldUnder(parent: string, key: string, value: string): Field {
  return { key, value, name: mentionsSecret(parent) ? `${parent.slice(-80)} ${key.slice(-80)}` : key };
}

/** A token can be a key, as in a map from API keys to their owners. */
function secretKey(key: string): Field[] {
  return readsAsKey(key) && !key.includes("@") ? [] : [unexplained(key)];
}

/** In a list of arguments, `--host` is the key of the item after it. Fields with no value are dropped. */
function withFlagsAsKeys(fields: readonly Field[]): Field[] {
  const isFlag = ({ key, value }: Field): boolean => FLAG.test(value) && !mentionsSecret(key);
  return fields.flatMap((field, at) => {
    const before = fields[at - 1];
    if (isFlag(field) || NO_VALUE.test(field.value)) return [];
    return before?.key === field.key && isFlag(before) ? flagField(before.value, field.value) : field;
  });
}

/** What these mean to most database clients. */
const SHORT_FLAGS: Record<string, string> = {
  "-h": "host",
  "-P": "port",
  "-u": "user",
  "-U": "user",
  "-d": "db",
};

export function flagField(flag: string, value: string): Field {
  return { key: flag, name: SHORT_FLAGS[flag], value };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function unquoted(value: string): string {
  const [, double, single] = /^(?:(".*")|'(.*)'),?$/s.exec(value) ?? [];
  if (double === undefined) return single?.replaceAll("''", "'") ?? value;
  return (parseJson(double) as string | undefined) ?? double.slice(1, -1);
}
