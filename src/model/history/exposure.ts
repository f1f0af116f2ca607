// What is known of a secret's exposure. None of it takes a read of a value.
import type { Secret } from "../secret.js";

export type TaintState = "clean" | "rotated" | "tainted" | "unconfirmed";

/** One version's fields that were seen. No fields means all that are secret. */
export interface Exposure {
  version: number;
  fields: string[];
}

export interface Taint {
  state: TaintState;
  /** Undefined when it is clean, or when its mark does not say when and which version. */
  exposures?: Exposure[];
  /** The time of the last mark. */
  at?: string;
  /** The newest version that was exposed. */
  version?: number;
  message?: string;
  /** Empty unless it is tainted and they are known. */
  fieldsToReplace: string[];
}

/** What a comparison of a later version with the exposed values found. */
export interface Replacement {
  isGone: boolean;
  /** The fields that still hold an exposed value, where they are known. */
  keptIn: string[];
}

/** A stored value that `scan` looks for. */
export interface SoughtValue {
  lane: string;
  version: number | undefined;
  field: string;
  secret: Secret;
}

/** The versions of one lane that `scan` found. A source may have none. */
export interface LaneExposures {
  lane: string;
  exposures: { version: number | undefined; fields: string[] }[];
}
