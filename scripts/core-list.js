// Reads the auditor's list from docs/architecture.md, so that the linters hold the code to the manual.
import { readFileSync } from "node:fs";

const manual = readFileSync(new URL("../docs/architecture.md", import.meta.url), "utf8");
const section = manual.split(/^#+ /m).find((text) => text.startsWith("What opens a value"));

/** `a/{b,c}.ts` stands for two paths. One that ends in a slash is a folder. */
function pathsIn(cell) {
  return [...cell.matchAll(/`([^`{]*)(?:\{(.*?)\}([^`]*))?`/g)].flatMap(
    ([, start, choices = "", end = ""]) =>
      choices.split(",").map((choice) => `src/${start}${choice}${end}`),
  );
}

/** `importers` is empty for a file that returns no plain text, which any file may import. */
export const OPENERS = section
  .split("\n")
  .filter((line) => line.startsWith("| `"))
  .flatMap((row) => {
    const [, files, , importers] = row.split("|");
    return pathsIn(files).map((file) => ({ file, importers: pathsIn(importers) }));
  });
