// Reads "a name, then a value" anywhere in a text: in dotenv, YAML, JSON, TOML, XML, code, flags, headers and prose.
import { isPassphrase, isPlainWord } from "./words.js";

export interface Pair {
  name: string;
  /** As it is written, less its quotes. */
  value: string;
  start: number;
  /**
   * - `quoted`: in quotes or an element, so it is no code;
   * - `line`: without quotes, and the pair is all that its line holds, or is a flag and its argument;
   * - `inline`: without quotes, among other text;
   * - `loose`: only a space or a word such as "is" joins it to the name.
   */
  form: "quoted" | "line" | "inline" | "loose";
}

/** Above any password or token. A longer value is a key, which has armour, or a document. */
const LONGEST_VALUE = 8192;
const QUOTE = String.raw`\\{0,7}["'\x60]`;
const SPACE = String.raw`[ \t]{0,64}`;
/** A line break, with the number or mark that a tool puts before the next line. */
const BREAK = String.raw`${SPACE}\r?\n(?:\n?\d{1,7}[:.])?[\s\d+>→|-]{0,80}`;

/** What may stand between a name and a value that has no quotes. */
const ASSIGNS = [
  // `name: X` and `value: y`, as Kubernetes, XML attributes and lists of objects have them.
  String.raw`(?:${QUOTE})?,?(?:${BREAK}| ${SPACE})?(?:${QUOTE})?(?:Parameter)?[Vv]alue(?:${QUOTE})?${SPACE}[=:]`,
  String.raw`: ${SPACE}[|>][+-]?${BREAK}`,
  // A type, as in `token: str = "..."`.
  String.raw`(?::${SPACE}&?| )[A-Za-z]{3,9}${SPACE}=(?=${SPACE}${QUOTE})`,
  String.raw`(?<=\$\{\w{1,80}):?[-=]`,
  String.raw`(?:${QUOTE})?\]?${SPACE}(?:=>|[:?]?=(?!=)|:(?!:|//))`,
];
/** Before a value in quotes, also: a further argument, a call, a default, a comparison, and the next line. */
const PRECEDES_QUOTE = [
  String.raw`${QUOTE}${SPACE},`,
  String.raw`\(`,
  String.raw`(?:${QUOTE}[\])])?${SPACE}(?:\|\||\?\?|or |[=!]==?)`,
  String.raw`(?:${QUOTE})?${SPACE}[=:]${BREAK}`,
];
const IN_ELEMENT = String.raw`(?:"?>|</key>\s{0,64}<string>)(?:<!\[CDATA\[)?(?=[^<\n]{1,1024}(?:</|\]\]>))`;

/** What joins a name to its value, up to the value's quote. */
export const SIGN = `(?:${IN_ELEMENT}|(?:(?:${PRECEDES_QUOTE.join("|")})(?=${SPACE}${QUOTE})|${ASSIGNS.join("|")})${SPACE})`;
/** As in a prompt or a sentence: "the password for admin is". */
export const WORDY_SIGN = String.raw`[*\x60]{0,2}(?: (?:for|of|to) [\w.@' -]{1,40}?(?::| is:?)| (?:is|was|(?:is )?set to):?|:[*]{1,2}) {1,8}`;
/** As after a flag, and in a table, a Dockerfile or SQL. */
const GAP = String.raw`[*\x60]{0,2}[ \t]{1,64}(?:\| {1,64})?`;

