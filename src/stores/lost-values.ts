// Finds what a lost catalog stored. Its part of the local store is unknown, so all are searched.
import { basename, dirname } from "node:path";
import { ignoring } from "../model/errors.js";
import type { Fields } from "../model/secret.js";
import type { SecretRef } from "../model/store.js";
import type { Folders } from "../os/folders.js";
import type { KeyValueStore } from "./key-value.js";
import { LocalStore } from "./local/store.js";

export class LostValues {
  readonly #local: LocalStore;

  /** `store` is that of the catalog that replaces it. */
  constructor(
    private readonly store: KeyValueStore,
    folders: Folders,
  ) {
    this.#local = new LocalStore(folders);
  }

  async namesIn(folder: SecretRef): Promise<string[]> {
    const local = this.#local.pathsInAnyProject().filter((path) => dirname(path) === folder.path);
    const listed = await this.store.list(folder).catch(ignoring("missing", "denied"));
    return [...local.map((path) => basename(path)), ...(listed ?? [])];
  }

  /** A personal file's values may be local while the catalog's are on a server. */
  async fieldsAt(ref: SecretRef, isPersonal: boolean): Promise<Fields> {
    if (this.store instanceof LocalStore) return this.store.adopt(ref);
    const local = isPersonal ? this.#local.inAnyProject(ref) : undefined;
    if (local?.size) return local;
    const stored = await this.store.read(ref).catch(ignoring("missing", "denied"));
    return stored?.fields ?? new Map();
  }
}
