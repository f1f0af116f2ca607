import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Fields, Secret } from "../../model/secret.js";
import type {
  Reading,
  ReadOptions,
  Retention,
  VersionList,
  WriteOptions,
} from "../../model/source.js";
import {
  type AnnotationChanges,
  MissingSecret,
  type SecretRef,
  writeConflict,
} from "../../model/store.js";
import type { Folders } from "../../os/folders.js";
import { stampOf } from "../../os/stamp.js";
import { applyChanges } from "../annotations.js";
import type { KeyValueStore } from "../key-value.js";
import { loadFields, type SecretRecord, storeFields } from "./records.js";
import { fileNameFor, SealedFiles, sealedFilesIn } from "./sealed-files.js";
import { unwrap, wrap } from "./wrapped.js";

const KEPT_VERSIONS = 100;
const ROOM_FOR_A_VALUE = 16 * 1024;

/* eslint-disable @typescript-eslint/require-await -- failures must reject, as a server's do */

/** One sealed file for each secret, so a read costs the same however many there are. */
export class LocalStore implements KeyValueStore {
  readonly isShared = false;
  readonly #files: SealedFiles;

  /** Each project has its own part of the store. Catalogs without a project share one. */
  constructor(
    folders: Folders,
    private readonly project?: string,
  ) {
    this.#files = new SealedFiles(folders);
  }

  async read(ref: SecretRef, { version }: ReadOptions = {}): Promise<Reading> {
    const { versions, annotations } = this.#existing(ref);
    const found =
      version === undefined ? versions.at(-1) : versions.find((kept) => kept.version === version);
    if (!found || found.deleted) throw new MissingSecret(ref, found?.version, annotations);
    return { fields: loadFields(found.fields), version: found.version, annotations };
  }

  /** Every version that is kept, newest first, even if it is deleted. */
  readAll(ref: SecretRef): Reading[] {
    const { versions = [], annotations = {} } = this.#record(ref) ?? {};

    return versions
      .map(({ fields, version }) => ({ fields: loadFields(fields), version, annotations }))
      .reverse();
  }

  /** The current fields at this path in every project's part. The latest write wins. */
  inAnyProject(ref: SecretRef): Fields {
    const current = this.#namesakes(ref).flatMap(({ versions }) => versions.slice(-1));
    return loadFields(current.flatMap(({ deleted, fields }) => (deleted ? [] : fields)));
  }

  /** As `inAnyProject`, and copies the secret into this project's part, with its history. */
  async adopt(ref: SecretRef): Promise<Fields> {
    const latest = this.#namesakes(ref).at(-1);
    if (latest) await this.#locked(ref, (save) => save(this.#record(ref) ?? latest));
    return this.inAnyProject(ref);
  }

