import { WardenError } from "./errors.js";
import type { HostRecord } from "./hosts/hosts.js";
import type { Fields, Secret } from "./secret.js";
import { shellWord } from "../text/text.js";

/** Where a secret lives. A served lane is one. */
export interface SecretRef {
  engine: "kv2" | "kv1" | "dynamic";
  mount: string;
  path: string;
  /** For a dynamic engine that issues on a POST, such as a certificate authority. */
  params?: Record<string, string>;
}

/** KV v2 `custom_metadata`: at most 64 keys of 128 bytes, and one-line values of 1 to 512 bytes. */
export type Annotations = Readonly<Record<string, string>>;
/** A null removes its key. Keys that are not named stay. */
export type AnnotationChanges = Readonly<Record<string, string | null>>;

export interface Lease {
  seconds: number;
  renewable: boolean;
  /** Returns the seconds that are left afterwards. */
  renew(): Promise<number>;
  revoke(): Promise<void>;
}

/** What is recorded beside a secret about its risk. */
export interface Marks {
  /** Whatever the catalog says. */
  storedAsHighRisk: boolean;
  /** The fields that a person recorded as not secret. */
  recordedPublic: ReadonlySet<string>;
}

export interface Reading extends Marks {
  fields: Fields;
  /** Only KV v2 has versions. */
  version: number | undefined;
  annotations: Annotations;
  /** The hosts on warden's own mount, where a server was asked for them. */
  appliedHosts?: HostRecord;
  lease?: Lease;
}

export interface MetadataOptions {
  /** A write depends on it, so it must not come from a standby that lags. */
  fresh?: boolean;
  /** It is one of a report on this many secrets. */
  oneOf?: number;
}

export interface ReadOptions extends Pick<MetadataOptions, "fresh"> {
  version?: number;
  /** The value will be shown unmasked, so only the caller's own token may read it, never a role. */
  direct?: boolean;
}

export interface VersionInfo {
  version: number;
  createdAt: string;
  state: "readable" | "deleted" | "destroyed";
}

export interface Metadata {
  currentVersion: number;
  /** The versions that the store still keeps, oldest first. */
  versions: VersionInfo[];
  /** The secret's own `max_versions`, where it has one. */
  maxVersions?: number;
  annotations: Annotations;
}

export interface WriteOptions {
  /** The version being replaced, or 0 to create. Any other current version is a `conflict`. */
  cas: number;
  /** Recorded with the write: atomically in the local store, just after it on a server. */
  annotations?: AnnotationChanges;
  /** Called when the write landed and its annotations did not. */
  onUnrecorded?: (error: unknown) => void;
}

/** What a server's client needs to know of the caller. */
export interface StoreUser {
  /** For the server's audit log. */
  name: string;
  agentClass?: string;
  /** Its token is expected to be bounded, and to reach values through a role. */
  prefersRoles: boolean;
  mayBeSandboxed: boolean;
  /** It cannot run `bao login`, and takes a login of its own before its person's token file. */
  isAgent: boolean;
}

export interface Identity {
  /** Tells two people apart. */
  id: string;
  /** What the store calls the caller, as `lock.writers` would name them. */
  names: string[];
  /** An agent that has logged in as itself, and acts for no person. */
  isUnattended?: boolean;
}

/**
 * Every method acts as the caller and fails with a WardenError: `unreachable`, `denied`, `missing`
 * or `conflict`. KV v1 has no versions or metadata, and a dynamic engine can only be read.
 */
