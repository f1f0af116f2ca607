// Turns the places to protect into mounts, for the files as they are at this moment.
import { lstatSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { makeFolder } from "../../os/files.js";
import { homeFolder } from "../../os/folders.js";
import { isInside, realPath } from "../../os/paths.js";
import { noTokenConfig } from "../folder.js";
import { ISOLATED_POINTER, sessionsFolder } from "../locate.js";
import type { ProtectedPath, Site } from "./places.js";
import { foreignSshConfig } from "./ssh.js";
import { topFolderOf } from "./views.js";
import { isReplaceable, wayTo } from "./way.js";

/** No view holds these, and only root could replace them. */
const SYSTEM_LINK = /^\/(s?bin|lib\w*)$/;

/** Inside, `source` shows at `path`, read-only. Both are real paths. */
export interface Cover {
  path: string;
  source: string;
}

export interface Mounts {
  /** The outermost first. */
  covers: Cover[];
  /** Folders and links that stay usable, but can be neither removed nor renamed. */
  pins: string[];
}

export interface Survey extends Mounts {
  /** What the sandbox could create. */
  missing: string[];
  /** If any of these is created, removed or replaced, a new survey is needed. */
  entries: string[];
}

export class MountPlanner {
  /** What shows in place of the state folder. */
  readonly stateInside: string;
  readonly #emptyFile: string;
  readonly #emptyFolder: string;
  /** The made-up files and folders, by the path where each shows. */
  readonly #standIns = new Map<string, string>();
  /** What callers inside need of the state folder. */
  readonly #shown: Cover[];

  /** `store` is a new folder, for what is shown in place of the real things. */
  constructor(
    { folders, env }: Site,
    private readonly places: readonly ProtectedPath[],
    session: string,
    store: string,
  ) {
    this.#emptyFile = join(store, "empty");
    this.#emptyFolder = join(store, "nothing");
    makeFolder(this.#emptyFolder);
    writeFileSync(this.#emptyFile, "", { mode: 0o600 });

    const state = realPath(folders.state);
    const stateInside = join(store, "state");
    const inState = (folder: string, path: string): string =>
      join(folder, relative(folders.state, path));
    this.stateInside = stateInside;
    makeFolder(inState(stateInside, session));
    writeFileSync(inState(stateInside, noTokenConfig(folders)), "");
    writeFileSync(inState(stateInside, join(sessionsFolder(folders), ISOLATED_POINTER)), session);
    this.#standIns.set(state, stateInside);
    this.#shown = [session, noTokenConfig(folders)].map((path) => ({
      path: inState(state, path),
      source: realPath(path),
    }));

    for (const [path, content] of foreignSshConfig(homeFolder(env))) {
      const copy = join(store, `ssh-${this.#standIns.size}`);
      writeFileSync(copy, content, { mode: 0o600 });
      this.#standIns.set(path, copy);
    }
  }

  /** The paths that need a view: where mounts are taken from, or pinned. */
  pathsInUse(): string[] {
    const { covers, pins, missing } = this.survey();
    const paths = [
      ...covers.map(({ source }) => source),
      ...pins,
      ...missing.map((path) => dirname(path)),
    ];
    return paths.filter(
      (path) =>
        path !== "/" &&
        lstatSync(topFolderOf(path), { throwIfNoEntry: false })?.isSymbolicLink() === false,
    );
  }

  survey(): Survey {
    const copied = [...this.#standIns.keys()].map((path): ProtectedPath => ({ path }));
    const ways = [...this.places, ...copied].map((place) => ({ ...place, ...wayTo(place.path) }));
    // A link to /dev/null needs only its pin.
    const found = ways.filter(({ stats }) => stats && !stats.isCharacterDevice());
    const hidden = new Set(
      found.filter((way) => way.isHidden && way.rest.length === 0).map(({ end }) => end),
    );
    const sources = new Map(
      found.map(({ end, stats }) => {
        const blank = stats?.isDirectory() ? this.#emptyFolder : this.#emptyFile;
        return [end, this.#standIns.get(end) ?? (hidden.has(end) ? blank : end)];
      }),
    );
    const isBelow = (folders: Iterable<string>, path: string): boolean =>
      [...folders].some((folder) => isInside(folder, path));
    const isOpen = (path: string): boolean => !isBelow(sources.keys(), path) && isReplaceable(path);

    const covers = [...sources]
      .filter(([path, source]) => !isBelow(source === path ? sources.keys() : hidden, path))
      .map(([path, source]) => ({ path, source }))
      .sort((a, b) => a.path.length - b.path.length);
    const steps = [...new Set(ways.flatMap((way) => way.steps))];
    const missing = ways.filter(({ stats, end }) => !stats && isOpen(end));
    return {
      covers: [...covers, ...this.#shown],
      pins: steps.filter(
        (path) => path !== "/" && !SYSTEM_LINK.test(path) && !sources.has(path) && isOpen(path),
      ),
      missing: [...new Set(missing.map(({ end, rest }) => join(end, ...rest)))],
      entries: [...steps, ...ways.map(({ end }) => end)],
    };
  }
}
