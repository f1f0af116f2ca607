import type * as z from "zod/mini";
import { nearest } from "../text/nearest.js";

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: "text",
  array: "a list, such as [a, b]",
  object: "a mapping of keys to values",
  record: "a mapping of keys to values",
};

interface SchemaProblem {
  path: PropertyKey[];
  cause: string;
  hint?: string;
}

/** The first thing to fix, without the value at fault. A schema's own messages follow the key's name. */
export function firstProblem(
  issues: readonly z.core.$ZodIssue[],
  knownKeys: readonly string[],
): SchemaProblem {
  // A misspelt key is the cause of the missing one.
  const issue = (issues.find(({ code }) => code === "unrecognized_keys") ??
    issues[0]) as z.core.$ZodIssue;
  if (issue.code === "unrecognized_keys") {
    const key = issue.keys[0] ?? "";
    const guess = nearest(key, knownKeys);
    const hint =
      guess && guess !== key
        ? `did you mean ${guess}?`
        : "remove it, or check its spelling and indentation";
    return {
      path: [...issue.path, key],
      cause: `unknown key${isSafeToShow(key) ? ` ${key}` : ""}`,
      hint,
    };
  }
  const path = issue.code === "invalid_key" ? issue.path.slice(0, -1) : issue.path;
  return {
    path: issue.path,
    cause: `${path.findLast(isSafeToShow) ?? "the file"} ${complaint(issue)}`,
  };
}

/** A pasted secret is longer, or mixes cases and digits. */
function isSafeToShow(key: PropertyKey): key is string {
  return typeof key === "string" && /^([A-Z]?[a-z_-]{1,15}|[A-Z_]{1,30})$/.test(key);
}

function complaint(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_key") return issue.issues[0]?.message ?? issue.message;
  const isTyped = issue.code === "invalid_type";
  if (issue.input === undefined && (isTyped || issue.code === "invalid_value")) return "is missing";
  return isTyped ? `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}` : issue.message;
}
