import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unicodeEscape } from "../../../text/text.js";

/** The text for each placeholder, or for one in a comment, further keys of its rule. */
export type TemplateRow = Readonly<Record<string, string | { hcl: string }>>;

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
      body.replace(/(?: \/\* )?<([a-z ]+)>(?: \*\/)?/g, (_, placeholder: string) => {
        const value = row[placeholder] ?? "";
        return typeof value === "string" ? escapeHcl(value) : `, ${value.hcl}`;
      });
    const filled = [...new Set(sections[key]?.map(fill))].sort();
    return filled.length === 0 ? "" : `# F${purpose.slice(1)}\n${filled.join("")}\n`;
  };
  return `${readTemplate(`${name}.hcl`).replace(section, repeat).trimEnd()}\n`;
}

/** Text that stays inside its HCL string, or on its comment's line. The catalog's schema has ruled out globs. */
function escapeHcl(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** Lets a request have only the parameters of one of these lanes. Rules on one path would merge, so they share one. */
export function parameterRules(all: readonly Readonly<Record<string, string>>[]): { hcl: string } {
  // HCL reads on past a `${`, quotes and all.
  const quote = (text: string): string => `"${escapeHcl(text).replace(/[${}]/g, unicodeEscape)}"`;
  const names = [...new Set(all.flatMap((params) => Object.keys(params)))].sort();
  if (names.length === 0) return { hcl: 'denied_parameters = { "*" = [] }' };
  const valuesOf = (name: string): string[] =>
    [...new Set(all.flatMap((params) => params[name] ?? []))].sort();
  const allowed = names.map((name) => `${quote(name)} = [${valuesOf(name).map(quote).join(", ")}]`);
  const required = names
    .filter((name) => all.every((params) => Object.hasOwn(params, name)))
    .map(quote);
  return {
    hcl: `allowed_parameters = { ${allowed.join(", ")} }, required_parameters = [${required.join(", ")}]`,
  };
}
