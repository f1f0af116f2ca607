// The projects that a tool call reaches into, whose secrets its output may then hold.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { attempt } from "../os/attempt.js";
import { upward } from "../os/paths.js";
import { CATALOG_NAME } from "./load.js";

/** Past these, a text is a file's content. */
const LONGEST_TEXT = 4096;
const MOST_WORDS = 300;
const WORD = /"([^"]*)"|'([^']*)'|[^\s"'`;|&<>()=]+/g;
const SIGNS = [CATALOG_NAME, ".env", ".env.local"];

/** For each path among the input's texts or their words, the nearest folder that has a catalog or a dotenv file. */
export function projectsNamedIn(input: string, cwd: string, home: string): string[] {
  const texts: string[] = [];
  attempt((): unknown =>
    JSON.parse(input, (_, value: unknown) => {
      if (typeof value === "string") texts.push(value.slice(0, LONGEST_TEXT));
    }),
  );
  const wordsOf = (text: string): string[] =>
    [...text.matchAll(WORD)].map(([word, double, single]) => double ?? single ?? word);
  const words = texts
    .sort((one, other) => one.length - other.length)
    .flatMap((text) => [text, ...wordsOf(text), ...wordsOf(text).flatMap(wordsOf)]);
  const aroundHome = upward(home);
  const isProject = (folder: string): boolean =>
    !aroundHome.includes(folder) && SIGNS.some((name) => existsSync(join(folder, name)));
  const projects = [...new Set(words)]
    .slice(0, MOST_WORDS)
    // A pattern stands for the folder before its first wildcard.
    .map((word) => resolve(cwd, word.replace(/^(~|\$HOME)(?=\/)/, home).replace(/[^/]*\*.*/s, "")))
    .filter((path) => existsSync(path))
    .flatMap((path) => upward(path).find(isProject) ?? []);
  return [...new Set(projects)];
}
