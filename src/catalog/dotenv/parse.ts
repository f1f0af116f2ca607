// The library reads the values. This file finds the lines that each came from, which `--remove` needs,
// and holds back those that the library would read differently from a shell, which could cut a value short.
import { parse } from "dotenv";
import { isHarmless } from "../../mask/classifier.js";
import { pastedSecret } from "../../mask/pasted.js";
import { MAX_VALUE_BYTES, Secret } from "../../model/secret.js";
import { hijacksProcess, VARIABLE_NAME } from "../../model/variables.js";

export interface LineSpan {
  line: number;
  /** Offsets of whole lines. */
  from: number;
  to: number;
}

export interface Variable extends LineSpan {
  name: string;
  value: Secret;
  isPlain: boolean;
  /** It holds `$NAME` or `${NAME}`, which is stored as written. */
  hasReference: boolean;
}

export interface SkippedLine {
  line: number;
  /** Absent where the text may be part of a value. */
  name?: string;
  reason: string;
  /** The line may still hold a secret. */
  holdsValue: boolean;
}

interface DotenvContent {
  variables: Variable[];
  skipped: SkippedLine[];
}

const EMPTY = "it is empty";

const ASSIGNMENT = /[ \t]*(?:export[ \t]+)?([\w.-]+)(?:[ \t]*=|: )[ \t]*/y;
const QUOTED = /(?:"(?:\\"|[^"])*"|'(?:\\'|[^'])*'|`(?:\\`|[^`])*`)(?=[ \t]*(?:#[^\r\n]*)?(?:[\r\n]|$))/y;
const BARE_PEM = /-----BEGIN [^\r\n]*(?:\r?\n[A-Za-z0-9+/=]+(?=[\r\n]))*\r?\n-----END [^\r\n]*/y;
const REST_OF_LINE = /(?:[^\r\n]*\\\r?\n)*[^\r\n]*/y;
const LINE = /[^\r\n]*(?:\r\n?|\n|$)/y;

export function readDotenv(text: string): DotenvContent {
  const at = (pattern: RegExp, offset: number): RegExpExecArray | null =>
    Object.assign(pattern, { lastIndex: offset }).exec(text);
  const read: Variable[] = [];
  const skipped: SkippedLine[] = [];
  for (let from = 0, line = 1; from < text.length;) {
    const head = at(ASSIGNMENT, from);
    const start = from + (head?.[0].length ?? 0);
    const quoted = head && at(QUOTED, start);
    const raw = head ? ((quoted ?? at(BARE_PEM, start) ?? at(REST_OF_LINE, start))?.[0] ?? "") : "";
    const to = start + raw.length + (at(LINE, start + raw.length)?.[0].length ?? 0);
    const name = head?.[1] ?? "";
    if (head && !mayBeValue(name, raw)) {
      const value = parse(`A=${raw}`).A ?? "";
      const reason = nameProblem(name) ?? valueProblem(raw, value, quoted !== null);
      const hasReference = !raw.startsWith("'") && /\$(\{|[A-Z_]{3})/.test(value);
      // A forbidden variable is a setting, though a proxy's address may have a password in it.
      const holdsValue = reason !== EMPTY && (!hijacksProcess(name) || pastedSecret(value) !== undefined);
      const isPlain = !reason && isHarmless(name, value);
      if (reason) skipped.push({ line, name, reason, holdsValue });
      else read.push({ line, from, to, name, value: new Secret(value), isPlain, hasReference });
    } else if (!/^\s*(#|$)/.test(text.slice(from, to)))
      skipped.push({ line, reason: "it is not NAME=value", holdsValue: true });
    line += text.slice(from, to).match(/\r\n?|\n/g)?.length ?? 0;
    from = to;
  }
  return withoutOverridden(read, skipped);
}

/** The last line that sets a name wins, as it does for every dotenv reader. */
function withoutOverridden(read: Variable[], skipped: SkippedLine[]): DotenvContent {
  const inOrder = [...read, ...skipped].sort((a, b) => a.line - b.line);
  const last = new Map(inOrder.map((statement) => [statement.name, statement]));
  const variables = read.filter(({ name, line, value }) => {
    const winner = last.get(name);
    if (winner && "value" in winner && winner.value.equals(value)) return true;
    skipped.push({ line, name, reason: `line ${winner?.line ?? line} sets it again`, holdsValue: true });
    return false;
  });
  return { variables, skipped: skipped.sort((a, b) => a.line - b.line) };
}

/** The last line of a base64 block reads as a name and `=`, and must not be printed as one. */
function mayBeValue(name: string, raw: string): boolean {
  return (
    pastedSecret(name) !== undefined ||
    (/^=?\s*$/.test(raw) && /^[^_]+$/.test(name) && /[a-z]/.test(name) && /[A-Z\d]/.test(name))
  );
}

function nameProblem(name: string): string | undefined {
  if (!VARIABLE_NAME.test(name)) return "its name is not letters, digits and _";
  return hijacksProcess(name) ? "it is forbidden, since it changes what a process runs or trusts" : undefined;
}

function valueProblem(raw: string, value: string, isQuoted: boolean): string | undefined {
  if (Buffer.byteLength(value) > MAX_VALUE_BYTES) return `it is over the limit of ${MAX_VALUE_BYTES} bytes`;
  if (isQuoted) {
    // In "C:\new\dir" the library would take \n for a line break.
    const isMixed = value.includes("\\") && /\\[nr]/.test(raw);
    const hasEscapes = raw.startsWith('"')
      ? isMixed || /\\["\\$]/.test(value)
      : value.includes(`\\${raw[0] ?? ""}`);
    if (hasEscapes)
      return "tools read its backslashes differently; write it in other quotes, without escapes";
  } else {
    if (/^["'`]/.test(raw)) return "its quote is not closed at the end of a line";
    if (/[\r\n]|^[{[]\s*$|^-----BEGIN (?!.*-----END)/.test(raw))
      return "it runs over several lines; put it in quotes";
    if (/^[^#]*[^\s#]#|^#\S/.test(raw))
      return "tools disagree on whether its # starts a comment; put it in quotes";
  }
  return value === "" ? EMPTY : undefined;
}

export function withoutLines(text: string, spans: readonly LineSpan[]): string {
  return (
    spans.map(({ from }, at) => text.slice(spans[at - 1]?.to ?? 0, from)).join("") +
    text.slice(spans.at(-1)?.to ?? 0)
  );
}
