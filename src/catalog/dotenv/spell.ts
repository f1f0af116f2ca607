// Writes a variable so that as many readers as possible get its value back.
import { usageError } from "../../model/errors.js";

/** Always right for a shell that sources the file. `warn` is told which other readers would misread it. */
export function dotenvEntry(
  variable: string,
  text: string,
  warn: (message: string) => void,
): string {
  refuseNul(variable, text);
  const [entry, misreadBy] = spell(variable, text);
  const readers = new Set([
    ...misreadBy,
    // These expand inside any quotes.
    ...(/\$[A-Za-z_{(]|\\\$/.test(text) ? ["dotenv-expand", "Vite"] : []),
    ...(/\$[\w{]|\\\$/.test(text) ? ["Next"] : []),
    ...(/\$\{|\\\\/.test(text) ? ["python-dotenv"] : []),
  ]);
  if (readers.size > 0)
    warn(
      `${[...readers].join(", ")} would misread ${variable} in a dotenv file; a shell that sources it would not, and nor would \`warden run\` or --format json`,
    );
  return entry;
}

export function refuseNul(variable: string, text: string): void {
  if (text.includes("\0"))
    throw usageError(`${variable} holds a NUL, which no variable can`, "use --format json");
}

const OTHER_PARSERS = ["node --env-file", "Vite", "python-dotenv", "Docker Compose"];

function spell(variable: string, text: string): [entry: string, misreadBy: string[]] {
  if (!/['\r]|\\$/.test(text)) return [`${variable}='${text}'\n`, []];
  if (!/["$`\\\r]/.test(text)) return [`${variable}="${text}"\n`, []];
  // The empty quotes keep a further line of the value from reading as an entry of its own.
  const forShell = `${variable}='${text.replaceAll("'", "'\\''").replace(/[\r\n\u2028\u2029]/g, "$&''")}'\n`;
  const forParser = quotedForParser(text);
  // No one spelling suits both. A shell skips the here-document, and dotenv keeps the last entry.
  const end = "#end-of-dotenv-form";
  if (forParser !== undefined && !text.includes(end))
    return [`${forShell}: <<'${end}'\n${variable}=${forParser}\n${end}\n`, OTHER_PARSERS];
  return [forShell, ["dotenv", "dotenv-expand", "Next", ...OTHER_PARSERS]];
}

function quotedForParser(text: string): string | undefined {
  // A final backslash would seem to escape the closing quote.
  if (text.endsWith("\\"))
    return /^[^\s'"`#][^#\r\n\u2028\u2029]*$|^\\$/.test(text) ? text : undefined;
  if (!/"|\\[nr]/.test(text)) return `"${text.replaceAll("\r", "\\r")}"`;
  return /[`\r]/.test(text) ? undefined : `\`${text}\``;
}
