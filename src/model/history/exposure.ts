// Taint as it is kept in a secret's annotations, and what it means. Nothing here reads a value.
import { annotationText, applyChanges } from "../marks.js";
import type { Secret } from "../secret.js";
import type { AnnotationChanges, Annotations, Metadata } from "../store.js";

export type TaintState = "clean" | "rotated" | "tainted" | "unconfirmed" | "unknown";

/** One version's fields that were seen. No fields means all that are secret. */
export interface Exposure {
  version: number;
  fields: string[];
}

const KEYS = {
  at: "exposed_at",
  version: "exposed_version",
  by: "exposed_by",
  message: "exposed_message",
  /** Every exposure since the last clearing, as `3=token&3=key&5=`, then `at=` and the time of that mark. */
  list: "exposed_fields",
  /** What `put` saw, as `VERSION gone|kept MARK`. */
  verdict: "exposed_verdict",
  /** With a verdict of `kept`, the fields that hold an exposed value. */
  kept: "exposed_kept",
} as const;

export const CLEARED = taintOf({});

export function isMarked(annotations: Annotations): boolean {
  return KEYS.at in annotations || KEYS.version in annotations;
}

export function exposedVersion(annotations: Annotations): number | undefined {
  const text = annotations[KEYS.version] ?? "";
  return /^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined;
}

/** Undefined when the mark does not say when and which version. */
export function exposuresOf(annotations: Annotations): Exposure[] | undefined {
  const newest = exposedVersion(annotations);
  if (newest === undefined || Number.isNaN(Date.parse(annotations[KEYS.at] ?? "")))
    return undefined;
  const listed = new URLSearchParams(annotations[KEYS.list]);
  // A later mark by another tool knows no fields, so it covers the whole of its version.
  if (listed.get("at") !== annotations[KEYS.at] || !listed.has(String(newest)))
    listed.append(String(newest), "");
  return [...new Set(listed.keys())]
    .map(Number)
    .filter(Number.isInteger)
    .map((version) => {
      const fields = listed.getAll(String(version));
      return { version, fields: fields.includes("") ? [] : fields };
    });
}

export type Marked = Pick<Metadata, "annotations" | "currentVersion">;

/** Names the newest mark, so that a verdict on an earlier one does not pass for it. */
export function markName(annotations: Annotations): string {
  return `${annotations[KEYS.version] ?? ""} ${annotations[KEYS.at] ?? ""}`;
}

export function markChanges(
  { annotations, currentVersion }: Marked,
  exposure: Exposure,
  by: string,
  message: string,
  at = new Date().toISOString(),
): AnnotationChanges {
  // A new mark must not narrow an incomplete one.
  const incomplete = isMarked(annotations)
    ? [{ version: exposedVersion(annotations) ?? currentVersion, fields: [] }]
    : [];
  const all = [...(exposuresOf(annotations) ?? incomplete), exposure];
  const entries = (withFields: boolean): string[] =>
    all.flatMap(({ version, fields }) =>
      (withFields && fields.length > 0 ? fields : [""]).map(
        (field) => `${version}=${encodeURIComponent(field)}`,
      ),
    );
  // Where field names do not fit, whole versions stand for them.
  const lists = [entries(true), entries(false), entries(false).slice(-50)].map((list) =>
    [...new Set(list), `at=${at}`].join("&"),
  );
  return {
    [KEYS.at]: at,
    [KEYS.version]: String(Math.max(...all.map(({ version }) => version))),
    [KEYS.list]: lists.find((list) => list.length <= 512) ?? null,
    [KEYS.by]: by || null,
    [KEYS.message]: message || null,
    [KEYS.verdict]: null,
  };
}

/** Ties a verdict to one mark, so that a later mark by any tool voids it. */
function verdictText(annotations: Annotations, version: number, gone: boolean): string {
  return `${version} ${gone ? "gone" : "kept"} ${markName(annotations)}`;
}

