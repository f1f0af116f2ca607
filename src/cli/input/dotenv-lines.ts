// What `set`, `unset` and `request` share: their choice of lane, and a look at the lane's dotenv file.
import { existsSync } from "node:fs";
import { editLines, readDotenvFile } from "../../catalog/dotenv/file.js";
import { readDotenv, type Statement } from "../../catalog/dotenv/parse.js";
import { decodeText } from "../../model/decode.js";
import { explain } from "../../model/errors.js";
import type { Cli } from "../cli.js";
import type { Command } from "../command.js";

export interface LaneOptions {
  lane?: string;
  env?: string;
}

export function addLaneOptions(command: Command): Command {
  return command
    .option("--lane <lane>", "default: the one that stands for the nearest dotenv files")
    .option("--env <name>", "the MODE of .env.MODE, for a value of that environment alone");
}

function linesOf(file: string, name: string): { bytes: Buffer; text: string; lines: Statement[] } {
  const bytes = existsSync(file) ? readDotenvFile(file) : Buffer.alloc(0);
  const text = decodeText(bytes, file, "usage");
  return { bytes, text, lines: readDotenv(text).filter((line) => line.name === name) };
}

/** The value is stored by now, so trouble with a file is only a warning. */
function warningOnly(cli: Cli, work: () => void): void {
  try {
    work();
  } catch (error) {
    cli.io.note(`warning: ${explain(error).message}`);
  }
}

/** A line in the lane's own file is left with no effect, and may hold a secret. */
export function noteStaleLine(cli: Cli, name: string, file: string): void {
  warningOnly(cli, () => {
    const last = linesOf(file, name).lines.at(-1);
    if (!last || last.kind === "moved" || (last.kind === "value" && last.value.byteLength === 0))
      return;
    cli.io.note(
      `${cli.nameOf(file)}:${last.line} sets ${name} too, and warden's value now wins; delete that line`,
    );
  });
}

/** Takes out the comment that says where a variable went. */
export function removeComment(cli: Cli, name: string, file: string): void {
  warningOnly(cli, () => {
    const { bytes, text, lines } = linesOf(file, name);
    const edits = lines.flatMap((line) => {
      if (line.kind !== "moved") return [];
      const kept = line.style.comment.trim();
      const lineEnd = kept ? "" : (/^\r?\n/.exec(text.slice(line.to, line.to + 2))?.[0] ?? "");
      return { from: line.from, to: line.to + lineEnd.length, text: kept };
    });
    editLines(file, bytes, edits);
  });
}
