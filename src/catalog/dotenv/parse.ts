// The library reads the values. This file finds the lines that each came from, and what kind of line each is.
import { parse } from "dotenv";
import type { IsAllowed } from "../../audit/allowed-values.js";
import { couldBeChance } from "../../detect/chance.js";
import { kindOfSecretIn } from "../../detect/find.js";
import { isSecret, onlyRefers } from "../../detect/is-secret.js";
import { bareReferencesIn } from "../../detect/references.js";
import { isForShow } from "../../detect/stand-ins.js";
import { looksRandom } from "../../detect/words.js";
import { Secret } from "../../model/secret.js";
import { MOVED } from "./comments.js";
import { type Assignment, doubtAboutDollar, doubtAboutForm } from "./doubts.js";

/** `from` and `to` are the offsets of whole lines, without the last line end. */
interface LineRange {
  line: number;
  from: number;
  to: number;
}

/** How a line was written. The comment that replaces it keeps this, so that it can be put back. */
export interface Style {
  isExported: boolean;
  quote: string;
  /** Its line breaks were written as \n. */
  hasEscapes: boolean;
  /** What follows the value, with its leading space. */
  comment: string;
}

export type ValueLine = LineRange & {
  kind: "value";
  name: string;
  value: Secret;
  isPlain: boolean;
  /** It reads as a stand-in, such as `test`. */
  mayBeMadeUp: boolean;
  style: Style;
};

export type Statement =
  | ValueLine
  | (LineRange & { kind: "moved"; name: string; style: Style })
  | (LineRange & { kind: "reference"; name: string; bareReferences: string[] })
  /** A line that warden leaves alone. It has no name if the name may be part of a value. */
  | (LineRange & { kind: "doubt"; name?: string; reason: string });

