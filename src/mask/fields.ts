// The fields of JSON, YAML, dotenv and INI text, and which of them are secret. The text is only
// looked at, never trusted to be valid, and a real YAML parser would cost more than the whole masker.
export interface Field {
  /** The keys that lead to the value, outermost first. */
  keys: string[];
  value: string;
}

const SENSITIVE_KEY =
  /pass(?!ive|enger|through)|pwd|secret|token|key(?!space|word|board)|cred|auth(?!or(?!iz))|private|signature|salt|cookie|session|seed|mnemonic|bearer|(?:^|[^a-z])(?:pw|pin|psk|otp|sig|sas|code|jwt|value|data)s?(?:$|[^a-z])/i;
const PLAIN_KEY =
  /^(?:max|min)[_.-]|(?:source|mechanism|length|size|enabled|type|kind|host|hostname|server|port|region|zone|user|name|login|e?mail|project(?:.?id)?|database|db|schema|domain|scopes?|version|mode|method|alg(?:orithm)?|format|description|path|file|dir|bucket|ur[il]|endpoint|issuer|expir\w*|ttl|timeout|_at)$/i;
/** `PASSWORD_DB` ends in a plain word, which only says whose password it is. */
const OWNED_PASSWORD = /(?:pass(?:w(?:or)?d)?|pwd)[_.-]?(?:db|database|user|server|host|login|e?mail)$/i;
const NO_VALUE = /^(?:true|false|yes|no|on|off|null|~|[|>][+-]?\d?|\{\}|\[\]|)$/i;
const FIELD_LINE =
  /^(?:export\s+|-\s+)?(["']?)([\w.@/-]{1,80}|\/\/\S{1,200}:\w+)\1\s*(?:=|:(?=\s|$))\s*(.*)$/s;
const isFraming = (line: string): boolean =>
  /^(?:#.*|;.*|---|\[[\w ."-]{1,80}\]|[^\p{L}\p{N}]{0,4})$/u.test(line);
const PAIR = /(?<![\w.-])([\w.-]{1,80})["']?\s{0,3}[=:]\s{0,3}(?:"([^"]*)"|'([^']*)'|([^\s;,&}]+))/g;

/** Whether the text holds a word that no person would have chosen as a name. */
export function looksRandom(text: string): boolean {
  return (text.match(/[A-Za-z\d]{8,}/g) ?? []).some(
    (word) =>
      word.length >= 20 || (word.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g) ?? []).length >= 2,
  );
}

export function isSensitiveKey(key: string): boolean {
  return OWNED_PASSWORD.test(key) || (SENSITIVE_KEY.test(key) && !PLAIN_KEY.test(key));
}

export function isSecretField({ keys, value }: Field): boolean {
  const key = keys.at(-1) ?? "";
  if (isSensitiveKey(key)) return true;
  if (PLAIN_KEY.test(key)) return SENSITIVE_KEY.test(key) && looksRandom(value);
  return looksRandom(value) || (value.length >= 8 && keys.some(isSensitiveKey));
}

/** Undefined if the text is not made of fields. */
export function fieldsIn(text: string): Field[] | undefined {
  return (jsonFields(text) ?? lineFields(text))?.filter(({ value }) => !NO_VALUE.test(value));
}

/** The secret ones among the `key=value` pairs anywhere in the text, as in a connection string. */
export function secretPairsIn(text: string): string[] {
  return [...text.matchAll(PAIR)]
    .filter(([, key = ""]) => isSensitiveKey(key) && !looksRandom(key))
    .map(([, , double, single, bare]) => double ?? single ?? bare ?? "")
    .filter((value) => value.length >= 4 && !NO_VALUE.test(value));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function jsonFields(text: string): Field[] | undefined {
  if (!/^[[{]/.test(text) || parseJson(text) === undefined) return undefined;
  // Read from the text, since parsing rounds long numbers and drops repeated keys.
  const fields: Field[] = [];
  const keys = [""];
  for (const [token, string, colon] of text.matchAll(
    /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{}]|[^\s,"[\]{}]+/g,
  )) {
    const value = string === undefined ? token : (parseJson(string) as string);
    if (token === "{" || token === "[") keys.push(keys.at(-1) ?? "");
    else if (token === "}" || token === "]") keys.pop();
    else if (!colon) fields.push({ keys: keys.slice(-4), value });
    else keys[keys.length - 1] = value;
    // A token can be a key, as in a map from API keys to their owners.
    if (colon && value.length >= 20 && /^[\w+/=-]*\d[\w+/=-]*$/.test(value)) fields.push({ keys: [], value });
  }
  return fields;
}

function lineFields(text: string): Field[] | undefined {
  const fields: Field[] = [];
  const parents: { key: string; indent: number; isBlock: boolean }[] = [];
  let lastKey: string | undefined;
  for (const line of text.split("\n")) {
    const content = line.trim();
    const indent = line.length - line.trimStart().length;
    if (isFraming(content)) {
      const parent = parents.at(-1);
      // In a block of text `#` opens no comment, and elsewhere a comment may be an old assignment.
      if (parent?.isBlock && indent > parent.indent && /\w/.test(content))
        fields.push({ keys: [parent.key], value: content });
      else if (
        looksRandom(content) ||
        secretPairsIn(content).some((value) => value.length >= 8 && content.endsWith(value))
      )
        fields.push({ keys: [], value: content });
      continue;
    }
    while (!content.startsWith("-") && (parents.at(-1)?.indent ?? -1) >= indent) parents.pop();
    const keys = parents.slice(-3).map(({ key }) => key);
    const [, , key, rest = ""] = FIELD_LINE.exec(content) ?? [];
    // The last line of base64 text has the look of an assignment.
    if (key === undefined || (/^=?$/.test(rest) && content.endsWith("=") && !/^[A-Z_]+$/.test(key))) {
      // Only a list or a block of text under a key explains such a line.
      if (keys.length === 0) return undefined;
      fields.push({ keys, value: unquoted(content.replace(/^-\s+/, "")) });
      continue;
    }
    lastKey = key;
    if (key.length >= 20 && /\d/.test(key) && looksRandom(key)) fields.push({ keys: [], value: key });
    if (NO_VALUE.test(rest)) parents.push({ key, indent, isBlock: /^[|>]/.test(rest) });
    for (const value of new Set([unquoted(rest), unquoted(rest.replace(/\s#.*/s, "").trim())]))
      fields.push({ keys: [...keys, key], value });
  }
  return lastKey !== undefined && (text.includes("\n") || isSensitiveName(lastKey)) ? fields : undefined;
}

/** One line is an assignment only by its name, since a password may hold `=` or `: ` itself. */
function isSensitiveName(key: string): boolean {
  return /^[A-Z_]+$/.test(key) && isSensitiveKey(key);
}

function unquoted(value: string): string {
  const [, double, single] = /^(?:(".*")|'(.*)')\s*(?:,|#.*)?$/s.exec(value) ?? [];
  if (double === undefined) return single?.replaceAll("''", "'") ?? value;
  return (parseJson(double) as string | undefined) ?? double.slice(1, -1);
}
