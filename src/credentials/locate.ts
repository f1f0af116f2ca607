// Turns the table of places into paths.
import { readdirSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { escapeRegExp } from "../model/text.js";
import { type Env, type Folders, homeFolder } from "../os/folders.js";
import { isInside } from "../os/paths.js";
import { CREDENTIAL_FILES, DEFAULTS, type Format, formatInProject, isSourceFile } from "./places.js";

const MOST_MATCHES = 200;

/** Absolute paths, which may hold `*`. With `near`, most of those that cannot be at or below it are left out. */
export function credentialPaths(env: Env, folders: Folders, near?: string): Map<string, Format> {
  // Unless a variable says otherwise, each place is a hidden one in the home folder.
  const wantsAll =
    near === undefined || near.includes("/.") || isInside(near, `${resolve(homeFolder(env))}/`);
  const isMoved = (path: string): boolean =>
    path.startsWith("$") && Boolean(env[path.slice(1).split("/", 1).join()]);
  const expand = (path: string): string[] => {
    const [, variable, rest = ""] = /^\$(\w+)(.*)$/.exec(path) ?? [];
    if (variable === undefined) return [resolve(path.replace(/^~(?=\/|$)/, () => homeFolder(env)))];
    // KUBECONFIG is a list.
    const value = variable === "WARDEN_CONFIG" ? folders.config : env[variable];
    const given = value?.split(variable === "KUBECONFIG" ? delimiter : "\0") ?? [];
    const bases = [...given.filter((base) => !base.startsWith("$")), DEFAULTS[variable]];
    return bases.flatMap((base) => (base ? expand(base + rest) : []));
  };
  return new Map(
    Object.entries(CREDENTIAL_FILES).flatMap(([format, paths]) =>
      paths
        .split(/\s+/)
        .filter((path) => wantsAll || isMoved(path))
        .flatMap((path) => expand(path).map((each) => [each, format as Format] as const)),
    ),
  );
}

/** The format of a file that may hold credentials, by its path. Letter case is ignored, as macOS ignores it. */
export function formatOfFile(file: string, env: Env, folders: Folders): Format | undefined {
  if (isSourceFile(file)) return undefined;
  const [lower, home] = [file.toLowerCase(), resolve(homeFolder(env))];
  for (const [path, format] of credentialPaths(env, folders, file)) {
    const end = (path.startsWith(`${home}/`) ? path.slice(home.length) : path).toLowerCase();
    if (lower.endsWith(end)) return format;
    const [folder = "", rest] = end.split("*");
    if (rest !== undefined && lower.endsWith(rest) && `${dirname(lower)}/`.includes(folder)) return format;
  }
  return formatInProject(basename(file));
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
