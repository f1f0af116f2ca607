// Changing a secret's annotations, whatever they mean.
import { usageError } from "../model/errors.js";
import type { AnnotationChanges, Annotations } from "../model/store.js";

/** Those of the changes that would make a difference. */
export function differences(
  annotations: Annotations,
  changes: AnnotationChanges,
): AnnotationChanges {
  return Object.fromEntries(
    Object.entries(changes).filter(([key, text]) => (annotations[key] ?? null) !== text),
  );
}

export function applyChanges(
  annotations: Annotations,
  changes: AnnotationChanges = {},
): Annotations {
  const entries = Object.entries({ ...annotations, ...changes });
  return Object.fromEntries(
    entries.filter((entry): entry is [string, string] => entry[1] !== null),
  );
}

/** How many versions the mount kept at the last `policy apply`, for tokens that may not ask it. */
export const VERSIONS_KEPT = "warden_versions";

/** A value holds 512 bytes, so a long text continues in further keys. */
const PIECES = ["", "_2", "_3", "_4", "_5", "_6", "_7", "_8"];
export const RISK_KEY = "warden_risk";
export const PUBLIC_KEY = "warden_public";
export const HOSTS_KEY = "warden_hosts";

export const LONGEST_ANNOTATION = PIECES.length * 512;

/** `text` is ASCII. An empty one removes the key. */
export function inPieces(key: string, text: string): AnnotationChanges {
  if (text.length > LONGEST_ANNOTATION)
    throw usageError(
      `a secret's limits or hosts are over the limit of ${LONGEST_ANNOTATION} bytes`,
      "shorten its lists, or move some of its fields to another path",
    );
  return Object.fromEntries(
    PIECES.map((suffix, at) => [key + suffix, text.slice(at * 512, (at + 1) * 512) || null]),
  );
}

export function wholeOf(key: string, annotations: Annotations): string {
  return PIECES.map((suffix) => annotations[key + suffix] ?? "").join("");
}
