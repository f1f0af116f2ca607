// Finds the credential files that the tables of places name.
import { existsSync, lstatSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Env, type Folders, homeFolder } from "../os/folders.js";
import { isInside } from "../os/paths.js";
import { expandPattern, expandWildcard } from "./path-patterns.js";
import {
  type CredentialPlaces,
  type Format,
  formatInProject,
  isSourceFile,
  TOOL_CREDENTIALS,
  TOOL_DEFAULTS,
} from "./places.js";
import { ProjectFiles } from "./project-files.js";
import { MAX_UNNAMED_BYTES } from "./read.js";

/** A search opens this many of the nearest files that are neither code nor named like a place for secrets. */
const MOST_UNNAMED = 100;
const SUGGESTIVE = /secret|credential|override|(?:^|[._-])local[._-]|_history$/;

/**
 * Absolute paths, which may hold `*`. `more` are places beside the usual tools'.
 * Expanding every pattern is slow, so `isWanted` may choose among them.
 */
export function credentialPaths(
  env: Env,
  folders: Folders,
  more: readonly CredentialPlaces[],
  isWanted: (pattern: string) => boolean = () => true,
): Map<string, Format> {
  const paths = new Map<string, Format>();
  const all: CredentialPlaces[] = [{ credentials: TOOL_CREDENTIALS }, ...more];
  for (const places of all) {
    const defaults = { ...TOOL_DEFAULTS, WARDEN_CONFIG: folders.config, ...places.defaults };
    for (const [format, patterns] of Object.entries(places.credentials))
      for (const pattern of patterns.split(/\s+/).filter(isWanted))
        for (const path of expandPattern(pattern, env, defaults))
          paths.set(resolve(path), format as Format);
  }
  return paths;
}

/** The format of a file that may hold credentials, by its path. Letter case is ignored, as macOS ignores it. */
export function formatOfFile(
  file: string,
  env: Env,
  folders: Folders,
  more: readonly CredentialPlaces[],
): Format | undefined {
  if (isSourceFile(file)) return undefined;
  const lower = file.toLowerCase();
  const home = resolve(homeFolder(env));
  const mayFit = (path: string): boolean => {
    const name = path.slice(path.lastIndexOf("/") + 1);
    return name.startsWith("$")
      ? !!env[name.slice(1)]
      : lower.endsWith(name.replace("*", "").toLowerCase());
  };
  for (const [path, format] of credentialPaths(env, folders, more, mayFit)) {
    // A path below the home folder also counts in any other folder, as a project's .git/config does.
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
  more: readonly CredentialPlaces[],
): string[] {
  const home = resolve(homeFolder(env));
  let unnamed = 0;
  const formatOf = (name: string): Format | undefined => {
    const named = formatInProject(name);
    if (named) return named;
    if (SUGGESTIVE.test(name)) return "unnamed";
    if (isSourceFile(name) || unnamed === MOST_UNNAMED) return undefined;
    unnamed++;
    return "unnamed";
  };
  const project = new ProjectFiles([folder], home, { levels, formatOf });
  project.refresh();
  // Every usual place is a hidden one in the home folder, or in its Library. Elsewhere only a moved one can lie.
  const isMoved = (path: string): boolean =>
    path.startsWith("$") && !!env[path.slice(1).split("/", 1).join()];
  const wantsAll = /\/(?:\.|Library\b)/.test(folder) || isInside(folder, `${home}/`);
  const places = [...credentialPaths(env, folders, more, wantsAll ? undefined : isMoved).keys()];
  const isWorthOpening = (file: string): boolean => {
    if (project.files.get(file) !== "unnamed") return true;
    // A search of a tree follows no link, but a shell's pattern does.
    const stats = (levels === 0 ? statSync : lstatSync)(file);
    return stats.isFile() && stats.size <= MAX_UNNAMED_BYTES;
  };
  const inPlaces = places.filter((path) => isInside(folder, path)).flatMap(expandWildcard);
  return [...project.files.keys(), join(folder, ".git/config"), ...inPlaces]
    .filter(existsSync)
    .filter(isWorthOpening);
}
