// What warden records beside a secret about its risk. A catalog edit cannot change these.
import type { Risk } from "./catalog/catalog.js";
import { usageError } from "./errors.js";
import type { AnnotationChanges, Annotations, Marks } from "./store.js";

const RISK = "warden_risk";
const PUBLIC = "warden_public";
/** The first key of the copy of a secret's hosts. */
export const HOSTS_KEY = "warden_hosts";
/** How many versions the mount kept at the last `policy apply`, for tokens that may not ask it. */
export const VERSIONS_KEPT = "warden_versions";

/** A value holds 512 bytes, so a long text continues in further keys. */
const PIECES = ["", "_2", "_3", "_4", "_5", "_6", "_7", "_8"];
const LONGEST_TEXT = PIECES.length * 512;

/** `text` is ASCII. An empty one removes the key. */
export function inPieces(key: string, text: string): AnnotationChanges {
  if (text.length > LONGEST_TEXT)
    throw usageError(
      `a secret's limits or hosts are over the limit of ${LONGEST_TEXT} bytes`,
      "shorten its lists, or move some of its fields to another path",
    );
  return Object.fromEntries(
    PIECES.map((suffix, at) => [key + suffix, text.slice(at * 512, (at + 1) * 512) || null]),
  );
}

export function wholeOf(key: string, annotations: Annotations): string {
  return PIECES.map((suffix) => annotations[key + suffix] ?? "").join("");
}

export function marksOf(annotations: Annotations): Marks {
  const names = wholeOf(PUBLIC, annotations);
  // Anyone with access can edit metadata, so nothing here may throw on a strange value.
  const recordedPublic = new Set(names ? new URLSearchParams(names).keys() : []);
  return { storedAsHighRisk: annotations[RISK] === "high", recordedPublic };
}

export function riskMark(risk: Risk): AnnotationChanges {
  return { [RISK]: risk === "high" ? "high" : null };
}

/** Fields that do not fit stay masked. */
export function publicMarks(fields: Iterable<string>): AnnotationChanges {
  let names = "";
  for (const field of [...new Set(fields)].sort()) {
    const longer = `${names}${names && "&"}${encodeURIComponent(field)}`;
    if (longer.length <= LONGEST_TEXT) names = longer;
  }
  return inPieces(PUBLIC, names);
}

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

/** Free text cut down to what a server accepts in an annotation. */
export function annotationText(text: string, maxBytes: number): string {
  const line = Buffer.from(text.replace(/[\p{C}\p{Z}]+/gu, " ").trim());
  return new TextDecoder().decode(line.subarray(0, maxBytes), { stream: true });
}
