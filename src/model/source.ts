// Where one lane's values are. Every source can be read, and some can do more.
import { usageError, type WardenError } from "./errors.js";
import type { Fields } from "./secret.js";
import { type AnnotationChanges, type Annotations, locate, type SecretRef } from "./store.js";

/**
 * Each method acts as the caller, and fails with a WardenError: `unreachable`, `denied`, `missing`
 * or `conflict`.
 */
export interface Source {
  read(options?: ReadOptions): Promise<Reading>;
  /** Absent where the values cannot be changed through warden. */
  readonly writes?: Writes;
  /** Absent where a write replaces the values, and leaves no history. */
  readonly versions?: Versions;
}

export interface Writes {
  /** What a write would replace. It never comes from a standby, and a missing secret is empty. */
  readBase(): Promise<WriteBase>;
  /** Stores `fields` as the whole secret. Returns the new version's number, or 0 without versions. */
  write(fields: Fields, options: WriteOptions): Promise<number>;
  /** Fails as `write` would for want of permission, and writes nothing. */
  assertAllowed(options: Pick<WriteOptions, "cas">): Promise<void>;
}

export interface Versions {
  /** Reads no value. Undefined when the secret was never written. */
  list(options?: ListOptions): Promise<VersionList | undefined>;
  /** Those of the current version. Reads no value. */
  fieldNames(): Promise<string[]>;
  /** For restoring it as a new version. It stays deleted. */
  readDeleted(version: number): Promise<Fields>;
  softDelete(version: number): Promise<void>;
  retention(base: WriteBase): Promise<Retention>;
}

/** What each kind of source can do, for the rules, which decide without opening one. */
const ABILITIES = {
  kv2: { isLeased: false, hasVersions: true },
  kv1: { isLeased: false, hasVersions: false },
  dynamic: { isLeased: true, hasVersions: false },
} satisfies Record<SecretRef["engine"], object>;

/** Whether each read issues a new credential, so that nothing is stored and nothing can be written. */
export const isLeased = ({ engine }: SecretRef): boolean => ABILITIES[engine].isLeased;

export const hasVersions = ({ engine }: SecretRef): boolean => ABILITIES[engine].hasVersions;

export function noVersions(ref: SecretRef): WardenError {
  const message = `${locate(ref)} is on a ${ref.engine} engine, which keeps no versions or metadata`;
  return usageError(message, "this needs KV v2");
}

export function notWritable(ref: SecretRef): WardenError {
  const message = `${locate(ref)} gives leased credentials, and cannot be written`;
  return usageError(message, "use `warden access`");
}

export interface ReadOptions {
  version?: number;
  /** A write depends on it, so it must not come from a standby that lags. */
  fresh?: boolean;
  /** The value will be shown unmasked, so only the caller's own token may read it, never a role. */
  direct?: boolean;
}

export interface Reading {
  fields: Fields;
  /** Undefined where the source has no versions. */
  version: number | undefined;
  annotations: Annotations;
  /** Set when a role's token read it: the fields that the server's policies record as public. */
  publicByPolicy?: ReadonlySet<string>;
  lease?: Lease;
}

export interface Lease {
  seconds: number;
  renewable: boolean;
  /** Returns the seconds that are left afterwards. */
  renew(): Promise<number>;
  revoke(): Promise<void>;
}

export interface WriteBase {
  /** Empty when it was never written, or is deleted. */
  fields: Fields;
  /** For check-and-set: 0 when it was never written. Without versions, 1 for any that exists. */
  version: number;
  annotations: Annotations;
}

export const NOTHING_STORED: WriteBase = { fields: new Map(), version: 0, annotations: {} };

export interface WriteOptions {
  /** The version being replaced, or 0 to create. Any other current version is a `conflict`. */
  cas: number;
  /** Stored with the write: atomically in the local store, and just after it on a server. */
  annotations?: AnnotationChanges;
  /** Called when the write landed and its annotations did not. */
  onUnrecorded?: (error: unknown) => void;
}

export interface ListOptions extends Pick<ReadOptions, "fresh"> {
  /** The number of secrets in the report that this is for. A long one shares some requests. */
  oneOf?: number;
}

export interface VersionInfo {
  version: number;
  createdAt: string;
  state: "readable" | "deleted" | "destroyed";
}

export interface VersionList {
  currentVersion: number;
  /** The versions that the store still keeps, oldest first. */
  versions: VersionInfo[];
  /** The secret's own `max_versions`, where it has one. */
  maxVersions?: number;
  annotations: Annotations;
}

export interface Retention {
  /** The versions that the store has. */
  versions: number[];
  /** How many it is sure to keep. */
  kept: number;
  /** The mount's setting could not be read. */
  isGuess?: boolean;
}
