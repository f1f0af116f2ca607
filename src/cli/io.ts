import { type Failure, usageError } from "../model/errors.js";
import { printable } from "../text/text.js";
import { writeAll } from "../os/files.js";
import type { Env } from "../os/folders.js";
import { isTerminal } from "../os/terminal.js";

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };
export type Colour = keyof typeof COLOURS;
export type Cell = string | { text: string; colour: Colour };

/** warden's own input and output. Data goes to stdout and everything else to stderr. */
export class Io {
  constructor(private readonly env: Env) {}

  /** Exact text to stdout. */
  raw(text: string): void {
    writeAll(1, text);
  }

  /** Exact text to stderr. */
  rawError(text: string): void {
    writeAll(2, text);
  }

  /** Lines of data, with control characters escaped. */
  print(...lines: string[]): void {
    this.raw(lines.map((line) => `${printable(line)}\n`).join(""));
  }

  json(data: unknown): void {
    this.raw(`${JSON.stringify(data, null, 2)}\n`);
  }

  /** A message on stderr, then indented details. */
  note(message: string, ...details: string[]): void {
    const lines = [`warden: ${message}`, ...details.map((line) => `  ${line}`)];
    this.rawError(lines.map((line) => `${printable(line)}\n`).join(""));
  }

  error({ code, message, hint, commands }: Failure, asJson: boolean): void {
    if (asJson) {
      const error = { code, message, hint: [hint, ...commands].join("\n") };
      this.rawError(`${JSON.stringify({ error })}\n`);
      return;
    }
    const lead = this.painter(2)(code === "refused" ? "warden: refused:" : "warden:", "red");
    const lines = [message, `hint: ${hint}`, ...commands.map((command) => `  ${command}`)];
    this.rawError(`${lead} ${lines.map(printable).join("\n")}\n`);
  }

  /** Aligned columns. An empty `header` prints none. */
  table(header: readonly string[], rows: readonly (readonly Cell[])[]): void {
    const paint = this.painter(1);
    const heading =
      header.length > 0 ? [header.map((text): Cell => ({ text, colour: "bold" }))] : [];
    const all = [...heading, ...rows];
    // Column by column, since a cold call for each cell would be most of the time for a large catalog.
    let lines = all.map(() => "");
    for (let at = 0, columns = all[0]?.length ?? 0; at < columns; at++) {
      const cells = all.map((row) => row[at] ?? "");
      const raw = cells.map((cell) => (typeof cell === "string" ? cell : cell.text));
      const texts = printable(raw.join("")) === raw.join("") ? raw : raw.map(printable);
      const width = texts.reduce((widest, text) => Math.max(widest, text.length), 0) + 2;
      lines = texts.map((text, line) => {
        const cell = cells[line];
        const shown = typeof cell === "object" ? paint(text, cell.colour) : text;
        return (lines[line] ?? "") + shown.padEnd(width + shown.length - text.length);
      });
    }
    this.raw(lines.map((line) => `${line.trimEnd()}\n`).join(""));
  }

  async readStdin(limit: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > limit) {
        throw usageError(`the input is over the limit of ${limit} bytes`, "check what is piped in");
      }
    }
    return Buffer.concat(chunks);
  }

  private painter(fd: number): (text: string, colour: Colour) => string {
    const coloured = !this.env.NO_COLOR && this.env.TERM !== "dumb" && isTerminal(fd);
    return (text, colour) => (coloured ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text);
  }
}
