import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The text for each placeholder. */
export type TemplateRow = Readonly<Record<string, string>>;

export function readTemplate(file: string): string {
  return readFileSync(join(__dirname, "../policies", file), "utf8");
}

/** Writes each `# repeat NAME: ...` to `# end` section once for each of its rows, or not at all. */
export function renderTemplate(
  name: string,
  sections: Readonly<Record<string, readonly TemplateRow[]>>,
): string {
  const section = /^# repeat (\w+): (.*)\n([^]*?)^# end\n\n?/gm;
  const repeat = (_: string, key: string, purpose: string, body: string): string => {
    const fill = (row: TemplateRow): string =>
      body.replace(/<([a-z ]+)>/g, (_, placeholder: string) => escapeHcl(row[placeholder] ?? ""));
    const filled = [...new Set(sections[key]?.map(fill))].sort();
    return filled.length === 0 ? "" : `# F${purpose.slice(1)}\n${filled.join("")}\n`;
  };
  return `${readTemplate(`${name}.hcl`).replace(section, repeat).trimEnd()}\n`;
}

/** Text that stays inside its HCL string, or on its comment's line. The catalog's schema has ruled out globs. */
function escapeHcl(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
