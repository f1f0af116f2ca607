// Turns a harness's patterns into the files that exist.
import { existsSync, lstatSync, readdirSync, type Stats } from "node:fs";
import { join, resolve } from "node:path";
import { wildcardPattern } from "../credentials/path-patterns.js";
import type { Env } from "../os/folders.js";
import { realPath } from "../os/paths.js";
import type { TranscriptStorage } from "./patterns.js";

/** A file system may round a file's time down. */
const CLOCK_SLACK_MS = 2000;

const isShared = (pattern: string): boolean => !pattern.includes("ID");

export class Locator {
  readonly #folders: string[];
  readonly #temporary: string[];
  readonly #listings = new Map<string, string[]>();

  constructor(
    { folders, patterns }: TranscriptStorage,
    { env, cwd }: { env: Env; cwd: string },
    private readonly since: number,
    /** Runs a read of that path. If it fails, notes why and returns undefined. */
    private readonly attempt: <T>(path: string, read: () => T) => T | undefined,
  ) {
    const distinct = (paths: readonly string[]): string[] => [
      ...new Set(paths.map((path) => realPath(resolve(cwd, path)))),
    ];
    const usual = env.TMPDIR || "/tmp";
    const own = patterns.temporaryVariable && env[patterns.temporaryVariable];
    this.#folders = distinct(folders);
    this.#temporary = distinct(own ? [own, usual] : [usual]);
  }

  /** The id must have been checked: it becomes part of a path. */
  paths(pattern: string, id = ""): string[] {
    const isTemporary = pattern.startsWith("TMP/");
    const names = pattern
      .replace(/^TMP\//, "")
      .replace(/ID8?/g, (word) => (word === "ID" ? id : id.slice(0, 8)));
    let paths = isTemporary ? this.#temporary : this.#folders;
    for (const name of names.split("/")) {
      paths = paths.flatMap((folder) => this.#matching(folder, name));
      if (isTemporary) paths = paths.filter(isOwn);
    }
    return paths;
  }

  files(patterns: readonly string[], id?: string): string[] {
    return patterns
      .filter((pattern) => isShared(pattern) === (id === undefined))
      .flatMap((pattern) => this.paths(pattern, id))
      .flatMap((path) => this.filesUnder(path))
      .filter((file) => id !== undefined || this.isRecent(file));
  }

  /** Follows no link below the path, since one may lead to the file where a value belongs. */
  filesUnder(path: string): string[] {
    const entries = this.#list(path).map((name) => join(path, name));
    if (entries.length === 0) return this.#stats(realPath(path))?.isFile() ? [path] : [];
    return entries.flatMap((entry) =>
      this.#stats(entry)?.isSymbolicLink() ? [] : this.filesUnder(entry),
    );
  }

  isRecent(path: string): boolean {
    return (this.#stats(realPath(path))?.mtimeMs ?? -Infinity) >= this.since - CLOCK_SLACK_MS;
  }

  #matching(folder: string, name: string): string[] {
    if (!name.includes("*")) return existsSync(join(folder, name)) ? [join(folder, name)] : [];
    const pattern = wildcardPattern(name);
    return this.#list(folder).flatMap((each) => (pattern.test(each) ? join(folder, each) : []));
  }

  #list(folder: string): string[] {
    const names =
      this.#listings.get(folder) ?? this.attempt(folder, () => readdirSync(folder)) ?? [];
    this.#listings.set(folder, names);
    return names;
  }

  #stats(path: string): Stats | undefined {
    return this.attempt(path, () => lstatSync(path));
  }
}

/** Other users have files in a temporary folder too. */
function isOwn(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.();
}
