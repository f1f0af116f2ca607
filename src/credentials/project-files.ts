// Keeps the list of a project's dotenv and credential files up to date. A folder that has not changed costs one stat.
import { readdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { repositoryOf, upward } from "../os/paths.js";
import { type Format, formatInProject } from "./places.js";
import { stampOf } from "./stamp.js";

const MOST_FOLDERS = 20_000;

const LEVELS_BELOW_HOME = 2;
const SKIPPED =
  /^(?:node_modules|bower_components|vendor|site-packages|__pycache__|Pods|target|\.(?:git|hg|svn|venv|tox|cache|next|nuxt|turbo|yarn|pnpm-store|gradle|terraform|\w+_cache))$/;

interface Folder {
  path: string;
  /** How many more levels may be searched below it. */
  levels: number;
  stamp?: string;
}

/** A folder, and those above it up to the top of its repository. */
export function upToRepository(folder: string): string[] {
  const above = upward(resolve(folder));
  return above.slice(0, above.indexOf(repositoryOf(resolve(folder)) ?? resolve(folder)) + 1);
}

export class ProjectFiles {
  readonly files = new Map<string, Format>();
  /** Nearest first. */
  readonly #folders = new Map<string, Folder>();

  /** `unread` is told when the search stops at its limit. */
  constructor(
    private readonly tops: readonly string[],
    private readonly home: string,
    levels = Infinity,
    private readonly unread?: Map<string, string>,
    private readonly formatOf = formatInProject,
  ) {
    for (const folder of tops) this.#add(folder, levels);
  }

  refresh(): void {
    // This also reaches the folders that are added on the way.
    for (const folder of this.#folders.values()) this.#list(folder);
  }

  #add(path: string, levels: number): void {
    if (this.#folders.has(path)) return;
    if (this.#folders.size === MOST_FOLDERS) {
      this.unread?.set(this.tops[0] ?? path, `only its nearest ${MOST_FOLDERS} folders are searched`);
      return;
    }

    // A home folder holds many projects, and one above it the system.
    const isAboveHome = path !== this.home && upward(this.home).includes(path);
    this.#folders.set(path, {
      path,
      levels: path === this.home ? Math.min(levels, LEVELS_BELOW_HOME) : isAboveHome ? 0 : levels,
    });
  }

  /** Looks at a folder's entries if they have changed. */
  #list(folder: Folder): void {
    try {
      const stats = statSync(folder.path, { throwIfNoEntry: false });
      const stamp = stats && stampOf(stats);
      if (!stats || (stamp !== undefined && stamp === folder.stamp)) return;
      folder.stamp = stamp;
      const entries = readdirSync(folder.path, { withFileTypes: true });
      if (entries.some(({ name }) => name === "pyvenv.cfg")) return;
      for (const entry of entries) {
        const { name } = entry;
        const path = `${folder.path.replace(/\/$/, "")}/${name}`;
        if (entry.isDirectory()) {
          const isPrivate = folder.path === this.home && /^\.|^Library$/.test(name);
          if (folder.levels > 0 && !isPrivate && !SKIPPED.test(name)) this.#add(path, folder.levels - 1);
          continue;
        }
        const format = this.formatOf(name);
        if (format) this.files.set(path, format);
      }
    } catch {
      // What this user cannot list, the agent cannot either.
    }
  }
}
