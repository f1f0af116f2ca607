import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HARNESSES } from "../../src/harness/harnesses.js";

const SOURCE = join(import.meta.dirname, "../../src");
const codeOf = (file: string) =>
  readFileSync(join(SOURCE, file), "utf8").replace(/^\s*(\/\/|\/\*\*|\*).*/gm, "");
const isInOwnFolder = (file: string) =>
  HARNESSES.some(({ name }) => file.startsWith(`harness/${name}/`));
const OTHER_FILES = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter(
  // The list of editors has Cursor as a fork of VS Code.
  (file) => file.endsWith(".ts") && !isInOwnFolder(file) && file !== "harness/always/editors.ts",
);

/** The files outside the harnesses' folders whose code matches. */
const filesWith = (pattern: RegExp) => OTHER_FILES.filter((file) => pattern.test(codeOf(file)));

test.each(HARNESSES)("only $title's folder knows where it keeps its files", ({ name }) => {
  expect(
    filesWith(new RegExp(`["'\`/~ |]\\.${name}\\b|["'\`/]${name}[/\\\\]+(?!harness\\.js)`)),
  ).toEqual([]);
});

test.each(HARNESSES)("only $title's folder knows its variables", (harness) => {
  const { markers, folders, credentials, session } = harness;
  const inPatterns = JSON.stringify([folders, credentials]).match(/(?<=\$)(?!XDG_)\w+/g) ?? [];
  const own = [
    ...markers.map(({ variable }) => variable),
    ...inPatterns,
    ...Object.keys(session?.isolationVariables ?? {}),
    session?.transcripts.temporaryVariable,
  ].filter(Boolean);
  // The names that a catalog may not set are part of its format, and do not follow the harnesses.
  const files = filesWith(new RegExp(`\\b(${own.join("|")})\\b`));
  expect(files.filter((file) => file !== "model/catalog/variables.ts")).toEqual([]);
});

test("only the list imports from a harness's folder, and no code compares a harness's name", () => {
  const names = HARNESSES.map(({ name }) => name).join("|");
  expect(filesWith(new RegExp(`"\\.[^"]*/(${names})/[^"]*\\.js"`))).toEqual([
    "harness/harnesses.ts",
  ]);
  expect(filesWith(new RegExp(`"(${names})"`))).toEqual([]);
});

test.each(HARNESSES)("$title's description loads nothing heavy", ({ name }) => {
  const imports = codeOf(`harness/${name}/harness.ts`).matchAll(/^import (?!type)[^;]*"(.*)";/gm);
  for (const [, path] of imports) expect(path).toMatch(/\/protocol\.js$/);
});
