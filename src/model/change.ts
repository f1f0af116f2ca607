import type { ServedLane } from "./catalog/catalog.js";
import type { Fields } from "./secret.js";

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
