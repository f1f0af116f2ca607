// Why readers would disagree on a line: dotenv, Node, Vite, Next, python-dotenv, Docker Compose and a shell.
import { FILLER, MARKER_PREFIX } from "../../model/marker.js";
import { belongsToOtherTool } from "../../detect/references.js";
import { hijacksProcess, VARIABLE_NAME } from "../../model/catalog/variables.js";

/** A line's parts. `raw` is the value with its quotes, and `value` is what dotenv makes of that. */
export interface Assignment {
  name: string;
  head: string;
  raw: string;
  quote: string;
  value: string;
}

/** Linux refuses to start a program that has a longer `NAME=value`. */
const MAX_VARIABLE_BYTES = 128 * 1024 - 1;
const BY_HAND = "store the real value with `warden set`, and delete the line";

/** Each reason says how to fix the line. None may quote it. */
export function doubtAboutForm({ name, head, raw, quote, value }: Assignment): string | undefined {
  if (!VARIABLE_NAME.test(name)) return "its name is not letters, digits and _; rename it";
  if (hijacksProcess(name))
    return "warden is forbidden to set it, as it changes what a process runs or trusts; your own loader still does";
  if (!head.includes("=")) return "only some tools read NAME: value; write it with =";
  if (Buffer.byteLength(`${name}=${value}`) > MAX_VARIABLE_BYTES)
    return "it is over the limit of 128 KiB for a variable; keep it in a file of its own";
  if (value.includes(MARKER_PREFIX) || value.includes(FILLER))
    return `it holds warden's mask marker; ${BY_HAND}`;
  if (belongsToOtherTool(value) || name.startsWith("DOTENV_PUBLIC_KEY"))
    return "it is another tool's ciphertext or reference; to move it, pipe that tool's output into `warden set`";
  return quote
    ? doubtInQuotes(raw, quote, value)
    : doubtWithoutQuotes(raw, head.includes("export"));
}

function doubtInQuotes(raw: string, quote: string, value: string): string | undefined {
  const escapes = quote === '"' ? /\\(?!n)/ : new RegExp(`\\\\[\\\\${quote}]`);
  if (escapes.test(raw))
    return `tools read its backslashes differently; write it in other quotes without escapes, or ${BY_HAND}`;
  return quote === "`" && !/['"]/.test(value)
    ? `a shell takes its backticks for a command; use single quotes, or ${BY_HAND}`
    : undefined;
}

function doubtWithoutQuotes(raw: string, isExported: boolean): string | undefined {
  if (/^["'`]/.test(raw)) return "its quote is not closed at the end of a line; close it there";
  if (/[\r\n]|^[{[]\s*$|^-----BEGIN (?!.*-----END)|\\$/.test(raw))
    return "it runs over several lines; put it in quotes";
  if (/^[^#]*[^\s#]#|^#\S/.test(raw))
    return "tools disagree on whether its # starts a comment; put it in quotes";
  const text = raw.replace(/#.*/, "").trim();
  return /;\s*export\b|\s[A-Z_][A-Z_\d]*=|`/.test(text) || (isExported && /[\s;]/.test(text))
    ? "a shell reads more than one value or command in it; give each variable a line, and put its value in quotes"
    : undefined;
}

/** For a value that does more than refer to other variables. Some loaders expand even inside single quotes. */
export function doubtAboutDollar({ quote, value }: Assignment): string | undefined {
  if (!(quote === "'" ? /\$[\w{(]|\\\$/ : /\$.|\\\$/s).test(value)) return undefined;
  return /\$\{/.test(value)
    ? "it mixes references with what may be a secret; give that part a variable of its own"
    : `tools read its $ differently; write a reference as \${NAME}, or ${BY_HAND}`;
}
