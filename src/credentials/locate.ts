// Turns the table of places into paths.
import { existsSync, lstatSync, readdirSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { HARNESS_CREDENTIALS } from "../harness/harnesses.js";
import { escapeRegExp } from "../text/text.js";
import { type Env, type Folders, homeFolder } from "../os/folders.js";
import { isInside } from "../os/paths.js";
import {
  type CredentialPlaces,
  type Format,
  formatInProject,
  isSourceFile,
  TOOL_CREDENTIALS,
} from "./places.js";
import { ProjectFiles } from "./project-files.js";
import { MAX_UNNAMED_BYTES } from "./read.js";

const MOST_MATCHES = 200;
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
  for (const { files, defaults } of [TOOL_CREDENTIALS, ...more]) {
    const expand = (pattern: string): string[] => {
      const [, variable, rest = ""] = /^\$(\w+)(.*)$/.exec(pattern) ?? [];
      if (variable === undefined)
        return [resolve(pattern.replace(/^~(?=\/|$)/, () => homeFolder(env)))];
      const value = (variable === "WARDEN_CONFIG" ? folders.config : env[variable]) ?? "";
      // KUBECONFIG is a list.
      const given = variable === "KUBECONFIG" ? value.split(delimiter) : [value];
      const usual = defaults?.[variable] ?? TOOL_CREDENTIALS.defaults?.[variable] ?? [];
      const bases = [...given.filter((base) => base !== "" && !base.startsWith("$")), usual].flat();
      return bases.flatMap((base) => expand(base + rest));
    };
    for (const [format, patterns] of Object.entries(files))
      for (const path of patterns.split(/\s+/).filter(isWanted).flatMap(expand))
        paths.set(path, format as Format);
  }
  return paths;
}

/** The format of a file that may hold credentials, by its path. Letter case is ignored, as macOS ignores it. */
export function formatOfFile(
  file: string,
  env: Env,
  folders: Folders,
  more: readonly CredentialPlaces[] = HARNESS_CREDENTIALS,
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
  // Unless a variable says otherwise, each place is a hidden one in the home folder, or in its Library.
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
  const inPlaces = places.filter((path) => isInside(folder, path)).flatMap(matching);
  return [...project.files.keys(), join(folder, ".git/config"), ...inPlaces]
    .filter(existsSync)
    .filter(isWorthOpening);
}

/** Matches the names that fit `name`, in which `*` stands for any text. */
export function wildcardPattern(name: string): RegExp {
  return new RegExp(`^${name.split("*").map(escapeRegExp).join(".*")}$`);
}

/** The paths that a `*` stands for now. */
export function matching(path: string): string[] {
  const [, folder = "", name, rest = ""] = /^([^*]*)\/([^/*]*\*[^/]*)(.*)$/.exec(path) ?? [];
  if (name === undefined) return [path];
  try {
    if (!statSync(folder, { throwIfNoEntry: false })) return [];
    const pattern = wildcardPattern(name);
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