export interface Store {
  readonly kind: "local" | "openbao";
  read(ref: SecretRef, options?: ReadOptions): Promise<Reading>;
  /** A soft-deleted version, for restoring it as a new one. It stays deleted. */
  readDeleted(ref: SecretRef, version: number): Promise<Fields>;
  /** Reads no data. Undefined when the secret was never written. */
  metadata(ref: SecretRef, options?: MetadataOptions): Promise<Metadata | undefined>;
  /** The mount's `max_versions`, where a mount has one: 0 if it is not set, and undefined if the caller may not know. */
  mountVersions?(ref: SecretRef): Promise<number | undefined>;
  annotate(ref: SecretRef, changes: AnnotationChanges): Promise<void>;
  /** Stores `fields` as the whole of a new version, and returns its number (0 on KV v1). */
  write(ref: SecretRef, fields: Fields, options: WriteOptions): Promise<number>;
  /** Fails as `write` would for want of permission, without writing. */
  assertWritable(ref: SecretRef, options: Pick<WriteOptions, "cas">): Promise<void>;
  softDelete(ref: SecretRef, version: number): Promise<void>;
  /** Removes every version and the metadata, for good. */
  purge(ref: SecretRef): Promise<void>;
  /** The names directly under the folder `ref.path` ("" for the top). Folders end in a slash. */
  list(ref: SecretRef, options?: Pick<MetadataOptions, "fresh">): Promise<string[]>;
  /** Reads no value. */
  fieldNames(ref: SecretRef): Promise<string[]>;
  /** Returns a token that `unwrap` opens once. */
  wrap(fields: Fields, ttlSeconds: number): Promise<Secret>;
  unwrap(token: Secret): Promise<Fields>;
  /** Undefined where the store cannot tell people apart. */
  identity(): Promise<Identity | undefined>;
}

/** warden's own KV v2 mount: writes that wait for review, and its records. Agents may add there, and never change. */
export const PROPOSALS_MOUNT = "warden-proposals";

/** A lane on this mount is in each person's local store, wherever the catalog's other lanes are. */
export const PERSONAL_MOUNT = "warden-personal";

/** The folder on the mount of proposals for one catalog. */
export function proposalsFolder(catalogName: string | undefined): string {
  return catalogName ?? "_";
}

/** Whether it is one of warden's records. No catalog's name starts with `_`. */
export function isRecord({ mount, path }: SecretRef): boolean {
  return mount === PROPOSALS_MOUNT && /^_\w/.test(path);
}

/** Names a secret in messages, and as a key. */
export function locate({ mount, path }: SecretRef): string {
  return `${mount}/${path}`;
}

/** The API path that returns the secret's values. */
export function dataPath(ref: SecretRef): string {
  return ref.engine === "kv2" ? `${ref.mount}/data/${ref.path}` : locate(ref);
}

/** It has a message, since a high-risk lane takes no write without one. */
export function commandToRollBack(lane: string, to?: number): string {
  return `warden rollback ${shellWord(lane)}${to ? ` --to ${to}` : ""} --message "back to the earlier values"`;
}

/** A read that found nothing. `version` is the deleted version that it met, or 0. */
export class MissingSecret extends WardenError {
  constructor(
    ref: SecretRef,
    readonly version = 0,
    readonly annotations: Annotations = {},
  ) {
    super(
      "missing",
      version > 0
        ? `version ${version} of ${locate(ref)} is deleted`
        : `nothing is stored at ${locate(ref)}`,
      version > 0
        ? `restore it with \`${commandToRollBack("LANE")}\`, or store a new one with \`warden put LANE\``
        : "store a value with `warden put LANE`",
    );
  }
}

export function writeConflict(ref: SecretRef): WardenError {
  const message = `${locate(ref)} was changed by someone else; nothing was written`;
  return new WardenError("conflict", message, "look at `warden history LANE`, then try again");
}

export function spentWrappingToken(): WardenError {
  const message = "the wrapping token is unknown, expired or already used";
  return new WardenError(
    "denied",
    message,
    "ask for a new one; if you never used this one, tell its sender",
  );
}

/** No token, or one that the server does not know: nothing else will work either. */
export class BadToken extends WardenError {}

/** How the local store's wrapping tokens start, so that `unwrap` needs no catalog. */
export const LOCAL_TOKEN_PREFIX = "wdn.";
