// Keeps the list of a project's dotenv and credential files up to date. A folder that has not changed costs
// nothing if it has a reliable watch, and otherwise one stat.
import { type Dirent, readdirSync, type Stats, statSync, type WatchEventType } from "node:fs";
import { join, resolve } from "node:path";
import { isInside, realPath, repositoryOf, upward } from "../os/paths.js";
import { stampOf } from "../os/stamp.js";
import { isFilledByTool, isToolsName } from "./dependencies.js";
import { FolderWatch } from "./folder-watch.js";
import { type Format, formatInProject } from "./places.js";

const MOST_FOLDERS = 20_000;
const MOST_LINKED_FOLDERS = 5000;
const LEVELS_BELOW_HOME = 2;
/** A build's many changes to a folder are listed together. */
const LISTING_DELAY_MS = 50;

interface SearchOptions {
  levels?: number;
  formatOf?: (name: string) => Format | undefined;
  /** Files behind a link are listed by their real path. */
  followsLinks?: boolean;
  /** Further tops, asked for at each refresh. */
  worktrees?: () => string[];
  /** Gets an entry for as long as the search stops at a limit. */
  unread?: Map<string, string>;
  onGone?: (file: string) => void;
  /** Turns watching on, and is told of each dotenv file as it is found or written. */
  onDotenv?: (file: string) => void;
}

/** How many more folders may be searched. Worktrees and linked folders have their own, so that they cannot crowd out the project. */
interface Quota {
  room: number;
  /** Nearest first. */
  waiting: Map<string, Folder>;
}

interface Folder {
  path: string;
  /** How many more levels may be searched below it. */
  levels: number;
  quota: Quota;
  parent?: Folder;
  inode?: number;
  stamp?: string;
  contents?: FolderListing;
}

/** The paths in a folder when it was last listed. */
interface FolderListing {
  files: string[];
  folders: string[];
  /** Those that may lead to a folder, now or later. */
  links: string[];
}

/** A folder, and those above it up to the top of its repository. */
export function upToRepository(folder: string): string[] {
  const above = upward(resolve(folder));
  return above.slice(0, above.indexOf(repositoryOf(resolve(folder)) ?? resolve(folder)) + 1);
}

