// The secrets that an agent's tools can come upon, other than the catalog's. None is moved or changed.
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { basename, isAbsolute, relative, resolve } from "node:path";
import { holdsRecorded, type SecretFile, secretFiles } from "../audit/secret-files.js";
import type { Field } from "../detect/fields.js";
import { readsAsName } from "../detect/names.js";
import type { KnownSecret } from "../mask/request/known-values.js";
import { Secret } from "../model/secret.js";
import { describeCode, errorCode } from "../os/files.js";
import { type Env, type Folders, homeFolder } from "../os/folders.js";
import { isInside, realPath, repositoryOf } from "../os/paths.js";
import { stampOf } from "../os/stamp.js";
import { worktreesOf } from "../os/worktrees.js";
import { formatOfWhole } from "./by-content.js";
import { credentialPaths, formatOfFile } from "./locate.js";
import { expandWildcard } from "./path-patterns.js";
import { type CredentialPlaces, type Format, formatInProject } from "./places.js";
import { ProjectFiles, upToRepository } from "./project-files.js";
import { MAX_JUDGED_BYTES, readStart, readText, textOf } from "./read.js";
import { secretsOfFile, secretsOfVariables } from "./secrets.js";

interface SessionPlace {
  env: Env;
  /** The project's top folders: the catalog's and the working directory. */
  project: readonly string[];
  folders: Folders;
}

function asKnown({ name: key, value }: Field, name = key): KnownSecret {
  return { name, key, secret: new Secret(value) };
}

export class SecretsAtHand {
  readonly #unread = new Map<string, string>();
  /** Files that could not be read or were past a limit, each with the reason. */
  readonly unread: ReadonlyMap<string, string> = this.#unread;
  readonly #home: string;
  readonly #paths: Map<string, Format>;
  readonly #project: ProjectFiles;
  /** The session's first folders, then the top of each project that it has followed. */
  readonly #tops: string[];
  readonly #included = new Map<string, Format>();
  readonly #read = new Map<string, { stamp: string | undefined; digest: string }>();
  /** What dotenv files have held since the last call of `changed`. */
  readonly #ahead: KnownSecret[][] = [];
  #isFirst = true;

  /** If it `watches` the project, each call of `changed` has to wait for `eventsDelivered`. */
  constructor(
    private readonly where: SessionPlace,
    { watches = false },
    private readonly morePlaces: readonly CredentialPlaces[],
  ) {
    const { env, project, folders } = where;
    this.#home = resolve(homeFolder(env));
    this.#tops = [...project];
    this.#paths = credentialPaths(env, folders, morePlaces);
    this.#project = new ProjectFiles(project.flatMap(upToRepository), this.#home, {
      followsLinks: true,
      worktrees: () => this.#worktrees(),
      unread: this.#unread,
      onGone: (file) => this.#forget(file),
      onDotenv: watches ? (file) => this.#readAhead(file) : undefined,
    });
    try {
      for (const { file } of secretFiles(folders).filter((record) => !hasLapsed(folders, record)))
        this.#paths.set(
          file,
          formatInProject(basename(file)) === "dotenv" ? "dotenv" : "delivered",
        );
    } catch {
      this.#unread.set(folders.state, "its list of files that hold a secret cannot be read");
    }
  }

  /** The secrets of every file that is new or has changed since the last call. Never throws or waits. */
  changed(): KnownSecret[] {
    const variables = this.#isFirst ? secretsOfVariables(this.where.env) : [];
    const found = [variables.map((field) => asKnown(field))];
    this.#isFirst = false;
    this.#project.refresh();
    for (const [path, format] of this.#paths)
      for (const file of expandWildcard(path)) found.push(this.#changedIn(file, format));
    for (const [file, format] of new Map([...this.#included, ...this.#project.files]))
      if (!this.#paths.has(file)) found.push(this.#changedIn(file, format));
    return [...found, ...this.#ahead.splice(0)].flat();
  }

  /** Also searches this folder from now on, as a project of its own. */
  follow(top: string): void {
    this.#tops.push(top);
    this.#project.follow(top);
  }

  /** Also reads these files from now on, whatever their names, if they are in the project. */
  include(files: readonly string[]): void {
    const tops = [...this.#tops.flatMap(upToRepository).map(realPath), ...this.#worktrees()];
    for (const file of files.filter((each) => !this.covers(each) && !this.#paths.has(each))) {
      if (!isAbsolute(file) || !tops.some((top) => isInside(top, realPath(file)))) continue;
      const named = formatOfFile(file, this.where.env, this.where.folders, this.morePlaces);
      this.#included.set(file, named ?? formatOfWhole(readText(file)) ?? "settings");
    }
  }

  /** Whether all of the file's secrets have been reported. */
  covers(file: string): boolean {
    return this.#read.has(file) && !this.#unread.has(file);
  }

  /** The other checkouts of the project's repository. */
  #worktrees(): string[] {
    const own = new Set(this.#tops.map((folder) => repositoryOf(realPath(folder))));
    return [...own].flatMap((top) => (top ? worktreesOf(top) : [])).filter((top) => !own.has(top));
  }

  /** Reads the file at once, since it may be written again before the next request. */
  #readAhead(file: string): void {
    const secrets = this.#changedIn(file, this.#paths.get(file) ?? "dotenv");
    if (secrets.length > 0) this.#ahead.push(secrets);
  }

  #forget(file: string): [] {
    this.#read.delete(file);
    this.#unread.delete(file);
    return [];
  }

  #changedIn(file: string, format: Format): KnownSecret[] {
    try {
      const stats = statSync(file, { throwIfNoEntry: false });
      const stamp = stats && stampOf(stats);
      const before = this.#read.get(file);
      if (stamp !== undefined && stamp === before?.stamp) return [];
      this.#unread.delete(file);
      // A link to /dev/null is how people turn a file off.
      if (!stats || stats.isDirectory() || stats.isCharacterDevice()) return this.#forget(file);
      if (!stats.isFile()) return this.#skip(file, "it is not a regular file");
      if (stats.size > MAX_JUDGED_BYTES) return this.#skip(file, "it is over the limit of 1 MiB");
      const { bytes } = readStart(file);
      const digest = createHash("sha256").update(bytes).digest("base64");
      this.#read.set(file, { stamp, digest });
      if (digest === before?.digest) return [];
      return secretsOfFile(textOf(bytes), format).map((field) =>
        asKnown(field, this.#nameOf(file, format, field.name)),
      );
    } catch (error) {
      const code = errorCode(error);
      if (code === "ENOTDIR") return [];
      return this.#skip(file, code ? describeCode(code) : "it cannot be read");
    }
  }

  #skip(file: string, reason: string): [] {
    this.#unread.set(file, reason);
    return [];
  }

  /** The name in a marker: a variable's own, or else the file and the key. */
  #nameOf(file: string, format: Format, key: string): string {
    if (key && ["dotenv", "example", "delivered"].includes(format)) return key;
    const top = this.#tops.find((folder) => folder !== this.#home && isInside(folder, file));
    const inHome = isInside(this.#home, file) ? `~/${relative(this.#home, file)}` : basename(file);
    const shown = top ? relative(top, file) : inHome;
    return key && readsAsName(key) ? `${shown}:${key}` : shown;
  }
}

/** Whether the file no longer holds what `--out` wrote. A record of version 1 has no digest to tell by. */
function hasLapsed(folders: Folders, record: SecretFile): boolean {
  try {
    return record.v > 1 && !holdsRecorded(folders, record, record.file, readStart(record.file));
  } catch {
    return true;
  }
}