/** What `put` saw of this version, if it saw it. */
export function verdictOn({ annotations, currentVersion }: Marked): Replacement | undefined {
  return (["gone", "kept"] as const).find(
    (verdict) =>
      annotations[KEYS.verdict] === verdictText(annotations, currentVersion, verdict === "gone"),
  );
}

export type Replacement = "gone" | "kept";

/** A mark as warden's own mount keeps it, where no agent can change it. */
export interface KeptMark extends Exposure {
  at: string;
  /** A later version that its maker saw to be free of the value. That word counts for this mark alone. */
  goneIn?: number;
}

/** The annotations, with each of the marks that they have lost. */
export function withMarks(
  { annotations, currentVersion }: Marked,
  marks: readonly KeptMark[],
): Annotations {
  const markedAt = Date.parse(annotations[KEYS.at] ?? "") || 0;
  const known = exposuresOf(annotations);
  const isKnown = ({ version, fields, at }: KeptMark): boolean => {
    const named = known?.find((exposure) => exposure.version === version)?.fields;
    const coversFields =
      named?.length === 0 || (fields.length > 0 && fields.every((field) => named?.includes(field)));
    return coversFields && Date.parse(at) <= markedAt;
  };
  const newest = marks.reduce((time, { at }) => Math.max(time, Date.parse(at)), markedAt);
  const by = annotations[KEYS.by] ?? "";
  const message = annotations[KEYS.message] ?? "";
  let restored = annotations;
  for (const mark of marks.filter((each) => !isKnown(each))) {
    const changes = markChanges(
      { annotations: restored, currentVersion },
      mark,
      by,
      message,
      new Date(newest).toISOString(),
    );
    restored = applyChanges(restored, changes);
  }
  return restored;
}

/** The annotations, with the verdict that warden's mount keeps. Their own word that a value is gone is not enough. */
export function withVerdict(marked: Marked, kept: Replacement | undefined): Annotations {
  const { annotations, currentVersion } = marked;
  const own = verdictOn(marked);
  if (own === "kept" || own === kept) return annotations;
  return applyChanges(
    annotations,
    kept ? verdictChanges(annotations, currentVersion, kept === "gone") : { [KEYS.verdict]: null },
  );
}

/** All of the annotations that are about taint. */
export function taintOf(annotations: Annotations): AnnotationChanges {
  return Object.fromEntries(Object.values(KEYS).map((key) => [key, annotations[key] ?? null]));
}

export function verdictChanges(
  annotations: Annotations,
  version: number,
  gone: boolean,
  kept: readonly string[] = [],
): AnnotationChanges {
  return {
    [KEYS.verdict]: verdictText(annotations, version, gone),
    [KEYS.kept]: annotationText(kept.join(", "), 512) || null,
  };
}

/** The names of a tainted secret's exposed fields, where they are known. */
export function exposedFields({ annotations, currentVersion }: Marked): string | undefined {
  if (annotations[KEYS.verdict] === verdictText(annotations, currentVersion, false))
    return annotations[KEYS.kept];
  return exposuresOf(annotations)
    ?.find(({ version }) => version === currentVersion)
    ?.fields.join(", ");
}

export function stateOf(
  annotations: Annotations,
  currentVersion: number,
): Exclude<TaintState, "unknown"> {
  if (!isMarked(annotations)) return "clean";
  if (!exposuresOf(annotations) || currentVersion <= (exposedVersion(annotations) ?? 0))
    return "tainted";
  const verdict = verdictOn({ annotations, currentVersion });
  return verdict === "gone" ? "rotated" : verdict === "kept" ? "tainted" : "unconfirmed";
}

/** A stored value that `scan` looks for. */
export interface SoughtValue {
  lane: string;
  version: number | undefined;
  field: string;
  secret: Secret;
}

/** The versions of one lane that `scan` found. KV v1 has no versions. */
export interface LaneExposures {
  lane: string;
  exposures: { version: number | undefined; fields: string[] }[];
}