const ASSIGNMENT = /[ \t]*(?:export[ \t]+)?([\w.-]+)(?:[ \t]*=|: )[ \t]*/y;
const QUOTED =
  /(?:"(?:\\"|[^"])*"|'(?:\\'|[^'])*'|`(?:\\`|[^`])*`)(?=[ \t]*(?:#[^\r\n]*)?(?:[\r\n]|$))/y;
const BARE_PEM = /-----BEGIN [^\r\n]*(?:\r?\n[A-Za-z0-9+/=]+(?=[\r\n]))*\r?\n-----END [^\r\n]*/y;
const CONTINUED_LINES = /(?:[^\r\n]*\\\r?\n)*[^\r\n]*/y;
const REST_OF_LINE = /([^\r\n]*)(\r\n?|\n|$)/y;

export function movedComment(name: string, lane: string, style: Style): string {
  const { isExported, quote, hasEscapes, comment } = style;
  const written = `${quote}${name}${hasEscapes ? "\\n" : ""}${quote}`;
  return `# ${isExported ? "export " : ""}${written} is in warden (lane ${lane})${comment}`;
}

/** One line, or several if its value runs on. Without a `head`, all of it is in `rest`. */
interface LineParts extends Omit<Assignment, "value"> {
  rest: string;
  lineEnd: string;
}

function partsAt(text: string, from: number): LineParts {
  const match = (pattern: RegExp, offset: number): string[] | null => {
    pattern.lastIndex = offset;
    return pattern.exec(text);
  };
  const [head = "", name = ""] = match(ASSIGNMENT, from) ?? [];
  const start = from + head.length;
  let raw = "";
  let quote = "";
  if (head) {
    const quoted = match(QUOTED, start);
    raw = (quoted ?? match(BARE_PEM, start) ?? match(CONTINUED_LINES, start))?.[0] ?? "";
    if (quoted) quote = raw.charAt(0);
  }
  const [, rest = "", lineEnd = ""] = match(REST_OF_LINE, start + raw.length) ?? [];
  return { name, head, raw, quote, rest, lineEnd };
}

/** Leaves out empty lines and other comments. */
export function readDotenv(text: string, isAllowed?: IsAllowed): Statement[] {
  const statements: Statement[] = [];
  let previous: Statement | undefined;
  let openQuoteEnd = 0;
  let line = 1;
  let from = 0;
  while (from < text.length) {
    const parts = partsAt(text, from);
    const { head, raw, rest, lineEnd } = parts;
    const content = head + raw + rest;
    const range = { line, from, to: from + content.length };
    let statement = isAssignment(parts, previous)
      ? assignmentAt(range, parts, isAllowed)
      : otherLineAt(range, content);
    if (statement?.kind === "value" && !statement.isPlain && from < openQuoteEnd) {
      const reason = "some tools take it for part of the open quote above; close that one";
      statement = doubtful(statement, reason);
    }
    openQuoteEnd = Math.max(openQuoteEnd, endOfOpenQuote(text, from, parts));
    const isStrayText = statement && statement.name === undefined && !isComment(head + rest);
    if (isStrayText && mayContinue(previous)) {
      const reason = "the next line may be the rest of it; join them, or make that a comment";
      statements[statements.length - 1] = doubtful(previous, reason);
    }
    if (statement) statements.push(statement);
    previous = statement;
    line += (content + lineEnd).match(/\r\n?|\n/g)?.length ?? 0;
    from = range.to + lineEnd.length;
  }
  return statements;
}

function isAssignment({ head, name, raw }: LineParts, previous: Statement | undefined): boolean {
  if (!head || mayBeValue(name, raw)) return false;
  return !(mayContinue(previous) && mayEndBase64(previous, name, raw));
}

/** If the line leaves a quote open, the offset up to which some tools read on. Otherwise 0. */
function endOfOpenQuote(text: string, from: number, { head, raw, quote, rest }: LineParts): number {
  const [open] = /^["'`]/.exec(head ? raw : rest.trimStart()) ?? [];
  if (quote || !open) return 0;
  return text.indexOf(open, text.indexOf(open, from + head.length) + 1) + 1;
}

function doubtful(
  { line, from, to, name }: LineRange & { name?: string },
  reason: string,
): Statement {
  return { kind: "doubt", line, from, to, name, reason };
}

/** Whether the next line could be the rest of this line's secret. */
function mayContinue(statement: Statement | undefined): statement is ValueLine {
  return (
    statement?.kind === "value" &&
    !statement.isPlain &&
    !statement.style.quote &&
    !statement.style.comment.trim()
  );
}

function assignmentAt(range: LineRange, parts: LineParts, isAllowed?: IsAllowed): Statement {
  const { name, head, raw, quote, rest } = parts;
  const value = parse(`A=${raw}`).A ?? "";
  const isReference = value.includes("$") && onlyRefers(name, value);
  const reason =
    doubtAboutForm({ ...parts, value }) ??
    (isReference ? undefined : doubtAboutDollar({ ...parts, value }));
  if (reason) return doubtful({ ...range, name }, reason);
  if (isReference)
    return { kind: "reference", ...range, name, bareReferences: bareReferencesIn(value) };
  const comment = quote ? rest : raw.slice(raw.replace(/#.*/s, "").trimEnd().length);
  const style = {
    isExported: /^\s*export\s/.test(head),
    quote,
    hasEscapes: quote === '"' && raw.includes("\\n"),
    comment,
  };
  return {
    kind: "value",
    ...range,
    name,
    value: new Secret(value),
    isPlain: !isSecret({ name, value }) || isAllowed?.(value) === true,
    mayBeMadeUp: mayBeMadeUp(name, value),
    style,
  };
}

function mayBeMadeUp(name: string, value: string): boolean {
  const [, password] = /^[\w+]+:\/\/[^:/@]*:([^@]+)@[^?]*$/.exec(value) ?? [];
  const text = password ?? value;
  return couldBeChance(text, name) !== false || (isForShow(text) && !looksRandom(text));
}

const isComment = (text: string): boolean => /^\s*(#|$)/.test(text);

function otherLineAt(range: LineRange, text: string): Statement | undefined {
  const [, exported, quote = "", name, escape, , comment = ""] = MOVED.exec(text) ?? [];
  if (name)
    return {
      kind: "moved",
      ...range,
      name,
      style: { isExported: !!exported, quote, hasEscapes: !!escape, comment },
    };
  if (isComment(text)) {
    const kind = kindOfSecretIn(text);
    return kind ? doubtful(range, `the comment seems to hold ${kind}; delete it`) : undefined;
  }
  return doubtful(range, "it is not NAME=value; join it to its variable, or make it a comment");
}

/** Right below a value with no quotes, `w==` or `x_Qw=` is more likely its end than a variable. */
function mayEndBase64({ value }: ValueLine, name: string, raw: string): boolean {
  const completesIt = /^[A-Z\d]{1,3}$/.test(name) && (value.byteLength + name.length + 1) % 4 === 0;
  return /^=\s*$/.test(raw) || (raw.trim() === "" && (/[a-z]/.test(name) || completesIt));
}

/** The last line of a base64 block reads as a name and `=`, and must not be printed as one. */
function mayBeValue(name: string, raw: string): boolean {
  const isMixed = /^[^_]+$/.test(name) && /[a-z]/.test(name) && /[A-Z\d]/.test(name);
  return (
    kindOfSecretIn(name) !== undefined || (isMixed && (/^=?\s*$/.test(raw) || looksRandom(name)))
  );
}