  pathsInAnyProject(): string[] {
    return sealedFilesIn(this.#files.root).flatMap((folder) => this.#pathsIn(folder));
  }

  #pathsIn(folder: string): string[] {
    return sealedFilesIn(folder).flatMap(
      (file) => (this.#files.read(file) as SecretRecord | undefined)?.path ?? [],
    );
  }

  /** The secrets at this path in every project's part, in the order that they were written. */
  #namesakes({ path }: SecretRef): SecretRecord[] {
    return sealedFilesIn(this.#files.root)
      .map((folder) => join(folder, fileNameFor(path)))
      .filter((file) => existsSync(file))
      .sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs)
      .map((file) => this.#files.read(file) as SecretRecord);
  }

  async readDeleted(ref: SecretRef, version: number): Promise<Fields> {
    const found = this.#existing(ref).versions.find((kept) => kept.version === version);
    if (!found) throw new MissingSecret(ref);
    return loadFields(found.fields);
  }

  async metadata(ref: SecretRef): Promise<VersionList | undefined> {
    const record = this.#record(ref);
    if (!record) return undefined;
    return {
      currentVersion: currentVersion(record),
      annotations: record.annotations,
      versions: record.versions.map(({ version, createdAt, deleted }) => ({
        version,
        createdAt,
        state: deleted ? "deleted" : "readable",
      })),
    };
  }

  async retention(ref: SecretRef): Promise<Retention> {
    const { versions = [] } = this.#record(ref) ?? {};
    return { versions: versions.map(({ version }) => version), kept: KEPT_VERSIONS };
  }

  annotate(ref: SecretRef, changes: AnnotationChanges): Promise<void> {
    return this.#locked(ref, (save) => {
      const record = this.#existing(ref);
      save({ ...record, annotations: applyChanges(record.annotations, changes) });
    });
  }

  write(ref: SecretRef, fields: Fields, { cas, annotations }: WriteOptions): Promise<number> {
    return this.#locked(ref, (save) => {
      const record = this.#record(ref) ?? { path: ref.path, annotations: {}, versions: [] };
      if (currentVersion(record) !== cas) throw writeConflict(ref);
      const version = cas + 1;
      const createdAt = new Date().toISOString();
      const added = { version, createdAt, deleted: false, fields: storeFields(fields) };
      const versions = [...record.versions, added].slice(-KEPT_VERSIONS);
      save({ ...record, versions, annotations: applyChanges(record.annotations, annotations) });
      return version;
    });
  }

  assertWritable(ref: SecretRef): Promise<void> {
    const file = this.#fileOf(ref);
    // Only a write shows that there is room. A new version can double the file, and add its value.
    const bytes = 2 * (statSync(file, { throwIfNoEntry: false })?.size ?? 0) + ROOM_FOR_A_VALUE;
    return this.#files.holding(file, (staging) =>
      writeFileSync(join(staging, "room"), Buffer.alloc(bytes), { mode: 0o600 }),
    );
  }

  softDelete(ref: SecretRef, version: number): Promise<void> {
    return this.#locked(ref, (save) => {
      const record = this.#existing(ref);
      const versions = record.versions.map((kept) =>
        kept.version === version ? { ...kept, deleted: true } : kept,
      );
      save({ ...record, versions });
    });
  }

  purge(ref: SecretRef): Promise<void> {
    return this.#locked(ref, () => rmSync(this.#fileOf(ref), { force: true }));
  }

  async list(ref: SecretRef): Promise<string[]> {
    const prefix = ref.path && `${ref.path}/`;
    const names = this.#pathsIn(dirname(this.#fileOf(ref)))
      .filter((path) => path.startsWith(prefix))
      .map((path) => path.slice(prefix.length).replace(/\/.*/s, "/"));
    return [...new Set(names)].sort();
  }

  async fieldNames(ref: SecretRef): Promise<string[]> {
    return [...(await this.read(ref)).fields.keys()];
  }

  wrap(fields: Fields, ttlSeconds: number): Promise<Secret> {
    return wrap(this.#files, fields, ttlSeconds);
  }

  async unwrap(token: Secret): Promise<Fields> {
    return unwrap(this.#files, token);
  }

  /** Each write renames a file into its mount's folder, which changes this. Undefined just after one. */
  stamp(): string | undefined {
    const stamps = sealedFilesIn(this.#files.root).map((folder) => stampOf(statSync(folder)));
    return stamps.includes(undefined) ? undefined : stamps.join();
  }

  async identity(): Promise<undefined> {
    return undefined;
  }

  #fileOf({ mount, path }: SecretRef): string {
    // No mount holds a NUL.
    const folder = fileNameFor(this.project === undefined ? mount : `${this.project}\0${mount}`);
    return join(this.#files.root, folder, fileNameFor(path));
  }

  #record(ref: SecretRef): SecretRecord | undefined {
    return this.#files.read(this.#fileOf(ref)) as SecretRecord | undefined;
  }

  #existing(ref: SecretRef): SecretRecord {
    const record = this.#record(ref);
    if (!record) throw new MissingSecret(ref);
    return record;
  }

  #locked<T>(ref: SecretRef, work: (save: (record: SecretRecord) => void) => T): Promise<T> {
    const file = this.#fileOf(ref);
    return this.#files.holding(file, (staging) =>
      work((record) => this.#files.write(file, record, staging)),
    );
  }
}

function currentVersion(record: SecretRecord): number {
  return record.versions.at(-1)?.version ?? 0;
}