export class ProjectFiles {
  readonly files = new Map<string, Format>();
  readonly #folders = new Map<string, Folder>();
  readonly #own: Quota = { room: MOST_FOLDERS, waiting: new Map() };
  readonly #inWorktrees: Quota = { room: MOST_FOLDERS, waiting: new Map() };
  readonly #linked: Quota = { room: MOST_LINKED_FOLDERS, waiting: new Map() };
  /** By their tops, the further projects. */
  readonly #followed = new Map<string, Quota>();
  /** Folders with no reliable watch, which need a stat at each refresh. */
  readonly #polled = new Set<Folder>();
  /** Folders to list again. */
  readonly #stale = new Set<Folder>();
  readonly #watch: FolderWatch | undefined;
  readonly #formatOf: (name: string) => Format | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly tops: readonly string[],
    private readonly home: string,
    private readonly options: SearchOptions = {},
  ) {
    this.#watch = options.onDotenv && new FolderWatch();
    this.#formatOf = options.formatOf ?? formatInProject;
  }

  /** Searches another project from the next refresh on, with as much room as the first. */
  follow(top: string): void {
    if (this.#followed.has(top) || this.tops.includes(top)) return;
    // A search from above may have stopped short of its depths.
    const known = this.#folders.get(top);
    if (known) this.#remove(known);
    this.#followed.set(top, { room: MOST_FOLDERS, waiting: new Map() });
  }

  refresh(): void {
    const mayHaveMissed = this.#watch?.mayHaveMissedEvents();
    for (const folder of mayHaveMissed ? this.#folders.values() : this.#polled) {
      const stats = statIfPossible(folder.path);
      const stamp = stats && stampOf(stats);
      if (stamp === undefined || stamp !== folder.stamp) this.#stale.add(folder);
      else this.#followLinks(folder);
    }
    this.#catchUp();
  }

  #catchUp(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    // Stale folders go first, so that those which are gone make room. Each loop also reaches what is added on the way.
    for (const folder of this.#stale) this.#list(folder);
    for (const path of this.tops) this.#addTop(path, this.#own);
    for (const path of this.options.worktrees?.() ?? []) this.#addTop(path, this.#inWorktrees);
    for (const [path, quota] of this.#followed) this.#addTop(path, quota);
    for (const quota of [...this.#followed.values(), this.#own, this.#inWorktrees, this.#linked]) {
      for (const [path, folder] of quota.waiting) {
        if (quota.room === 0) break;
        quota.waiting.delete(path);
        if (this.#folders.has(path)) continue;
        quota.room--;
        this.#folders.set(path, folder);
        this.#list(folder);
      }
    }
    this.#reportLimit();
  }

  #reportLimit(): void {
    const [top = ""] = this.tops;
    const { unread } = this.options;
    const cutShort = `only its nearest ${MOST_FOLDERS} folders are searched`;
    for (const [path, { waiting }] of this.#followed) {
      if (waiting.size > 0) unread?.set(path, cutShort);
      else unread?.delete(path);
    }
    if (this.#own.waiting.size > 0) unread?.set(top, cutShort);
    else if (this.#inWorktrees.waiting.size > 0)
      unread?.set(top, `only the nearest ${MOST_FOLDERS} folders of its worktrees are searched`);
    else if (this.#linked.waiting.size > 0)
      unread?.set(
        top,
        `only the nearest ${MOST_LINKED_FOLDERS} folders behind its links are searched`,
      );
    else unread?.delete(top);
  }

  #addTop(path: string, quota: Quota): void {
    // A folder above the home folder holds the system.
    const levels = upward(this.home).includes(path, 1) ? 0 : (this.options.levels ?? Infinity);
    this.#add({ path, levels, quota });
  }

  #add(folder: Folder): void {
    const { path, quota } = folder;
    if (this.#folders.has(path) || quota.waiting.has(path)) return;
    // A home folder holds many projects.
    if (path === this.home) folder.levels = Math.min(folder.levels, LEVELS_BELOW_HOME);
    quota.waiting.set(path, folder);
  }

  #list(folder: Folder): void {
    const { path, parent } = folder;
    this.#stale.delete(folder);
    try {
      const stats = statSync(path);
      // This is another folder than before. The watches below the old one were not told, so all is forgotten.
      if (folder.inode !== stats.ino) this.#replaceContents(folder, undefined);
      folder.inode = stats.ino;
      folder.stamp = stampOf(stats);
      // The watch starts before the listing, so that no change falls between the two.
      const isWatched = this.#watch?.start(path, stats.dev, (event, name) =>
        this.#heard(folder, event, name),
      );
      this.#take(folder, readdirSync(path, { withFileTypes: true }));
      // Nothing reports what happens above a top folder, or at the far end of a link.
      if (isWatched && parent && !folder.contents?.links.length) this.#polled.delete(folder);
      else this.#polled.add(folder);
    } catch {
      // It is gone, or this user cannot list it, and then the agent cannot either.
      this.#remove(folder);
      // It may be back by the next look.
      if (parent?.contents) this.#stale.add(parent);
    }
  }

  #take(folder: Folder, entries: readonly Dirent[]): void {
    const { levels, quota } = folder;
    const contents: FolderListing = { files: [], folders: [], links: [] };
    const prefix = folder.path === "/" ? "/" : `${folder.path}/`;
    for (const entry of entries) {
      const { name } = entry;
      const path = prefix + name;
      const format = entry.isDirectory() ? undefined : this.#formatOf(name);
      if (format) {
        contents.files.push(path);
        this.files.set(path, format);
        if (format === "dotenv") this.options.onDotenv?.(path);
      }
      if (entry.isFile() || levels === 0 || isToolsName(name)) continue;
      if (folder.path === this.home && /^\.|^Library$/.test(name)) continue;
      if (entry.isDirectory()) {
        contents.folders.push(path);
        this.#add({
          path,
          levels: isFilledByTool(name, entries) ? 0 : levels - 1,
          quota,
          parent: folder,
        });
      } else if (
        this.options.followsLinks &&
        entry.isSymbolicLink() &&
        !statIfPossible(path)?.isFile()
      ) {
        contents.links.push(path);
      }
    }
    this.#replaceContents(folder, contents);
    this.#followLinks(folder);
  }

  /** By real path, so a folder is searched once and a cycle ends. */
  #followLinks({ contents, levels }: Folder): void {
    for (const link of contents?.links ?? []) {
      if (!statIfPossible(link)?.isDirectory()) continue;
      const path = realPath(link);
      const leadsUp = isInside(path, link) || isInside(path, `${realPath(this.home)}/`);
      this.#add({ path, levels: leadsUp ? 0 : levels - 1, quota: this.#linked });
    }
  }

  #heard(folder: Folder, event: WatchEventType, name: string | null): void {
    const path = join(folder.path, name ?? "");
    if (name && this.#formatOf(name) === "dotenv") this.options.onDotenv?.(path);
    if (event === "change") return;
    this.#stale.add(folder);
    // A new folder needs a watch of its own, well before the next request.
    if (!this.#timer && statIfPossible(path)?.isDirectory())
      this.#timer = setTimeout(() => this.#catchUp(), LISTING_DELAY_MS).unref();
  }

  #remove(folder: Folder): void {
    this.#replaceContents(folder, undefined);
    this.#watch?.stop(folder.path);
    this.#folders.delete(folder.path);
    this.#polled.delete(folder);
    this.#stale.delete(folder);
    folder.quota.room++;
  }

  /** Forgets all that the folder no longer holds. */
  #replaceContents(folder: Folder, contents: FolderListing | undefined): void {
    const before = folder.contents;
    folder.contents = contents;
    if (!before) return;
    const files = new Set(contents?.files);
    for (const file of before.files.filter((each) => !files.has(each))) {
      this.files.delete(file);
      this.options.onGone?.(file);
    }
    const folders = new Set(contents?.folders);
    for (const path of before.folders.filter((each) => !folders.has(each))) {
      folder.quota.waiting.delete(path);
      const child = this.#folders.get(path);
      if (child) this.#remove(child);
    }
  }
}

function statIfPossible(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
