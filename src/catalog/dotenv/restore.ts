// Puts values back where `import` left a comment.
import type { NamedSecret } from "../../model/secret.js";
import type { LineEdit } from "./file.js";
import { readDotenv, type Statement, type Style } from "./parse.js";
import { dotenvEntry } from "./spell.js";

/** A value with no comment goes at the end, where it wins as it did when warden delivered it. */
export function editsToRestore(
  text: string,
  values: readonly NamedSecret[],
  warn: (message: string) => void,
): LineEdit[] {
  const statements = new Map<string | undefined, Statement[]>();
  for (const each of readDotenv(text))
    statements.set(each.name, [...(statements.get(each.name) ?? []), each]);
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const [edits, added] = [[] as LineEdit[], [] as string[]];
  for (const value of values) {
    const lines = statements.get(value.name) ?? [];
    const spelt = (style?: Style): string => spellAs(value, style, warn).replaceAll("\n", lineEnd);
    const last = lines.at(-1);
    if (last?.kind === "value" && last.value.equals(value.secret)) continue;
    const slots = lines.flatMap((line) =>
      line.kind === "moved" || (line === last && line.kind === "value" && line.value.byteLength === 0)
        ? line
        : [],
    );
    edits.push(...slots.map(({ from, to, style }) => ({ from, to, text: spelt(style) })));
    if (!last || slots.at(-1) !== last) added.push(spelt() + lineEnd);
  }
  const gap = text === "" || text.endsWith("\n") ? "" : lineEnd;
  const appended =
    added.length > 0 ? [{ from: text.length, to: text.length, text: gap + added.join("") }] : [];
  return [...edits.sort((a, b) => a.from - b.from), ...appended];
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
  return `${comment ? `${comment.trim()}\n` : ""}${isExported ? "export " : ""}${entry}`;
}
