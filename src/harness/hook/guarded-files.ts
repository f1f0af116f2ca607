import { existsSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { holdsRecorded, type SecretFile, secretFiles } from "../../audit/secret-files.js";
import { formatByContent } from "../../credentials/by-content.js";
import { secretsInText } from "../../credentials/contents.js";
import { candidatesBelow, formatOfFile } from "../../credentials/locate.js";
import { type Format, formatInProject } from "../../credentials/places.js";
import { MAX_JUDGED_BYTES, MAX_UNNAMED_BYTES, readStart, textOf } from "../../credentials/read.js";
import type { Leak } from "../../model/shell/hook-finding.js";
import {
  FINGERPRINT_KEY_FILE,
  STORE_KEY_FILE,
  TOKEN_FILE,
  UNSENT_FOLDER,
} from "../../model/key-files.js";
import { errorCode } from "../../os/files.js";
import { type Env, type Folders, homeFolder } from "../../os/folders.js";
import { isInside, realPath, repositoryOf } from "../../os/paths.js";
import { HARNESSES } from "../harnesses.js";
import { matchesGlob } from "./glob.js";
import { MAX_CHARACTERS, TooComplex, UNKNOWN, type Value } from "./value.js";

export const TOKEN_PATH_VARIABLES = ["BAO_TOKEN_PATH", "VAULT_TOKEN_PATH"];
const IN_TOKEN_FILE: Leak = { rule: "token-file", what: "the store's token file" };
export const MAX_PATH = 4096;

/** The files that an agent must not print, judged by what they hold now. */
export class GuardedFiles {
  #byPath: Map<string, Leak> | undefined;
  #records: SecretFile[] | undefined;
  #charactersLeft = MAX_CHARACTERS;
  readonly #judged = new Map<string, Leak | undefined>();
  readonly #listed = new Map<string, string[]>();

  constructor(
    private readonly env: Env,
    private readonly folders: Folders,
    private readonly start: string,
  ) {}

  /** The secrets in the files that a word names. */
  leaksIn({ text, pattern }: Value, cwd: string, dotFiles = false): Leak[] {
    if (text.length > MAX_PATH) return [];
    if (basename(text) === TOKEN_FILE) return [IN_TOKEN_FILE];
    const written = resolve(cwd, text);
    let files = pattern ? [written, ...this.matching(written, dotFiles)] : [written];
    if (written.includes(UNKNOWN)) {
      // What follows the unknown part decides, as in "$(git rev-parse --show-toplevel)/.env".
      const tail = written.slice(written.lastIndexOf(UNKNOWN) + 1);
      files = tail.startsWith("/") ? this.matching(`${this.top()}/**${tail}`, true) : [];
    }
    return files.flatMap((file) => this.leaksOf(file));
  }

  leaksOf(file: string): Leak[] {
    const real = realPath(file);
    if (!this.#judged.has(file)) this.#judged.set(file, this.judge(file, real));
    const leak = this.byPath().get(real) ?? this.#judged.get(file);
    return leak ? [leak] : [];
  }

  /** For git's copy of a file. `path` is from the top of the repository. */
  leaksInCopy(path: string, text: string): Leak[] {
    const format =
      formatInProject(basename(path)) ??
      (text.length > MAX_UNNAMED_BYTES ? undefined : formatByContent(text, () => path));
    const leak = format && this.leakInText(path, text, format);
    return leak ? [leak] : [];
  }

  /** For text that is not on the disk. */
  leakInText(file: string, text: string, format: Format | undefined): Leak | undefined {
    // Judging takes time, and a hook that times out is a pass.
    this.#charactersLeft -= Math.min(text.length, MAX_JUDGED_BYTES);
    if (this.#charactersLeft < 0) throw new TooComplex();
    const isTooLarge = text.length > MAX_JUDGED_BYTES;
    const contents = secretsInText(text, isTooLarge ? undefined : format, this.folders);
    const claim = isTooLarge
      ? "may hold a secret, and at over 1 MiB is not checked"
      : "holds a secret";
    const what = `${file}, which ${claim}`;
    return (
      contents && { rule: "secret-file", what, file, isDotenv: format === "dotenv", ...contents }
    );
  }

  /** The files below a folder that may be guarded. With `levels` below 0, only those that are known by their path. */
  below(folder: string, levels = Infinity): string[] {
    if (!existsSync(folder)) return [];
    const real = realPath(folder);
    const known = [...this.byPath().keys(), ...this.records().map(({ file }) => file)]
      .filter((file) => isInside(real, file))
      .map((file) => join(folder, file.slice(real.length)));
    if (levels < 0) return known;
    const key = `${levels} ${folder}`;
    const listed =
      this.#listed.get(key) ?? candidatesBelow(folder, levels, this.env, this.folders, HARNESSES);
    this.#listed.set(key, listed);
    return [...new Set([...known, ...listed])];
  }

  /** A file that the command itself would fill with a secret. */
  add({ text }: Value, cwd: string, leak: Leak | undefined): void {
    const written = resolve(cwd, text);
    if (!leak || written.includes(UNKNOWN) || written.length > MAX_PATH) return;
    // More may be written to it, so a filter of its lines cannot be trusted to leave the secret out.
    this.byPath().set(realPath(written), { ...leak, isRearranged: true });
  }

  private top(): string {
    return repositoryOf(this.start) ?? this.start;
  }

  private matching(glob: string, dotFiles: boolean): string[] {
    const start = glob.search(/[*?[{]/);
    if (start === -1) return [];
    const rest = glob.slice(start);
    const name = basename(glob);
    const levels = rest.includes("**") ? Infinity : rest.split("/").length - 1;
    const isOrdinary = levels === Infinity && !/[*?[{]/.test(name) && !formatInProject(name);
    const files = this.below(dirname(glob.slice(0, start + 1)), isOrdinary ? -1 : levels);
    return files.filter((file) => matchesGlob(glob, file, dotFiles));
  }

  private judge(file: string, real: string): Leak | undefined {
    if (!existsSync(real)) return undefined;
    const stats = statSync(real);
    // A link to /dev/null is how people turn a file off.
    if (stats.isDirectory() || real === "/dev/null") return undefined;
    const { env, folders } = this;
    const formatAt = (path: string): Format | undefined =>
      formatOfFile(path, env, folders, HARNESSES);
    const named = formatAt(file) ?? (real === file ? undefined : formatAt(real));
    const unchecked = (cause: string): Leak | undefined =>
      named && {
        rule: "secret-file",
        what: `${file}, which may hold a secret, and ${cause}`,
        file,
      };
    if (!stats.isFile()) return unchecked("as a pipe or device is not checked");
    const isSmall = stats.size <= MAX_UNNAMED_BYTES;
    const records = this.recordsThatMayFit(real, stats, named !== undefined);
    if (stats.size === 0 || !(named || isSmall || records.length > 0)) return undefined;
    try {
      const content = readStart(real);
      const text = textOf(content.bytes);
      const record = records.findLast((each) => holdsRecorded(folders, each, real, content));
      const written = record && this.leakInText(real, text, undefined);
      if (written) return { ...written, lane: record.lane, isDelivered: true };
      const listed = named ?? (records.some(({ v }) => v === 1) ? "fields" : undefined);
      const format = listed ?? formatByContent(text, () => relative(realPath(this.top()), real));
      const leak = format && this.leakInText(named ? file : real, text, format);
      // In UTF-16, or with lone carriage returns, a filter would not see these lines.
      const isOdd = leak && /\r(?!\n)|\0/.test(content.bytes.toString("latin1"));
      return isOdd ? { ...leak, isRearranged: true, wholeFile: undefined } : leak;
    } catch (error) {
      if (!/^E(ACCES|PERM)$/.test(errorCode(error) ?? "")) throw error;
      return unchecked("cannot be read to check");
    }
  }

  /** The records of `--out` for this file, or for one that it may be a copy of. */
  private recordsThatMayFit(real: string, stats: Stats, isNamed: boolean): SecretFile[] {
    // A copy has the size that was written, or has grown and is still private.
    const mayHaveGrown = stats.size <= MAX_UNNAMED_BYTES && (stats.mode & 0o077) === 0;
    return this.records().filter(({ v, file, size = Infinity }) => {
      // Version 1 also lists dotenv files, which are judged by their content instead.
      const isSameFile = file === real && (v > 1 || !isNamed);
      return isSameFile || size === stats.size || (mayHaveGrown && size < stats.size);
    });
  }

  private records(): SecretFile[] {
    this.#records ??= secretFiles(this.folders);
    return this.#records;
  }

  /** The files that are guarded whatever they hold: warden's own, and those that the command would write a secret to. */
  private byPath(): Map<string, Leak> {
    if (this.#byPath) return this.#byPath;
    const { env, folders } = this;
    const known = new Map<string, Leak>();
    this.#byPath = known;
    for (const file of [
      join(homeFolder(env), TOKEN_FILE),
      ...TOKEN_PATH_VARIABLES.map((name) => env[name]),
    ])
      if (file) known.set(realPath(resolve(file)), IN_TOKEN_FILE);
    const config = realPath(folders.config);
    for (const folder of [config, join(config, UNSENT_FOLDER)])
      known.set(join(folder, STORE_KEY_FILE), { rule: "key-file", what: "the local store's key" });
    known.set(join(config, FINGERPRINT_KEY_FILE), {
      rule: "key-file",
      what: "the fingerprint key",
    });
    return known;
  }
}
