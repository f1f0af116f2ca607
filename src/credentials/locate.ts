// Turns the table of places into paths.
import { existsSync, lstatSync, readdirSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { escapeRegExp } from "../text/text.js";
import { type Env, type Folders, homeFolder } from "../os/folders.js";
import { isInside } from "../os/paths.js";
import {
  CREDENTIAL_FILES,
  DEFAULTS,
  type Format,
  formatInProject,
  isSourceFile,
} from "./places.js";
import { ProjectFiles } from "./project-files.js";
import { MAX_UNNAMED_BYTES } from "./read.js";

const MOST_MATCHES = 200;
/** A search opens this many of the nearest files that are neither code nor named like a place for secrets. */
const MOST_UNNAMED = 100;
const SUGGESTIVE = /secret|credential|override|(?:^|[._-])local[._-]|_history$/;

/** Absolute paths, which may hold `*`. Expanding them all is slow, so `isWanted` may choose among the table's. */
export function credentialPaths(
  env: Env,
  folders: Folders,
  isWanted?: (path: string) => boolean,
): Map<string, Format> {
  const expand = (path: string): string[] => {
    const [, variable, rest = ""] = /^\$(\w+)(.*)$/.exec(path) ?? [];
    if (variable === undefined) return [resolve(path.replace(/^~(?=\/|$)/, () => homeFolder(env)))];
    // KUBECONFIG is a list.
    const value = variable === "WARDEN_CONFIG" ? folders.config : env[variable];
    const given = value?.split(variable === "KUBECONFIG" ? delimiter : "\0") ?? [];
    const bases = [...given.filter((base) => !base.startsWith("$")), DEFAULTS[variable]].flat();
    return bases.flatMap((base) => (base ? expand(base + rest) : []));
  };
  return new Map(
    Object.entries(CREDENTIAL_FILES).flatMap(([format, paths]) =>
      paths
        .split(/\s+/)
        .filter(isWanted ?? Boolean)
        .flatMap((path) => expand(path).map((each) => [each, format as Format] as const)),
    ),
  );
}

/** The format of a file that may hold credentials, by its path. Letter case is ignored, as macOS ignores it. */
export function formatOfFile(file: string, env: Env, folders: Folders): Format | undefined {
  if (isSourceFile(file)) return undefined;
  const lower = file.toLowerCase();
  const home = resolve(homeFolder(env));
  const mayFit = (path: string): boolean => {
    const name = path.slice(path.lastIndexOf("/") + 1);
    return name.startsWith("$")
      ? !!env[name.slice(1)]
      : lower.endsWith(name.replace("*", "").toLowerCase());
  };
  for (const [path, format] of credentialPaths(env, folders, mayFit)) {
    const end = (path.startsWith(`${home}/`) ? path.slice(home.length) : path).toLowerCase();
    if (lower.endsWith(end)) return format;
    const [folder = "", rest] = end.split("*");
    if (rest !== undefined && lower.endsWith(rest) && `${dirname(lower)}/`.includes(folder))
      return format;
  }
  return formatInProject(basename(file));
}

/** The files below a folder that are worth opening to look for a secret. */
export function candidatesBelow(
  folder: string,
  levels: number,
  env: Env,
  folders: Folders,
): string[] {
  const home = resolve(homeFolder(env));
  let left = MOST_UNNAMED;
  const formatOf = (name: string): Format | undefined =>
    formatInProject(name) ??
    (SUGGESTIVE.test(name) || (!isSourceFile(name) && left-- > 0) ? "unnamed" : undefined);
  const project = new ProjectFiles([folder], home, { levels, formatOf });
  project.refresh();
  // Unless a variable says otherwise, each place is a hidden one in the home folder, or in its Library.
  const isMoved = (path: string): boolean =>
    path.startsWith("$") && !!env[path.slice(1).split("/", 1).join()];
  const wantsAll = /\/(?:\.|Library\b)/.test(folder) || isInside(folder, `${home}/`);
  const places = [...credentialPaths(env, folders, wantsAll ? undefined : isMoved).keys()];
  const isWorthOpening = (file: string): boolean => {
    if (project.files.get(file) !== "unnamed") return true;
    // A search of a tree follows no link, but a shell's pattern does.
    const stats = (levels === 0 ? statSync : lstatSync)(file);
    return stats.isFile() && stats.size <= MAX_UNNAMED_BYTES;
  };
  const inPlaces = places.filter((path) => isInside(folder, path)).flatMap(matching);
  return [...project.files.keys(), join(folder, ".git/config"), ...inPlaces]
    .filter(existsSync)
    .filter(isWorthOpening);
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
        (entry) =>
          pattern.test(entry.name) && !entry.isSocket() && entry.isDirectory() === (rest !== ""),
      )
      .slice(0, MOST_MATCHES)
      .map((entry) => join(folder, entry.name) + rest);
  } catch {
    return [];
  }
}
