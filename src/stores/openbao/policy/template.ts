import { readFileSync } from "node:fs";
import { join } from "node:path";
import { escapeHcl } from "../hcl.js";

/** Placeholder: text. */
export type Row = Readonly<Record<string, string>>;

export function readTemplate(file: string): string {
  return readFileSync(join(__dirname, "../policies", file), "utf8");
}

/** Writes each `# repeat NAME: ...` to `# end` section once for each of its rows, or not at all. */
export function renderTemplate(name: string, sections: Readonly<Record<string, readonly Row[]>>): string {
  const section = /^# repeat (\w+): (.*)\n([^]*?)^# end\n\n?/gm;
  const text = readTemplate(`${name}.hcl`).replace(
    section,
    (_, key: string, purpose: string, body: string) => {
      const fill = (row: Row): string =>
        body.replace(/<([a-z ]+)>/g, (_, placeholder: string) => escapeHcl(row[placeholder] ?? ""));
      const filled = [...new Set(sections[key]?.map(fill))].sort();
      return filled.length === 0 ? "" : `# F${purpose.slice(1)}\n${filled.join("")}\n`;
    },
  );
  return `${text.trimEnd()}\n`;
}
