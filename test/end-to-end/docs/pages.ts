import { readFileSync } from "node:fs";

export const read = (page) => readFileSync(page, "utf8");

export function blocks(text, language) {
  const fenced = [...text.matchAll(new RegExp(`^( *)\`\`\`${language}\n([^]*?)^ *\`\`\`$`, "gm"))];
  return fenced.map(([, indent, body]) => body.replace(new RegExp(`^${indent}`, "gm"), ""));
}

/** The text under one second-level heading. */
export function section(page, heading) {
  const text = read(page)
    .split(/^## /m)
    .find((part) => part.startsWith(`${heading}\n`));
  if (!text) throw new Error(`${page} has no section ${heading}`);
  return text;
}
