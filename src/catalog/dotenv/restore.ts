// Puts values back where `import` left a comment.
import { WardenError } from "../../model/errors.js";
import type { NamedSecret } from "../../model/secret.js";
import type { LineEdit } from "./file.js";
import { readDotenv, type Statement, type Style } from "./parse.js";
import { dotenvEntry } from "./spell.js";

/** A value with no comment goes at the end. A line that was typed in since is a conflict. */
export function editsToRestore(
  file: string,
  text: string,
  values: readonly NamedSecret[],
  warn: (message: string) => void,
): LineEdit[] {
  const statements = new Map<string | undefined, Statement[]>();
  for (const each of readDotenv(text))
    statements.set(each.name, [...(statements.get(each.name) ?? []), each]);
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const edits: LineEdit[] = [];
  const added: string[] = [];
  for (const value of values) {
    const lines = statements.get(value.name) ?? [];
    const spelt = (style?: Style): string => spellAs(value, style, warn).replaceAll("\n", lineEnd);
    const last = lines.at(-1);
    if (last?.kind === "value" && last.value.equals(value.secret)) continue;
    const typed = lines.findLast((line) => setsAnother(line, value));
    // `readDotenv` doubts a line that needs unusual quoting, even one that an earlier export wrote.
    if (typed && text.includes(spellAs(value, undefined, () => undefined) + lineEnd)) continue;
    if (typed)
      throw new WardenError(
        "conflict",
        `${file}:${typed.line} sets ${value.name} to another value than warden has; nothing has changed`,
        "delete that line, or store it with `warden import --replace`",
      );
    const slots = lines.filter((line) => line.kind === "moved");
    const isLeftEmpty = last?.kind === "value" && last.value.byteLength === 0;
    for (const { from, to, style } of isLeftEmpty ? [...slots, last] : slots)
      edits.push({ from, to, text: spelt(style) });
    if (!isLeftEmpty && last?.kind !== "moved") added.push(spelt() + lineEnd);
  }
  const gap = text === "" || text.endsWith("\n") ? "" : lineEnd;
  if (added.length > 0)
    edits.push({ from: text.length, to: text.length, text: gap + added.join("") });
  return edits;
}

function setsAnother(line: Statement, { secret }: NamedSecret): boolean {
  return line.kind === "value"
    ? line.value.byteLength > 0 && !line.value.equals(secret)
    : line.kind !== "moved";
}

/** As the line was written, if every reader still gets the value from that. */
function spellAs(
  { name, secret }: NamedSecret,
  style: Style | undefined,
  warn: (message: string) => void,
): string {
  const text = secret.reveal();
  const { isExported = false, comment = "" } = style ?? {};
  const quote = style?.quote ?? (/^[\w@%+=:,./-]*$/.test(text) ? "" : "'");
  const written = style?.hasEscapes ? text.replaceAll("\n", "\\n") : text;
  const line = `${isExported ? "export " : ""}${name}=${quote}${written}${quote}${comment}`;
  const [read, ...others] = readDotenv(line);
  // A stored reference is one that an import took as it was written.
  if (read?.kind === "reference" && others.length === 0) return line;
  if (read?.kind === "value" && others.length === 0 && read.value.equals(secret)) return line;
  const entry = dotenvEntry(name, text, warn).slice(0, -1);
  return `${comment.trim() ? `${comment.trim()}\n` : ""}${isExported ? "export " : ""}${entry}`;
}
