// Where the harnesses keep their files, and which of those are records of what an agent saw.
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expandPattern, type VariableDefaults } from "../credentials/path-patterns.js";
import { type Env, homeFolder } from "../os/folders.js";
import { filesIn, isInside, realPath, repositoryOf, upward } from "../os/paths.js";

interface HarnessFolder {
  /** Path patterns for where it may be outside a project. */
  paths: string[];
  inProject: string[];
  /** Files in the home folder whose names begin with this belong to the harness too. */
  homeFilePrefix?: string;
  /** In the folder: transcripts, logs, and copies of what an agent read or ran. */
  records: string;
  /** In the folder: installed programs and checkouts, which say nothing of what an agent saw. */
  foreign: string;
}

/** Where one harness keeps its files. */
export interface HarnessFolders {
  folders: HarnessFolder[];
  defaults?: VariableDefaults;
}

const RECORD_NAME = /\.(?:jsonl|log)(?:\.\w+)*$/;

export class HarnessPlaces {
  /** Those that exist. */
  readonly roots: string[];
  readonly #records: string[] = [];
  readonly #foreign = new Set<string>();
  readonly #realRoots: string[];
  readonly #realRecords: string[];
  readonly #homeAndProject: string[];
  readonly #projectNames: string[];

  constructor(harnesses: readonly HarnessFolders[], env: Env, cwd: string, catalogFile: string) {
    const home = homeFolder(env);
    const project = projectFolders(cwd, catalogFile);
    const roots = new Set<string>();
    const all = harnesses.flatMap(({ folders, defaults }) =>
      folders.map((folder) => ({ ...folder, defaults })),
    );
    for (const { paths, defaults, inProject, records, foreign } of all) {
      const candidates = [
        ...paths.flatMap((path) => expandPattern(path, env, defaults)),
        ...project.flatMap((folder) => filesIn(folder, ...inProject)),
      ];
      for (const root of filesIn(".", ...candidates.filter(existsSync))) {
        const inRoot = (names: string): string[] => filesIn(root, ...(names.match(/\S+/g) ?? []));
        roots.add(root);
        this.#records.push(...inRoot(records));
        for (const path of inRoot(foreign)) this.#foreign.add(path);
      }
    }
    const prefixes = all.flatMap(({ homeFilePrefix }) => homeFilePrefix ?? []);
    this.roots = [...roots, ...prefixes.flatMap((prefix) => filesStartingWith(prefix, home))];
    this.#projectNames = all.flatMap(({ inProject }) => inProject);
    this.#realRoots = this.roots.map(realPath);
    this.#realRecords = this.#records.map(realPath);
    this.#homeAndProject = [home, cwd].map(realPath);
  }

  /** Whether a search that comes upon this folder leaves it out. */
  passesOver(folder: string): boolean {
    if (this.roots.includes(folder)) return false;
    if (this.#foreign.has(folder) || ["node_modules", ".git"].includes(basename(folder)))
      return true;
    const isRecord = isAtOrBelow(this.#records, folder);
    const isCheckout = existsSync(join(folder, ".git"));
    if (!lstatSync(folder).isSymbolicLink()) return isCheckout && !isRecord;
    // People move their transcripts to another disk and link to them. Other links lead away from the harness.
    const target = realPath(folder);
    if (this.#homeAndProject.some((path) => isAtOrBelow([target], path))) return true;
    return !this.#records.includes(folder) && (!isRecord || isCheckout);
  }

  isRecord(path: string): boolean {
    const real = realPath(path);
    return RECORD_NAME.test(real) || isAtOrBelow(this.#realRecords, real);
  }

  /** Whether a harness would take a file of this name in a project for its settings. */
  isSettingsName(name: string): boolean {
    return this.#projectNames.includes(name);
  }

  includes(path: string): boolean {
    return isAtOrBelow(this.#realRoots, realPath(path));
  }
}

/** Whether `path` is one of `places` or lies in one. */
export function isAtOrBelow(places: readonly string[], path: string): boolean {
  return places.some((place) => place === path || isInside(place, path));
}

/** From the working directory up to the top of the repository or the catalog's folder, whichever is higher. */
function projectFolders(cwd: string, catalogFile: string): string[] {
  const above = upward(cwd);
  const repository = above.indexOf(repositoryOf(cwd) ?? cwd);
  const top = Math.max(0, repository, above.indexOf(dirname(catalogFile)));
  return [...above.slice(0, top + 1), dirname(catalogFile)];
}

function filesStartingWith(prefix: string, folder: string): string[] {
  try {
    return filesIn(folder, ...readdirSync(folder).filter((name) => name.startsWith(prefix)));
  } catch {
    return filesIn(folder, prefix);
  }
}
