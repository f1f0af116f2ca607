// Whether a file or a variable holds a secret now, and on which lines.
import { relative } from "node:path";
import { readAllowed } from "../audit/allowed-values.js";
import type { Field } from "../detect/fields.js";
import { readsAsName } from "../detect/names.js";
import { hasRealPart } from "../detect/parts.js";
import { isPlainText } from "../detect/words.js";
import type { Leak, JudgedLine } from "../model/shell/hook-finding.js";
import { printable } from "../text/text.js";
import { type Env, findFolders, type Folders, homeFolder } from "../os/folders.js";
import type { Format } from "./places.js";
import { ProjectFiles } from "./project-files.js";
import { MAX_JUDGED_BYTES, readText } from "./read.js";
import { secretsOfFile, secretsOfVariables } from "./secrets.js";

/** With more secrets than this, every line counts as one. */
const MOST_LOCATED = 200;
const MOST_FILES_NAMED = 20;
/** Not the last line of base64 text, which has the look of an assignment. */
const ASSIGNMENT = /^\s*(?:#\s*)?(?:export\s+)?([A-Za-z_][\w.-]{0,80})\s*=(?!=*$)/;

const PEM_ARMOUR = /^-----(?:BEGIN|END) [A-Z ]+-----$/;
/** A value that says that it is for show, such as `test-secret`. */
const FOR_TESTS =
  /^(?=(?:.*[-_ ])?(?:test|testing|dev|dummy|fake|mock|sample)(?:[-_ ]|$))[a-z_ -]{1,64}\d{0,3}$/i;

type SecretLocations = Pick<Leak, "names" | "keys" | "lines" | "wholeFile">;

/** One may also just spell out its name, as `discord-client-secret` does. */
function isForTests({ name, value }: Field): boolean {
  const lettersOf = (text: string): string => text.toLowerCase().replace(/api|[-_ ]/g, "");
  return lettersOf(value) === lettersOf(name) || (FOR_TESTS.test(value) && isPlainText(value));
}

/** Leaves out stock defaults and test values. A session can mask one at no cost, but the hook would deny the whole file. */
function worthWithholding(secrets: readonly Field[], folders: Folders): Field[] {
  const real = secrets.filter((field) => hasRealPart(field) && !isForTests(field));
  const isAllowed = real.length > 0 ? readAllowed(folders) : undefined;
  return real.filter(({ value }) => !isAllowed?.(value));
}

/** The names of those that hold a secret. */
export function secretVariables(variables: Env, folders: Folders): string[] {
  return worthWithholding(secretsOfVariables(variables), folders).map(({ name }) => name);
}

/** Undefined when the text holds no secret. Without a format, all of it is one. */
export function secretsInText(
  text: string,
  format: Format | undefined,
  folders: Folders,
): SecretLocations | undefined {
  const secrets = format && worthWithholding(secretsOfFile(text, format), folders);
  if (secrets?.length === 0) return undefined;
  const names = new Set(
    secrets?.map(({ name }) => name).filter((name) => name && readsAsName(name)),
  );
  // The empty mark is on every line.
  const canLocate = secrets && secrets.length <= MOST_LOCATED;
  const marks = canLocate ? secrets.flatMap((each) => marksOf(each, text)) : [""];
  const lines = text.split("\n").map((line): JudgedLine => {
    const [, name = ""] = ASSIGNMENT.exec(line) ?? [];
    const isName = names.has(name) || (/^[A-Z][A-Z\d_]*$/.test(name) && readsAsName(name));
    const isSecret =
      line.trim() !== "" && (names.has(name) || marks.some((mark) => line.includes(mark)));
    return { text: line, isSecret, name: isName ? name : undefined };
  });
  return { names: [...names], keys: secrets && keysAbove(marks, text), lines, wholeFile: lines };
}

/** The keys on the way to any of the marks. Undefined if the text is not JSON. */
function keysAbove(marks: readonly string[], text: string): string[] | undefined {
  const isMarked = (value: unknown): boolean =>
    marks.some((mark) => JSON.stringify(value).includes(mark));
  const keys = new Set<string>();
  try {
    // From the leaves up, each value is replaced by whether it holds a secret.
    JSON.parse(text, (key, value: unknown) => {
      const isBranch = typeof value === "object" && value !== null;
      const holds =
        isMarked(key) || (isBranch ? Object.values(value).includes(true) : isMarked(value));
      if (holds) keys.add(key);
      return holds;
    });
    return keys.size > 0 ? [...keys] : undefined;
  } catch {
    return undefined;
  }
}

/** The texts that show a line to hold the value. Where the file escapes the value, that is its longest word. */
function marksOf({ value }: Field, text: string): string[] {
  const pieces = value.split("\n").flatMap((piece) => piece.trim().replace(PEM_ARMOUR, "") || []);
  if (pieces.length > MOST_LOCATED) return [""];
  return pieces.map((piece) => {
    const words = (piece.match(/\w+/g) ?? []).sort((a, b) => b.length - a.length);
    return [piece, ...words.slice(0, 1)].find((mark) => text.includes(mark)) ?? "";
  });
}

/** For `setup` and `check`: a sentence that names the project's files that hold a secret, if any does. */
export function describePlainFiles(folder: string, env: Env): string | undefined {
  const found = new ProjectFiles([folder], homeFolder(env));
  found.refresh();
  const files = [...found.files].filter(([file, format]) =>
    holdsSecret(file, format, findFolders(env)),
  );
  if (files.length === 0) return undefined;
  const names = files.slice(0, MOST_FILES_NAMED).map(([file]) => printable(relative(folder, file)));
  if (files.length > names.length) names.push(`and ${files.length - names.length} more`);
  const hasDotenv = files.some(([, format]) => format === "dotenv");
  const next = hasDotenv
    ? "; `warden import --remove` moves those of dotenv files into the store, and `warden allow FILE` marks samples"
    : "";
  return `secrets are in plain text in ${names.join(", ")}${next}`;
}

function holdsSecret(file: string, format: Format, folders: Folders): boolean {
  return (
    worthWithholding(secretsOfFile(readText(file).slice(0, MAX_JUDGED_BYTES), format), folders)
      .length > 0
  );
}
