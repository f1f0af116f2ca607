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

/** `from` and `to` are the offsets of whole lines, less the last line end. */
interface Place {
  line: number;
  from: number;
  to: number;
}

/** How a line was written. The comment that takes its place keeps this, so that it can be put back. */
export interface Style {
  isExported: boolean;
  quote: string;
  /** Its line breaks were written as \n. */
  hasEscapes: boolean;
  /** What follows the value, with its leading space. */
  comment: string;
}

export type ValueLine = Place & {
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
  | (Place & { kind: "moved"; name: string; style: Style })
  | (Place & { kind: "reference"; name: string; bareReferences: string[] })
  /** It has no name where the text may be part of a value. */
  | (Place & { kind: "doubt"; name?: string; reason: string });

const ASSIGNMENT = /[ \t]*(?:export[ \t]+)?([\w.-]+)(?:[ \t]*=|: )[ \t]*/y;
const QUOTED =
  /(?:"(?:\\"|[^"])*"|'(?:\\'|[^'])*'|`(?:\\`|[^`])*`)(?=[ \t]*(?:#[^\r\n]*)?(?:[\r\n]|$))/y;
const BARE_PEM = /-----BEGIN [^\r\n]*(?:\r?\n[A-Za-z0-9+/=]+(?=[\r\n]))*\r?\n-----END [^\r\n]*/y;
const CONTINUED_LINES = /(?:[^\r\n]*\\\r?\n)*[^\r\n]*/y;
const REST_OF_LINE = /([^\r\n]*)(?:\r\n?|\n|$)/y;

export function movedComment(
  name: string,
  lane: string,
  { isExported, quote, hasEscapes, comment }: Style,
): string {
  return `# ${isExported ? "export " : ""}${quote}${name}${hasEscapes ? "\\n" : ""}${quote} is in warden (lane ${lane})${comment}`;
}

/** Leaves out empty lines and other comments. */
export function readDotenv(text: string, isAllowed?: IsAllowed): Statement[] {
  const at = (pattern: RegExp, offset: number): RegExpExecArray | null =>
    Object.assign(pattern, { lastIndex: offset }).exec(text);
  const statements: Statement[] = [];
  let previous: Statement | undefined;
  /** Where a quote that was left open closes, for the readers that look that far. */
  let strayQuoteEnd = 0;
  for (let from = 0, line = 1; from < text.length;) {
    const [head = "", name = ""] = at(ASSIGNMENT, from) ?? [];
    const start = from + head.length;
    const quoted = head ? at(QUOTED, start) : null;
    const [raw = ""] = head
      ? (quoted ?? at(BARE_PEM, start) ?? at(CONTINUED_LINES, start) ?? [])
      : [];
    const [ending = "", rest = ""] = at(REST_OF_LINE, start + raw.length) ?? [];
    const place = { line, from, to: start + raw.length + rest.length };
    const isAssignment =
      head &&
      !mayBeValue(name, raw) &&
      !(mayContinue(previous) && mayEndBase64(previous, name, raw));
    let statement = isAssignment
      ? assignmentAt(place, { name, head, raw, quote: quoted ? raw.charAt(0) : "" }, rest)
      : otherLineAt(place, text.slice(from, place.to));
    if (statement?.kind === "value" && isAllowed?.(parse(`A=${raw}`).A ?? ""))
      statement.isPlain = true;
    if (statement?.kind === "value" && from < strayQuoteEnd && !statement.isPlain)
      statement = doubtful(
        statement,
        "some tools take it for part of the open quote above; close that one",
      );
    const [strayQuote] = quoted ? [] : (/^["'`]/.exec(head ? raw : rest.trimStart()) ?? []);
    if (strayQuote)
      strayQuoteEnd = Math.max(
        strayQuoteEnd,
        text.indexOf(strayQuote, text.indexOf(strayQuote, start) + 1) + 1,
      );
    if (
      statement &&
      statement.name === undefined &&
      !isComment(head + rest) &&
      mayContinue(previous)
    )
      statements[statements.length - 1] = doubtful(
        previous,
        "the next line may be the rest of it; join them, or make that a comment",
      );
    if (statement) statements.push(statement);
    previous = statement;
    const next = start + raw.length + ending.length;
    line += text.slice(from, next).match(/\r\n?|\n/g)?.length ?? 0;
    from = next;
  }
  return statements;
}

export function doubtful(
  { line, from, to, name }: Place & { name?: string },
  reason: string,
): Statement {
  return { kind: "doubt", line, from, to, name, reason };
}

function mayContinue(statement: Statement | undefined): statement is ValueLine {
  return (
    statement?.kind === "value" &&
    !statement.isPlain &&
    !statement.style.quote &&
    !statement.style.comment.trim()
  );
}

function assignmentAt(place: Place, parts: Omit<Assignment, "value">, rest: string): Statement {
  const { name, head, raw, quote } = parts;
  const value = parse(`A=${raw}`).A ?? "";
  const isReference = value.includes("$") && onlyRefers(name, value);
  const reason =
    doubtAboutForm({ ...parts, value }) ??
    (isReference ? undefined : doubtAboutDollar({ ...parts, value }));
  if (reason) return doubtful({ ...place, name }, reason);
  if (isReference)
    return { kind: "reference", ...place, name, bareReferences: bareReferencesIn(value) };
  const comment = quote ? rest : raw.slice(raw.replace(/#.*/s, "").trimEnd().length);
  const style = {
    isExported: /^\s*export\s/.test(head),
    quote,
    hasEscapes: quote === '"' && raw.includes("\\n"),
    comment,
  };
  return {
    kind: "value",
    ...place,
    name,
    value: new Secret(value),
    isPlain: !isSecret({ name, value }),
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

function otherLineAt(place: Place, text: string): Statement | undefined {
  const [, exported, quote = "", name, escape, , comment = ""] = MOVED.exec(text) ?? [];
  if (name)
    return {
      kind: "moved",
      ...place,
      name,
      style: { isExported: !!exported, quote, hasEscapes: !!escape, comment },
    };
  if (isComment(text)) {
    const kind = kindOfSecretIn(text);
    return kind ? doubtful(place, `the comment seems to hold ${kind}; delete it`) : undefined;
  }
  return doubtful(place, "it is not NAME=value; join it to its variable, or make it a comment");
}

/** Right below a value with no quotes, `w==` or `x_Qw=` is likelier its end than a variable. */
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
