import type { ServedLane } from "./catalog/catalog.js";
import type { Limits } from "./limits.js";
import type { Fields } from "./secret.js";
import type { Annotations } from "./store.js";

/** A secret as a writer finds it. */
export interface CurrentSecret {
  /** Empty when it was never written, or is deleted. */
  fields: Fields;
  /** The base for check-and-set: 0 when it was never written. On KV v1, 1 for any that exists. */
  version: number;
  annotations: Annotations;
  /** What the store remembers as last applied. */
  applied?: Limits;
  /** The store is known to have no record from `policy apply`, so only a write can have recorded its risk. */
  isUnapplied?: boolean;
}

export type SecretChange =
  | { action: "put"; changes: Fields; removes?: string[] }
  | { action: "rollback"; to: number }
  | { action: "delete" };

/** The fields that a `put` sets or removes. */
export function fieldsTouchedBy({
  changes,
  removes = [],
}: SecretChange & { action: "put" }): string[] {
  return [...changes.keys(), ...removes];
}

export function fieldsAfter(
  before: Fields,
  { changes, removes }: SecretChange & { action: "put" },
): Fields {
  return new Map([...before, ...changes].filter(([field]) => !removes?.includes(field)));
}

/** A write, before its value is known. */
export interface WriteIntent {
  lane: ServedLane;
  action: WriteAction;
  /** The command, as history and the audit log name it. */
  mode: string;
  message?: string;
  force?: boolean;
  /** The value comes from stdin or a file, and no checksum comes with it. */
  unverified?: boolean;
  /** Why it waits even if its own secret is new: it overrides a variable of another lane. */
  overrides?: string;
  /** A command issues the value, so it may exist nowhere else. */
  issued?: boolean;
  /** It was counted against the agent's budget before that command ran. */
  isBudgeted?: boolean;
}

/** Why a write waits for a person. */
export interface Wait {
  rule: string;
  reason: string;
}

/** When the collapse guard applies, from the user's config. */
export interface CollapseRule {
  /** The start of `mount/path`. Absent means every secret. */
  prefix?: string;
  ratio?: number;
  minimum?: number;
  exempt?: boolean;
}

export type WriteAction = SecretChange["action"];
