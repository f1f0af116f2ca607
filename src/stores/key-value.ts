// The local store and OpenBao both keep secrets as KV v2 does. Sources and the ledger are built on that.
import { hasCode } from "../model/errors.js";
import type { Fields, Secret } from "../model/secret.js";
import {
  hasVersions,
  isLeased,
  type ListOptions,
  NOTHING_STORED,
  type Reading,
  type ReadOptions,
  type Retention,
  type Source,
  type VersionList,
  type Versions,
  type WriteBase,
  type WriteOptions,
  type Writes,
} from "../model/source.js";
import {
  type AnnotationChanges,
  type Identity,
  MissingSecret,
  type SecretRef,
  type StoreUser,
} from "../model/store.js";

export interface KeyValueStore {
  /** A team uses it, so other tools and agents can change a secret's annotations. */
  readonly isShared: boolean;
  /** Who a server is told that the caller is. */
  readonly user?: StoreUser;
  read(ref: SecretRef, options?: ReadOptions): Promise<Reading>;
  readDeleted(ref: SecretRef, version: number): Promise<Fields>;
  metadata(ref: SecretRef, options?: ListOptions): Promise<VersionList | undefined>;
  fieldNames(ref: SecretRef): Promise<string[]>;
  retention(ref: SecretRef, base: WriteBase): Promise<Retention>;
  /** The mount's `max_versions`: 0 if it is not set, and undefined if the caller may not know. */
  mountVersions?(ref: SecretRef): Promise<number | undefined>;
  write(ref: SecretRef, fields: Fields, options: WriteOptions): Promise<number>;
  assertWritable(ref: SecretRef, options: Pick<WriteOptions, "cas">): Promise<void>;
  annotate(ref: SecretRef, changes: AnnotationChanges): Promise<void>;
  softDelete(ref: SecretRef, version: number): Promise<void>;
  /** Removes every version and the annotations, for good. */
  purge(ref: SecretRef): Promise<void>;
  /** The names directly under the folder `ref.path` ("" for the top). Folders end in a slash. */
  list(ref: SecretRef, options?: ListOptions): Promise<string[]>;
  /** Returns a token that `unwrap` opens once. */
  wrap(fields: Fields, ttlSeconds: number): Promise<Secret>;
  unwrap(token: Secret): Promise<Fields>;
  /** Undefined where the store cannot tell people apart. */
  identity(): Promise<Identity | undefined>;
}

/** How the local store's wrapping tokens start, so that `unwrap` needs no catalog. */
export const LOCAL_TOKEN_PREFIX = "wdn.";

export function sourceIn(store: KeyValueStore, ref: SecretRef): Source {
  const writes: Writes = {
    readBase: () => readBase(store, ref),
    write: (fields, options) => store.write(ref, fields, options),
    assertAllowed: (options) => store.assertWritable(ref, options),
  };
  const versions: Versions = {
    list: (options) => store.metadata(ref, options),
    fieldNames: () => store.fieldNames(ref),
    readDeleted: (version) => store.readDeleted(ref, version),
    softDelete: (version) => store.softDelete(ref, version),
    retention: (base) => store.retention(ref, base),
  };
  return {
    read: (options) => store.read(ref, options),
    writes: isLeased(ref) ? undefined : writes,
    versions: hasVersions(ref) ? versions : undefined,
  };
}

async function readBase(store: KeyValueStore, ref: SecretRef): Promise<WriteBase> {
  try {
    const { fields, version = 1, annotations } = await store.read(ref, { fresh: true });
    return { fields, version, annotations };
  } catch (error) {
    if (error instanceof MissingSecret)
      return { fields: new Map(), version: error.version, annotations: error.annotations };
    if (!hasCode(error, "denied")) throw error;
    // A token that may create and not read can still learn that there is nothing to keep.
    const mayExist = await store.metadata(ref, { fresh: true }).then(Boolean, () => true);
    if (mayExist) throw error;
    return NOTHING_STORED;
  }
}
