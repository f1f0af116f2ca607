// Keeps the list of a project's dotenv and credential files up to date, with bounded work in each call.
import { existsSync, readdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { upward } from "../os/paths.js";
import { type Format, formatInProject } from "./places.js";
import { stampOf } from "./stamp.js";

const MOST_FOLDERS = 20_000;
/** A larger project is searched over several calls, nearest folders first. */
const LISTED_PER_CALL = { folders: 1500, entries: 30_000 };
/** So many of the nearest folders are checked in every call, and so many of the others take their turn. */
const CHECKED_PER_CALL = { nearest: 150, others: 50 };
const LEVELS_BELOW_HOME = 2;
const SKIPPED =
  /^(?:node_modules|bower_components|vendor|site-packages|__pycache__|Pods|target|\.(?:git|hg|svn|venv|tox|cache|next|nuxt|turbo|yarn|pnpm-store|gradle|terraform|\w+_cache))$/;
/** A new dotenv file is most likely beside one of these. */
const MANIFEST = /^(?:package\.json|pyproject\.toml|go\.mod|Cargo\.toml|Gemfile|composer\.json|Dockerfile)$/;

interface Folder {
  path: string;
  /** How many more levels may be searched below it. */
  levels: number;
  stamp?: string;
}

export class ProjectFiles {
  readonly files = new Map<string, Format>();
  readonly #paths = new Set<string>();
  readonly #unlisted: Folder[] = [];
  readonly #likely = new Set<Folder>();
  readonly #others: Folder[] = [];
  #turn = 0;

  constructor(
    private readonly project: readonly string[],
    private readonly home: string,
    private readonly unread: Map<string, string>,
  ) {
    for (const folder of project) {
      const above = upward(resolve(folder));
      const top = above.findIndex((each) => existsSync(`${each}/.git`));
      for (const each of above.slice(0, Math.max(0, top) + 1)) this.#add(each, Infinity);
    }
  }

  refresh(): void {
    for (const folder of this.#likely) this.#list(folder);
    for (let left = Math.min(CHECKED_PER_CALL.others, this.#others.length); left > 0; left--)
      this.#list(this.#others[this.#turn++ % this.#others.length] as Folder);
    let { folders, entries } = LISTED_PER_CALL;
    for (let folder; folders-- > 0 && entries > 0 && (folder = this.#unlisted.shift());) {
      if (this.#paths.size - this.#unlisted.length <= CHECKED_PER_CALL.nearest) this.#likely.add(folder);
      entries -= this.#list(folder);
      if (!this.#likely.has(folder)) this.#others.push(folder);
    }
  }

  #add(path: string, levels: number): void {
    if (this.#paths.has(path)) return;
    if (this.#paths.size === MOST_FOLDERS) {
      this.unread.set(this.project[0] ?? path, `only its nearest ${MOST_FOLDERS} folders are searched`);
      return;
    }
    this.#paths.add(path);
    // A home folder holds many projects, and one above it the system.
    const isAboveHome = path !== this.home && upward(this.home).includes(path);
    this.#unlisted.push({ path, levels: path === this.home ? LEVELS_BELOW_HOME : isAboveHome ? 0 : levels });
  }

  /** Looks at a folder's entries if they have changed, and returns how many it looked at. */
  #list(folder: Folder): number {
    try {
      const stats = statSync(folder.path, { throwIfNoEntry: false });
      const stamp = stats && stampOf(stats);
      if (!stats || (stamp !== undefined && stamp === folder.stamp)) return 0;
      folder.stamp = stamp;
      const entries = readdirSync(folder.path, { withFileTypes: true });
      if (entries.some(({ name }) => name === "pyvenv.cfg")) return entries.length;
      for (const entry of entries) {
        const { name } = entry;
        const path = `${folder.path.replace(/\/$/, "")}/${name}`;
        if (entry.isDirectory()) {
          const isPrivate = folder.path === this.home && /^\.|^Library$/.test(name);
          if (folder.levels > 0 && !isPrivate && !SKIPPED.test(name)) this.#add(path, folder.levels - 1);
          continue;
        }
        const format = formatInProject(name);
        if (format) this.files.set(path, format);
        if (format ?? MANIFEST.test(name)) this.#likely.add(folder);
      }
      return entries.length;
    } catch {
      // What this user cannot list, the agent cannot either.
      return 0;
    }
  }
}
