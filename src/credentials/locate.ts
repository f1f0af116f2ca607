// Turns the table of places into paths.
import { readdirSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { escapeRegExp } from "../model/text.js";
import { type Env, type Folders, homeFolder } from "../os/folders.js";
import { CREDENTIAL_FILES, DEFAULTS, type Format } from "./places.js";

const MOST_MATCHES = 200;

/** Absolute paths, which may hold `*`. */
export function credentialPaths(env: Env, folders: Folders): Map<string, Format> {
  const variables: Env = { ...env, WARDEN_CONFIG: folders.config };
  const expand = (path: string): string[] => {
    const [, variable, rest = ""] = /^\$(\w+)(.*)$/.exec(path) ?? [];
    if (variable === undefined) return [resolve(path.replace(/^~(?=\/|$)/, () => homeFolder(env)))];
    // KUBECONFIG is a list.
    const given = variables[variable]?.split(variable === "KUBECONFIG" ? delimiter : "\0") ?? [];
    const bases = [...given.filter((base) => !base.startsWith("$")), DEFAULTS[variable]];
    return bases.flatMap((base) => (base ? expand(base + rest) : []));
  };
  return new Map(
    Object.entries(CREDENTIAL_FILES).flatMap(([format, paths]) =>
      paths.split(/\s+/).flatMap((path) => expand(path).map((each) => [each, format as Format] as const)),
    ),
  );
}

/** The paths that a `*` stands for now. */
export function matching(path: string): string[] {
  const [, folder = "", name, rest = ""] = /^([^*]*)\/([^/*]*\*[^/]*)(.*)$/.exec(path) ?? [];
  if (name === undefined) return [path];
  try {
    if (!statSync(folder, { throwIfNoEntry: false })) return [];
    const pattern = new RegExp(`^${name.split("*").map(escapeRegExp).join(".*")}$`);
    return readdirSync(folder, { withFileTypes: true })
      .filter(
        (entry) => pattern.test(entry.name) && !entry.isSocket() && entry.isDirectory() === (rest !== ""),
      )
      .slice(0, MOST_MATCHES)
      .map((entry) => join(folder, entry.name) + rest);
  } catch {
    return [];
  }
}
