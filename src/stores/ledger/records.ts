// Where the ledger keeps its records: in folders on warden's own mount.
import { ignoring } from "../../model/errors.js";
import { type Fields, Secret } from "../../model/secret.js";
import type { ListOptions, Reading, ReadOptions } from "../../model/source.js";
import { dataPath, PROPOSALS_MOUNT, secretAt, type SecretRef } from "../../model/store.js";
import type { KeyValueStore } from "../key-value.js";
import type { StoredRecords } from "./schema.js";

const RECORD_FIELD = "record";

/** A folder of records. Each is added once, and never replaced. */
export class RecordFolder {
  readonly #path: string[];

  constructor(
    private readonly store: KeyValueStore,
    ...path: [section: string, ...below: string[]]
  ) {
    this.#path = path;
  }

  /** Without a name, the folder itself. */
  refOf(...name: string[]): SecretRef {
    const [section = ""] = this.#path;
    // The local store opens every file of a mount to list it, so each section has its own mount.
    const hasOwnMount = !this.store.isShared && /^_\w/.test(section);
    const mount = hasOwnMount ? `${PROPOSALS_MOUNT}/${section}` : PROPOSALS_MOUNT;
    return secretAt(mount, [...this.#path, ...name].join("/"));
  }

  names(options?: ListOptions): Promise<string[]> {
    return this.store.list(this.refOf(), options);
  }

  read(name: string, options?: ReadOptions): Promise<Reading | undefined> {
    return this.store
      .read(this.refOf(name), { ...options, direct: true })
      .catch(ignoring("missing"));
  }

  async add(name: string, fields: Fields): Promise<void> {
    await this.store.write(this.refOf(name), fields, { cas: 0 });
  }

  /** Adds a record that carries its facts in its name. It is no error if that name exists. */
  async addAbout(name: string, { mount, path }: SecretRef): Promise<void> {
    await this.add(name, asRecord({ mount, path })).catch(ignoring("conflict"));
  }

  remove(name: string): Promise<void> {
    return this.store.purge(this.refOf(name));
  }
}

export function asRecord(content: object, field = RECORD_FIELD): Fields {
  return new Map([[field, new Secret(JSON.stringify({ v: 1, ...content }))]]);
}

/** Undefined for anything else: an agent's token can store what it likes on the mount. */
export async function parseRecord<Kind extends keyof StoredRecords>(
  kind: Kind,
  fields: Fields | undefined,
): Promise<StoredRecords[Kind] | undefined> {
  const json = fields?.get(kind)?.reveal();
  return json === undefined ? undefined : (await import("./schema.js")).parseAs(kind, json);
}

/** Loaded on first use, since most reports need none of it. */
export const loadCrypto = (): typeof import("node:crypto") =>
  process.getBuiltinModule("node:crypto");

export const randomHex = (bytes: number): string => loadCrypto().randomBytes(bytes).toString("hex");

/** Any text as one short segment of a path. */
export function recordName(text: string): string {
  return loadCrypto().createHash("sha256").update(text).digest("hex").slice(0, 24);
}

/** The same for every catalog, and however a lane spells the mount and path. */
export const nameOfSecret = (ref: SecretRef): string => recordName(dataPath(ref));

/** For `catch`: all works without the mount, or without a right to it. `check` says what is missing. */
export const withoutRecords = ignoring("denied", "missing");
