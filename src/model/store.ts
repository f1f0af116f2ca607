import { shellWord } from "../text/text.js";
import { WardenError } from "./errors.js";

/** Where a secret lives. A served lane is one. */
export interface SecretRef {
  engine: "kv2" | "kv1" | "dynamic";
  mount: string;
  path: string;
  /** For a dynamic engine that issues on a POST, such as a certificate authority. */
  params?: Record<string, string>;
}

/**
 * What a store keeps beside a secret, as KV v2's `custom_metadata` does: at most 64 keys of 128
 * bytes, with one-line values of 1 to 512 bytes. Only the ledger reads or changes them.
 */
export type Annotations = Readonly<Record<string, string>>;
/** A null removes its key. Keys that are not named stay. */
export type AnnotationChanges = Readonly<Record<string, string | null>>;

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

/** warden's own mount, for the ledger. Agents may add there, and never change. */
export const PROPOSALS_MOUNT = "warden-proposals";

/** A lane on this mount is in each person's local store, wherever the other lanes are. */
export const PERSONAL_MOUNT = "warden-personal";

/** The folder on the mount of proposals for one catalog. */
export function proposalsFolder(catalogName: string | undefined): string {
  return catalogName ?? "_";
}

/** A secret on the usual engine, KV v2. */
export function secretAt(mount: string, path: string): SecretRef {
  return { engine: "kv2", mount, path };
}

/** Names a secret in messages, and as a key. */
export function locate({ mount, path }: Pick<SecretRef, "mount" | "path">): string {
  return `${mount}/${path}`;
}

/** The API path that returns the secret's values. */
export function dataPath(ref: SecretRef): string {
  return ref.engine === "kv2" ? `${ref.mount}/data/${ref.path}` : locate(ref);
}

/** The command includes --message, since a write to a high-risk lane needs one. */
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
