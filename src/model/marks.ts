// What warden records beside a secret about its risk. A catalog edit cannot change these.
import type { Risk } from "./catalog.js";
import type { AnnotationChanges, Annotations, Marks } from "./store.js";

const RISK = "warden_risk";
/** A value holds 512 bytes, so a long list continues in further keys. */
const PUBLIC_KEYS = ["", "_2", "_3", "_4", "_5", "_6", "_7", "_8"].map((suffix) => `warden_public${suffix}`);

export function marksOf(annotations: Annotations): Marks {
  const names = PUBLIC_KEYS.map((key) => annotations[key] ?? "").join("");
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
    if (longer.length <= PUBLIC_KEYS.length * 512) names = longer;
  }
  return Object.fromEntries(
    PUBLIC_KEYS.map((key, at) => [key, names.slice(at * 512, (at + 1) * 512) || null]),
  );
}

export function applyChanges(annotations: Annotations, changes: AnnotationChanges = {}): Annotations {
  const entries = Object.entries({ ...annotations, ...changes });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== null));
}

/** Free text cut down to what a server accepts in an annotation. */
export function annotationText(text: string, maxBytes: number): string {
  const line = Buffer.from(text.replace(/[\p{C}\p{Z}]+/gu, " ").trim());
  return new TextDecoder().decode(line.subarray(0, maxBytes), { stream: true });
}
