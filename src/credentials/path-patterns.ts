// Patterns for the paths where tools and harnesses keep files. `~` is the home folder and `*` any
// part of a name. A leading `$NAME` stands for the variable's value and also for its defaults,
// since the files in the usual place stay there when a variable moves the tool elsewhere.
import { readdirSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Env, homeFolder } from "../os/folders.js";
import { escapeRegExp } from "../text/text.js";

export type VariableDefaults = Readonly<Record<string, string | string[]>>;

const MOST_MATCHES = 200;

export function expandHome(path: string, env: Env): string {
  return path.replace(/^~(?=\/|$)/, () => homeFolder(env));
}

/** Replaces `~` and variables, and leaves `*`. A path is relative if its variable's value is. */
export function expandPattern(
  pattern: string,
  env: Env,
  defaults: VariableDefaults = {},
): string[] {
  const [, variable, rest = ""] = /^\$(\w+)(.*)$/.exec(pattern) ?? [];
  if (variable === undefined) return [expandHome(pattern, env)];
  const value = env[variable] ?? "";
  // KUBECONFIG is a list.
  const values = variable === "KUBECONFIG" ? value.split(delimiter) : [value];
  const given = values.filter((base) => base !== "" && !base.startsWith("$"));
  const bases = given.concat(defaults[variable] ?? []);
  return bases.flatMap((base) => expandPattern(base + rest, env, defaults));
}

/** Matches the names that fit `name`. */
export function wildcardPattern(name: string): RegExp {
  return new RegExp(`^${name.split("*").map(escapeRegExp).join(".*")}$`);
}

/** The paths that the first `*` stands for now. */
export function expandWildcard(path: string): string[] {
  const [, folder = "", name, rest = ""] = /^([^*]*)\/([^/*]*\*[^/]*)(.*)$/.exec(path) ?? [];
  if (name === undefined) return [path];
  try {
    if (!statSync(folder, { throwIfNoEntry: false })) return [];
    const pattern = wildcardPattern(name);
    const wantsFolders = rest !== "";
    return readdirSync(folder, { withFileTypes: true })
      .filter(
        (entry) =>
          pattern.test(entry.name) && !entry.isSocket() && entry.isDirectory() === wantsFolders,
      )
      .slice(0, MOST_MATCHES)
      .map((entry) => join(folder, entry.name) + rest);
  } catch {
    return [];
  }
}
