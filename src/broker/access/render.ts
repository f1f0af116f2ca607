import type { ServedLane } from "../../model/catalog.js";
import type { Format } from "../../model/delivery.js";
import { usageError } from "../../model/errors.js";
import { type Fields, namedValues } from "../../model/secret.js";

/** The text of a delivery to a file or to stdout. One value is raw unless told otherwise, and several are dotenv. */
export function render(
  { lane, values }: { lane: Pick<ServedLane, "id" | "env" | "files">; values: Fields },
  format: Format | undefined,
  warn: (message: string) => void,
): string {
  const [only, ...others] = values.values();
  if (only && others.length === 0 && (format ?? "raw") === "raw") return only.reveal();
  if (format === "raw") throw usageError(`${lane.id} has several fields`, "choose one with --field");
  const entries = namedValues({ ...lane.env, ...lane.files }, values).map(
    ({ name, secret }) => [name, secret.reveal()] as const,
  );
  if (format === "json") return `${JSON.stringify(Object.fromEntries(entries), null, 2)}\n`;
  return entries.map(([variable, text]) => dotenvEntry(variable, text, warn)).join("");
}

/** Spelt so that a shell that sources the file and a dotenv parser both get the value back, with nothing expanded. */
function dotenvEntry(variable: string, text: string, warn: (message: string) => void): string {
  if (text.includes("\0"))
    throw usageError(`${variable} holds a NUL, which no variable can`, "use --format json");
  if (!/['\r]|\\$/.test(text)) return `${variable}='${text}'\n`;
  if (!/["$`\\\r]/.test(text)) return `${variable}="${text}"\n`;
  // The empty quotes keep a further line of the value from reading as an entry of its own.
  const forShell = `${variable}='${text.replaceAll("'", "'\\''").replace(/[\r\n\u2028\u2029]/g, "$&''")}'\n`;
  const forParser = quotedForParser(text);
  // No one spelling suits both. A shell skips the here-document, and a parser keeps the last entry.
  const end = "#end-of-dotenv-form";
  if (forParser !== undefined && !text.includes(end))
    return `${forShell}: <<'${end}'\n${variable}=${forParser}\n${end}\n`;
  warn(
    `no dotenv parser can hold the quotes in ${variable}; a shell that sources the file can, and so can --format json`,
  );
  return forShell;
}

function quotedForParser(text: string): string | undefined {
  // A final backslash would seem to escape the closing quote.
  if (text.endsWith("\\")) return /^[^\s'"`#][^#\r\n\u2028\u2029]*$|^\\$/.test(text) ? text : undefined;
  if (!/"|\\[nr]/.test(text)) return `"${text.replaceAll("\r", "\\r")}"`;
  return /[`\r]/.test(text) ? undefined : `\`${text}\``;
}
