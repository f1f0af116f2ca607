// OpenAI's patch format, and the ways in which a call carries one.
import type { Change } from "../../mask/restore/slots.js";

export interface FileEdit extends Change {
  /** As the call names it. */
  path: string;
  movesTo?: string;
}

const SECTION = /^\*\*\* (Add|Update|Delete) File: (.+)\n/m;
const HEREDOC =
  /^\s*apply_patch <<\s?(['"])(\w+)\1\n(\*\*\* Begin Patch\n.*\n\*\*\* End Patch)\n\2\s*$/s;
const LITERAL = /(["'`])(?:\\n|\s)*\*\*\* Begin Patch.*\*\*\* End Patch(?:\\n|\s)*\1/s;
/**
 * A script that does nothing but apply a patch, with white space removed and `§` for the patch.
 * Any other code in it could send the patch, and so a value, elsewhere.
 */
const ONLY_PATCHES =
  /^(?:\/\/@exec:\{[^}]*\})?(?:(?:const|let)(\w+)=§;?)?(?:(?:const|let)\w+=)?(?:text\()?awaittools\.apply_patch\((?:§|\1)\)\)?;?(?:text\(\w+\);?)?$/;

export function editsOfPatch(patch: string): FileEdit[] {
  const [, ...parts] = patch.split(SECTION);
  const edits: FileEdit[] = [];
  for (let at = 0; at < parts.length; at += 3) {
    const [action, path = "", body = ""] = parts.slice(at, at + 3);
    const lines = (text: string, start: RegExp): string =>
      text
        .split("\n")
        .flatMap((line) => (start.test(line) ? line.slice(1) : []))
        .join("\n");
    // A line after `@@` is context too. Models leave the space off an empty line.
    const hunks = body.replace(/^@@ (.+)/gm, "@@\n $1\n@@").split(/^(?:@@|\*\*\* ).*\n?/m);
    edits.push({
      path: path.trim(),
      movesTo: /^\*\*\* Move to: (.+)/m.exec(body)?.[1],
      quoted: hunks.map((hunk) => lines(hunk.replace(/\n+$/, ""), /^(?:[ -]|$)/)),
      removed: action === "Add" ? undefined : [lines(body, /^-/)],
      added: [lines(body, /^\+/)],
    });
  }
  return edits;
}

/** A value as a patch spells it: each further line gets the sign of the line that `slot` is on. */
export function inPatch(patch: string, value: string, slot: string): string {
  if (!value.includes("\n")) return value;
  const lineStart = patch.lastIndexOf("\n", patch.indexOf(slot)) + 1;
  return value.replaceAll("\n", `\n${patch.charAt(lineStart)}`);
}

/** Codex applies such a command itself, and starts no shell. */
export function patchInCommand(command: string): string | undefined {
  const [, , delimiter = "", patch] = HEREDOC.exec(command) ?? [];
  return patch?.includes(`\n${delimiter}\n`) ? undefined : patch;
}

export function patchInScript(script: string): string | undefined {
  const [literal, quote = ""] = LITERAL.exec(script) ?? [];
  if (!literal || !ONLY_PATCHES.test(script.replace(literal, "§").replace(/\s/g, "")))
    return undefined;
  const unescaped = literal.slice(1, -1).replace(/\\./gs, "");
  if (unescaped.includes(quote) || (quote === "`" && unescaped.includes("${"))) return undefined;
  return literal
    .slice(1, -1)
    .replace(/\\(?:(u[\da-fA-F]{4}|[nrt])|.)/gs, (escape, known) =>
      known ? (JSON.parse(`"${escape}"`) as string) : escape.slice(1),
    );
}

/** Escapes a value for a JavaScript string with any kind of quotes. */
export function inScript(value: string): string {
  return value.replace(/[\\"'`]|\$(?=\{|$)/g, "\\$&").replaceAll("\n", "\\n");
}
