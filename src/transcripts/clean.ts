// Rewrites a harness's records of some conversations, so that they hold markers in place of values.
import { hash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { Hit } from "../mask/request/known-values.js";
import { errorCode } from "../os/files.js";
import type { Env } from "../os/folders.js";
import { fileHolds, repositoryHolds } from "./copies.js";
import { Database } from "./database.js";
import { showsLive } from "./live.js";
import { Locator } from "./locate.js";
import { causeOf, STILL_OPEN } from "./obstacle.js";
import { type TranscriptStorage, UUID } from "./patterns.js";
import { RecordFile } from "./record-file.js";
import { RecordMasker } from "./record-masker.js";
import type { FindHits } from "./screen.js";
import { findSql, NO_SQLITE } from "./sqlite.js";

export interface Conversations {
  harness: string;
  /** Untrusted. One that does not look like an id of this harness is passed over. */
  ids: readonly string[];
  /** The person's own. */
  env: Env;
  cwd: string;
  /** When the session began, in milliseconds. */
  since: number;
}

export interface Masking {
  /** All that the filter would hide in one decoded string: known values and detected ones. In order, and apart. */
  hitsIn(bytes: Buffer): Hit[];
  /** Known values only, for what other conversations share. */
  knownHitsIn(bytes: Buffer): Hit[];
}

export interface Cleaning {
  /** The files and databases that changed. */
  cleaned: string[];
  /** Those that hold a value that has to stay, as for a rewind. */
  kept: string[];
  /** Those that hold or may hold a value, and could not be cleaned. */
  left: [path: string, cause: string][];
}

export class Cleaner {
  readonly #cleaned = new Set<string>();
  readonly #kept = new Set<string>();
  readonly #left = new Map<string, string>();
  /** Digests of the values found so far. While their number stays the same, no new value was learned. */
  readonly #sighted = new Set<string>();
  readonly #locator: Locator;
  readonly #ids: Set<string>;
  readonly #all: FindHits;
  readonly #known: FindHits;

  constructor(
    private readonly conversations: Conversations,
    private readonly storage: TranscriptStorage,
    masking: Masking,
  ) {
    this.#locator = new Locator(storage, conversations, conversations.since, (path, read) =>
      this.#attempt(path, read),
    );
    const { id: idPattern = UUID } = storage.patterns;
    this.#ids = new Set(conversations.ids.filter((id) => idPattern.test(id)));
    this.#all = (bytes) => {
      const hits = masking.hitsIn(bytes);
      for (const { start, end } of hits)
        this.#sighted.add(hash("sha256", bytes.subarray(start, end)));
      return hits;
    };
    this.#known = (bytes) => masking.knownHitsIn(bytes);
  }

  async run(): Promise<Cleaning> {
    for (const records of this.#survey()) {
      this.#clean(records, this.#all);
      // Lets a signal's handler run.
      await setImmediate();
    }
    for (const path of this.#locator.files(this.storage.patterns.records)) {
      const file = new RecordFile(path, this.#sighted);
      if (this.#attempt(path, () => file.survey(this.#known))) this.#clean(file, this.#known);
    }
    this.#findCopies();
    return { cleaned: [...this.#cleaned], kept: [...this.#kept], left: [...this.#left] };
  }

  /**
   * Reads all the records before any is changed, since one may show a value to be a secret that another
   * holds with no such sign. Returns none if no record may hold a value.
   */
  #survey(): (RecordFile | Database)[] {
    const { records, relatedId, keepsLength } = this.storage.patterns;
    const databases = this.#openDatabases();
    const files = new Map<string, RecordFile>();
    const findings: (boolean | undefined)[] = [];
    const addRelatives = (bytes: Buffer): void => {
      if (!relatedId) return;
      for (const [, id = ""] of bytes.toString("latin1").matchAll(relatedId)) this.#ids.add(id);
    };
    for (let done = 0; done < this.#ids.size;) {
      const ids = [...this.#ids].slice(done).filter((id) => !this.#leaveIfLive(id));
      done = this.#ids.size;
      for (const path of ids.flatMap((id) => this.#locator.files(records, id))) {
        if (files.has(path)) continue;
        const file = new RecordFile(path, this.#sighted, keepsLength);
        files.set(path, file);
        findings.push(this.#attempt(path, () => file.survey(this.#all, addRelatives)));
      }
      for (const database of databases)
        findings.push(
          this.#attempt(database.path, () => database.survey(ids, this.#all, addRelatives)),
        );
    }
    const readable = [...files.values(), ...databases].filter(({ path }) => !this.#left.has(path));
    return findings.includes(true) ? readable : [];
  }

  #openDatabases(): Database[] {
    const { databases = [], keptTables = [] } = this.storage.patterns;
    const paths = databases.flatMap((pattern) => this.#locator.paths(pattern));
    if (paths.length === 0 || this.#ids.size === 0) return [];
    const sql = findSql(this.conversations.env, this.conversations.cwd, this.storage.bunProgram);
    if (sql)
      return paths.flatMap(
        (path) => this.#attempt(path, () => new Database(path, sql, keptTables)) ?? [],
      );
    const holdsValue = (file: string): boolean | undefined =>
      this.#attempt(file, () => fileHolds(file, this.#all));
    for (const path of paths)
      if (holdsValue(path) || holdsValue(`${path}-wal`)) this.#left.set(path, NO_SQLITE);
    return [];
  }

  #leaveIfLive(id: string): boolean {
    const { liveSign, records } = this.storage.patterns;
    if (!liveSign || !this.#locator.paths(liveSign, id).some((sign) => showsLive(sign, id)))
      return false;
    for (const path of this.#locator.files(records, id)) this.#left.set(path, STILL_OPEN);
    return true;
  }

  #clean(records: RecordFile | Database, search: FindHits): void {
    const masker = new RecordMasker(search, this.#known, this.storage.patterns);
    if (this.#attempt(records.path, () => records.clean(masker, this.#known)))
      this.#cleaned.add(records.path);
    if (masker.hasKept) this.#kept.add(records.path);
  }

  #findCopies(): void {
    const { copies = [], repositories = [] } = this.storage.patterns;
    const keepIf = (path: string, holds: () => boolean): void => {
      if (this.#attempt(path, holds)) this.#kept.add(path);
    };
    for (const file of [...this.#ids].flatMap((id) => this.#locator.files(copies, id)))
      keepIf(file, () => fileHolds(file, this.#all));
    for (const file of this.#locator.files(copies))
      keepIf(file, () => fileHolds(file, this.#known));
    for (const folder of repositories.flatMap((pattern) => this.#locator.paths(pattern)))
      if (this.#locator.isRecent(folder))
        keepIf(folder, () => repositoryHolds(folder, this.#locator, this.#known));
  }

  #attempt<T>(path: string, step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      const isGone = ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "");
      if (!isGone) this.#left.set(path, causeOf(error));
      return undefined;
    }
  }
}