const AFTER_NAME = new RegExp(
  `(?:(${IN_ELEMENT})|${WORDY_SIGN}|(${SIGN})|${GAP})(?:[brfu@]?(${QUOTE}))?`,
  "y",
);
const NAME_START = /(?<=([\w.-]{0,80}))/y;
/** All that stands before a name that opens its line. */
const OPENS_LINE =
  /(?<=(?:^|\n)(?:[\w./-]{1,200}[:-]\d{1,7}[:-]|[ \t]{0,8}(?:L|Line )?\d{1,7}[:.])?[\s\d+>→|#;-]{0,80}(?:(?:export|set|ENV|ARG|declare -x) )?["']?)/y;
/** The next pair of a query, a connection string or a command. */
const NEXT_PAIR =
  /(?:[;&,] ?| --?| )([A-Za-z][A-Za-z_.-]{0,40})(?:(?<=; ?[A-Za-z]+)(?: [A-Za-z]+){1,2})?=| --?[A-Za-z]/g;
/** The last line inside a JSON string goes on with the JSON. */
const STRING_END = /\\*"(?:,\\*"[\w-]*\\*"|[}\])]{1,8}(?:[,;]|\\*"|$)|$).*/;
const SCHEME = /^(?:Bearer|Basic|Token|Bot|ApiKey|Api-Key|Key|SSWS|OAuth) +(?=\S)/i;

/** Tries a sticky pattern at one position. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The name that ends at `nameEnd`. */
export function nameBefore(text: string, nameEnd: number): string {
  return matchAt(NAME_START, text, nameEnd)?.[1] ?? "";
}

/** Undefined if no value follows the name that ends at `nameEnd`. */
export function pairAt(text: string, name: string, nameEnd: number): Pair | undefined {
  const [joint, element, sign, quote] = matchAt(AFTER_NAME, text, nameEnd) ?? [];
  if (joint === undefined) return undefined;
  const line = lineFrom(text, nameEnd + joint.length);
  const [scheme = ""] = SCHEME.exec(line) ?? [];
  const start = nameEnd + joint.length + scheme.length;
  const rest = line.slice(scheme.length);
  const pair = (value: string, form: Pair["form"]): Pair | undefined =>
    value ? { name, value, start, form } : undefined;

  if (element) return pair(rest.slice(0, rest.search(/<\/|\]\]>/)), "quoted");
  const nameStart = nameEnd - name.length;
  const isJoined = sign !== undefined || name.startsWith("-");
  const closing = quote ? closingQuote(rest, quote) : -1;
  if (closing !== -1) return pair(rest.slice(0, closing), isJoined ? "quoted" : "loose");
  if (sign === undefined)
    return pair(firstWord(rest).replace(/[.:]$/, ""), isJoined ? "line" : "loose");

  const isWholeLine = sign.includes("\n") || matchAt(OPENS_LINE, text, nameStart) !== null;
  const uncommented = rest.replace(/\s#.*/, "").replace(STRING_END, "");
  const value = untilNextPair(uncommented, isWholeLine).trimEnd();
  if (isPassphrase(value) || (isWholeLine && !/\s|[,;]$/.test(value))) return pair(value, "line");
  return pair(firstWord(value), "inline");
}

function lineFrom(text: string, start: number): string {
  // Looking a short way first keeps a long line with many names from being read once for each.
  const near = text.slice(start, start + 256);
  const isLongToken = !/[\s"']/.test(near) && /[\w+/=-]{200}/.test(near);
  const ahead = isLongToken ? text.slice(start, start + LONGEST_VALUE) : near;
  const end = ahead.search(/[\r\n]/);
  return end === -1 ? ahead : ahead.slice(0, end);
}

/** `quote` has the backslashes that its level of nesting takes. */
function closingQuote(text: string, quote: string): number {
  let at = text.indexOf(quote);
  while (at > 0 && text[at - 1] === "\\" && text[at - 2] !== "\\") at = text.indexOf(quote, at + 1);
  return at;
}

/** A value that has a line to itself may hold `;` and `&`. */
function untilNextPair(text: string, isWholeLine: boolean): string {
  for (const { 0: opening, 1: name = "", index } of text.matchAll(NEXT_PAIR))
    if (isPlainWord(name.replace(/[_.-]/g, "")) && (!isWholeLine || opening.startsWith(" ")))
      return text.slice(0, index);
  return text;
}

/** Without the punctuation of the text around it. */
function firstWord(text: string): string {
  const [word = ""] = /^(?:(?!\\*["'`](?:[\s,;:)\]}>/]|\\+"|$)|<\/)\S)*/.exec(text) ?? [];
  return word.replace(/[,;)\]}]{1,8}$/, "");
}
