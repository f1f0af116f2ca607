// Whether a file or a variable holds a secret now, and on which lines. A session can hide a doubtful value after
// its name at little cost. Here a doubt withholds the whole file, so it counts only in a dotenv file.
import { relative } from "node:path";
import { isCommonplace } from "../mask/commonplace.js";
import { isPlaceholder } from "../mask/examples.js";
import type { Field } from "../mask/fields.js";
import { isNamedLikeSecret } from "../mask/names.js";
import { isPlainText, looksRandom, readsAsKey } from "../mask/words.js";
import type { Leak, Line } from "../model/hook-finding.js";
import { printable } from "../model/text.js";
import { type Env, homeFolder } from "../os/folders.js";
import { fieldsOf } from "./file-fields.js";
import { isAmbient, judgeFields, type Source, variableFields } from "./judge.js";
import type { Format } from "./places.js";
import { ProjectFiles } from "./project-files.js";
import { MAX_JUDGED_BYTES, readText } from "./read.js";

/** With more secrets than this, every line counts as one. */
const MOST_LOCATED = 200;
const MOST_FILES_NAMED = 20;
/** Not the last line of base64 text, which has the look of an assignment. */
const ASSIGNMENT = /^\s*(?:#\s*)?(?:export\s+)?([A-Za-z_][\w.-]{0,80})\s*=(?!=*$)/;

const PEM_ARMOUR = /^-----(?:BEGIN|END) [A-Z ]+-----$/;
/** A value that says that it is for show, such as `test-secret`. */
const FOR_TESTS = /^(?=(?:.*[-_ ])?(?:test|testing|dev|dummy|fake|mock)(?:[-_ ]|$))[a-z_ -]{1,64}\d{0,3}$/i;

type Contents = Pick<Leak, "names" | "keys" | "lines" | "wholeFile">;

function secretFields(fields: readonly Field[], source: Source): Field[] {
  // Only a random value counts in a template, and most have none for the classifier to look at.
  const candidates = source === "example" ? fields.filter(({ value }) => looksRandom(value)) : fields;
  // A local database's `postgres:postgres` keeps nobody out.
  const withoutStockLogins = candidates.map((field) => ({
    ...field,
    value: field.value.replace(
      /(?<=:\/\/\w{1,32}):(\w+)(?=@(?:localhost|127\.0\.0\.1|[a-z]+)[:/])/,
      (all, word: string) => (isCommonplace(word) ? "" : all),
    ),
  }));
  return judgeFields(withoutStockLogins, source).filter(({ key, value, reach, isIncidental }) => {
    // A comment such as `# Note: keep these sorted`.
    if (isIncidental && isPlainText(value) && !isNamedLikeSecret(key)) return false;
    const counts =
      reach === "everywhere" ||
      (source === "dotenv" && !isIncidental && !isPlaceholder(value) && !isAmbient(key, value));
    return counts && !(FOR_TESTS.test(value) && isPlainText(value));
  });
}

/** The names of those that hold a secret. */
export function secretVariables(variables: Env): string[] {
  return secretFields(variableFields(variables), "environment").map(({ key }) => key);
}

/** Undefined when the text holds no secret. Without a format, all of it is one. */
export function secretsInText(text: string, format: Format | undefined): Contents | undefined {
  const secrets = format && secretFields(fieldsOf(text, format), format);
  if (secrets?.length === 0) return undefined;
  const names = new Set(secrets?.map(({ key }) => key).filter((key) => key && readsAsKey(key)));
  const marks =
    secrets && secrets.length <= MOST_LOCATED ? secrets.flatMap((each) => marksOf(each, text)) : [""];
  const lines = text.split("\n").map((line): Line => {
    const [, name = ""] = ASSIGNMENT.exec(line) ?? [];
    const isName = names.has(name) || (/^[A-Z][A-Z\d_]*$/.test(name) && readsAsKey(name));
    const isSecret = line.trim() !== "" && (names.has(name) || marks.some((mark) => line.includes(mark)));
    return { text: line, isSecret, name: isName ? name : undefined };
  });
  return { names: [...names], keys: secrets && keysAbove(marks, text), lines, wholeFile: lines };
}

/** The keys on the way to any of the marks. Undefined if the text is not JSON. */
function keysAbove(marks: readonly string[], text: string): string[] | undefined {
  const isMarked = (value: unknown): boolean => marks.some((mark) => JSON.stringify(value).includes(mark));
  const keys = new Set<string>();
  try {
    // From the leaves up, each value is replaced by whether it holds a secret.
    JSON.parse(text, (key, value: unknown) => {
      const isBranch = typeof value === "object" && value !== null;
      const holds = isMarked(key) || (isBranch ? Object.values(value).includes(true) : isMarked(value));
      if (holds) keys.add(key);
      return holds;
    });
    return keys.size > 0 ? [...keys] : undefined;
  } catch {
    return undefined;
  }
}

/** Texts by which to know a value's lines. Where the file escapes the value, its longest word has to do. */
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
  const files = [...found.files].filter(([file, format]) => holdsSecret(file, format));
  if (files.length === 0) return undefined;
  const names = files.slice(0, MOST_FILES_NAMED).map(([file]) => printable(relative(folder, file)));
  if (files.length > names.length) names.push(`and ${files.length - names.length} more`);
  const hasDotenv = files.some(([, format]) => format === "dotenv");
  const next = hasDotenv ? "; `warden import --remove` moves those of dotenv files into the store" : "";
  return `secrets are in plain text in ${names.join(", ")}${next}`;
}

function holdsSecret(file: string, format: Format): boolean {
  return secretFields(fieldsOf(readText(file).slice(0, MAX_JUDGED_BYTES), format), format).length > 0;
}
