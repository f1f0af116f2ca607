import { existsSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { secretFiles } from "../../audit/secret-files.js";
import type { Leak } from "../../model/hook-finding.js";
import { FINGERPRINT_KEY_FILE, STORE_KEY_FILE, TOKEN_FILE, UNSENT_FOLDER } from "../../model/key-files.js";
import { type Env, type Folders, homeFolder } from "../../os/folders.js";
import { isInside, realPath } from "../../os/paths.js";
import { matchesGlob } from "./glob.js";
import { UNKNOWN, type Value } from "./value.js";

export const TOKEN_PATH_VARIABLES = ["BAO_TOKEN_PATH", "VAULT_TOKEN_PATH"];
const IN_TOKEN_FILE: Leak = { rule: "token-file", what: "the store's token file" };
export const MAX_PATH = 4096;

/** The files that an agent must not print. They are looked up only when a command reads a file. */
export class GuardedFiles {
  #known: Map<string, Leak> | undefined;

  constructor(
    private readonly env: Env,
    private readonly folders: Folders,
  ) {}

  /** What reading a word as a file gives. With `<(command)`, the word itself holds that. */
  leaksWhenRead(word: Value, cwd: string): Leak[] {
    return [...word.leaks, ...this.leaksIn(word, cwd)];
  }

  /** The secrets in the files that a word names. */
  leaksIn({ text, pattern }: Value, cwd: string, dotFiles = false): Leak[] {
    if (text.length > MAX_PATH) return [];
    if (basename(text) === TOKEN_FILE) return [IN_TOKEN_FILE];
    const written = resolve(cwd, text);
    if (written.includes(UNKNOWN)) {
      // What follows the unknown part decides, as in "$(git rev-parse --show-toplevel)/.env".
      const tail = written.slice(written.lastIndexOf(UNKNOWN) + 1);
      return this.leaksWhere((file) => tail.startsWith("/") && file.endsWith(tail));
    }
    const path = realPath(written);
    return this.leaksWhere(
      (file) => file === path || (pattern === true && matchesGlob(path, file, dotFiles)),
    );
  }

  /** The guarded files that exist below a folder, each with its path from there. */
  below({ text }: Value, cwd: string): { file: string; relative: string; leak: Leak }[] {
    const written = resolve(cwd, text);
    if (!existsSync(written)) return [];
    const folder = realPath(written);
    return [...this.known()]
      .filter(([file]) => isInside(folder, file) && existsSync(file))
      .map(([file, leak]) => ({ file, relative: file.slice(folder.length).replace(/^\//, ""), leak }));
  }

  /** A file that the command itself would fill with a secret. */
  add({ text }: Value, cwd: string, leak: Leak | undefined): void {
    const written = resolve(cwd, text);
    if (!leak || written.includes(UNKNOWN) || written.length > MAX_PATH) return;
    this.known().set(realPath(written), leak);
  }

  private leaksWhere(accepts: (file: string) => boolean): Leak[] {
    return [...this.known()].filter(([file]) => accepts(file)).map(([, leak]) => leak);
  }

  private known(): Map<string, Leak> {
    if (this.#known) return this.#known;
    const { env, folders } = this;
    const known = (this.#known = new Map<string, Leak>());
    for (const file of [join(homeFolder(env), TOKEN_FILE), ...TOKEN_PATH_VARIABLES.map((name) => env[name])])
      if (file) known.set(realPath(resolve(file)), IN_TOKEN_FILE);
    const config = realPath(folders.config);
    for (const folder of [config, join(config, UNSENT_FOLDER)])
      known.set(join(folder, STORE_KEY_FILE), { rule: "key-file", what: "the local store's key" });
    known.set(join(config, FINGERPRINT_KEY_FILE), { rule: "key-file", what: "the fingerprint key" });
    try {
      for (const { file, lane } of secretFiles(folders))
        known.set(file, { rule: "secret-file", what: `${file}, which holds a secret`, lane, file });
    } catch {
      // A list that cannot be read must not stop every command that reads a file.
    }
    return known;
  }
}

/** Only for telling whether a search would print a line, or which variables the file sets. */
export function linesOf(file: string): string[] {
  try {
    return readFileSync(file, "utf8").trimEnd().split(/\r?\n/);
  } catch {
    return [];
  }
}
