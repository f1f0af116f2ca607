// What the ledger answers about one secret. `stores/ledger/` decides where each part is kept.
import type { AuthorRecord, Authorship, VersionAction } from "./history/authors.js";
import type { Replacement, Taint } from "./history/exposure.js";
import type { HostRecord } from "./hosts/hosts.js";
import type { Limits } from "./limits.js";
import type { VersionList, WriteBase } from "./source.js";

/** What a delivery has to obey, whatever the catalog says. */
export interface Protection {
  storedAsHighRisk: boolean;
  /** The fields that a person recorded as not secret. */
  recordedPublic: ReadonlySet<string>;
  recordedHosts?: HostRecord;
}

export interface Remembered extends Protection {
  taint: Taint;
  /** Undefined for a version from another tool, or one whose record was dropped to make room. */
  authorOf: (action: VersionAction, version: number) => AuthorRecord | undefined;
}

export type History = VersionList & Remembered;

/** A secret as a writer finds it. */
export interface CurrentSecret extends WriteBase, Remembered {
  /** The limits as last applied. */
  applied: Limits;
  /** It is known to have no record from `policy apply`, so only a write can have set its risk. */
  isUnapplied: boolean;
}

/** What a write leaves in the ledger. */
export interface WriteRecord {
  author: Authorship;
  limits: Limits;
  /** Absent leaves them as they are. */
  publicFields?: string[];
  /** Absent where the secret was never exposed, or the exposed values could not be read. */
  replacement?: Replacement;
}
