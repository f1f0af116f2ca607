// The secrets that an agent's tools can come upon, other than the catalog's. None is moved or changed.
import { createHash } from "node:crypto";
import { closeSync, constants, openSync, readSync, statSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import { secretFiles } from "../audit/secret-files.js";
import type { LabelledSecret } from "../mask/request/known-values.js";
import { readsAsKey } from "../mask/words.js";
import { describeCode, errorCode } from "../os/files.js";
import { type Env, type Folders, homeFolder } from "../os/folders.js";
import { isInside } from "../os/paths.js";
import { fieldsOf, textOf } from "./file-fields.js";
import { secretsAmong } from "./judge.js";
import { credentialPaths, matching } from "./locate.js";
import { type Format, formatInProject } from "./places.js";
import { ProjectFiles } from "./project-files.js";
import { stampOf } from "./stamp.js";

const MAX_FILE_BYTES = 1024 * 1024;

interface Where {
  env: Env;
  /** The project's top folders: the catalog's and the working directory. */
  project: readonly string[];
  folders: Folders;
}

export function secretsInEnvironment(env: Env): LabelledSecret[] {
  const fields = Object.entries(env).map(([key, value = ""]) => ({ key, value }));
  // The session's own variables are there for the agent's commands to use.
  const inherited = fields.filter(({ key }) => !key.startsWith("WARDEN_SESSION"));
  return secretsAmong(inherited, "environment", (key) => key);
}

export class SecretsAtHand {
  readonly #unread = new Map<string, string>();
  /** Files that could not be read or were past a limit, each with the reason. */
  readonly unread: ReadonlyMap<string, string> = this.#unread;
  readonly #home: string;
  readonly #paths: Map<string, Format>;
  readonly #project: ProjectFiles;
  readonly #read = new Map<string, { stamp: string | undefined; digest: string }>();
  #isFirst = true;

  constructor(private readonly where: Where) {
    const { env, project, folders } = where;
    this.#home = resolve(homeFolder(env));
    this.#paths = credentialPaths(env, folders);
    this.#project = new ProjectFiles(project, this.#home, this.#unread);
    try {
      for (const { file } of secretFiles(folders))
        this.#paths.set(file, formatInProject(basename(file)) === "dotenv" ? "dotenv" : "delivered");
    } catch {
      this.#unread.set(folders.state, "its list of files that hold a secret cannot be read");
    }
  }

  /** The secrets of every source that is new or has changed since the last call. Never throws or waits. */
  changed(): LabelledSecret[] {
    const found = this.#isFirst ? [secretsInEnvironment(this.where.env)] : [];
    this.#isFirst = false;
    this.#project.refresh();
    for (const [path, format] of this.#paths)
      for (const file of matching(path)) found.push(this.#changedIn(file, format));
    for (const [file, format] of this.#project.files)
      if (!this.#paths.has(file)) found.push(this.#changedIn(file, format));
    return found.flat();
  }

  #changedIn(file: string, format: Format): LabelledSecret[] {
    try {
      const stats = statSync(file, { throwIfNoEntry: false });
      const [stamp, before] = [stats && stampOf(stats), this.#read.get(file)];
      if (stamp !== undefined && stamp === before?.stamp) return [];
      this.#unread.delete(file);
      // A link to /dev/null is how people turn a file off.
      if (!stats || stats.isDirectory() || stats.isCharacterDevice()) return [];
      if (!stats.isFile()) return this.#skip(file, "it is not a regular file");
      if (stats.size > MAX_FILE_BYTES) return this.#skip(file, "it is over the limit of 1 MiB");
      const bytes = readWithoutWaiting(file, stats.size);
      const digest = createHash("sha256").update(bytes).digest("base64");
      this.#read.set(file, { stamp, digest });
      if (digest === before?.digest) return [];
      return secretsAmong(fieldsOf(textOf(bytes), format), format, (key) => this.#nameOf(file, format, key));
    } catch (error) {
      const code = errorCode(error);
      return code === "ENOTDIR" ? [] : this.#skip(file, code ? describeCode(code) : "it cannot be read");
    }
  }

  #skip(file: string, reason: string): [] {
    this.#unread.set(file, reason);
    return [];
  }

  /** A variable goes by its name, and anything else by its file and key. */
  #nameOf(file: string, format: Format, key: string): string {
    if (key && ["dotenv", "example", "delivered"].includes(format)) return key;
    const top = this.where.project.find((folder) => folder !== this.#home && isInside(folder, file));
    const inHome = isInside(this.#home, file) ? `~/${relative(this.#home, file)}` : basename(file);
    const shown = top ? relative(top, file) : inHome;
    return key && readsAsKey(key) ? `${shown}:${key}` : shown;
  }
}

/** It may have been replaced by a pipe since it was looked at. */
function readWithoutWaiting(file: string, size: number): Buffer {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const bytes = Buffer.alloc(size);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, size, 0));
  } finally {
    closeSync(descriptor);
  }
}
