// Taint as a secret's annotations spell it. Other tools may set `exposed_at` and `exposed_version`,
// and those two alone make a mark.
import type { Exposure, Replacement, Taint, TaintState } from "../../model/history/exposure.js";
import type { VersionList } from "../../model/source.js";
import type { AnnotationChanges, Annotations } from "../../model/store.js";
import { oneLine } from "../../text/one-line.js";
import { applyChanges } from "../annotations.js";

const KEYS = {
  at: "exposed_at",
  version: "exposed_version",
  by: "exposed_by",
  message: "exposed_message",
  /** Every exposure since the last clearing, as `3=token&3=key&5=`, then `at=` and the mark's time. */
  list: "exposed_fields",
  /** Whether a later version still held the value, as `VERSION gone|kept MARK`. */
  verdict: "exposed_verdict",
  /** With a verdict of `kept`, the fields that hold an exposed value. */
  kept: "exposed_kept",
} as const;

export type Annotated = Pick<VersionList, "annotations" | "currentVersion">;

export const VERDICTS = ["kept", "gone"] as const;
export type Verdict = (typeof VERDICTS)[number];

export function taintIn(secret: Annotated): Taint {
  const { annotations, currentVersion } = secret;
  if (!isMarked(annotations)) return { state: "clean", fieldsToReplace: [] };
  const exposures = exposuresIn(annotations);
  const version = exposedVersion(annotations);
  const verdict = verdictIn(secret);
  const isReplaced = exposures !== undefined && currentVersion > (version ?? 0);
  let state: TaintState = "tainted";
  if (isReplaced && verdict !== "kept") state = verdict === "gone" ? "rotated" : "unconfirmed";
  const fields =
    verdict === "kept"
      ? annotations[KEYS.kept]?.split(", ")
      : exposures?.find((exposure) => exposure.version === currentVersion)?.fields;
  return {
    state,
    exposures,
    version,
    at: annotations[KEYS.at],
    message: annotations[KEYS.message],
    fieldsToReplace: state === "tainted" ? (fields ?? []) : [],
  };
}

function isMarked(annotations: Annotations): boolean {
  return KEYS.at in annotations || KEYS.version in annotations;
}

function exposedVersion(annotations: Annotations): number | undefined {
  const text = annotations[KEYS.version] ?? "";
  return /^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined;
}

function exposuresIn(annotations: Annotations): Exposure[] | undefined {
  const newest = exposedVersion(annotations);
  if (newest === undefined || Number.isNaN(Date.parse(annotations[KEYS.at] ?? "")))
    return undefined;
  const listed = new URLSearchParams(annotations[KEYS.list]);
  // A later mark by another tool names no fields, so it covers the whole of its version.
  if (listed.get("at") !== annotations[KEYS.at] || !listed.has(String(newest)))
    listed.append(String(newest), "");
  const versions = [...new Set(listed.keys())].map(Number).filter(Number.isInteger);
  return versions.map((version) => {
    const fields = listed.getAll(String(version));
    return { version, fields: fields.includes("") ? [] : fields };
  });
}

/** Who marks a secret, and why. */
export interface MarkNote {
  by?: string;
  message?: string;
}

/** The annotations with these exposures added, as a mark made at `at`. It voids any verdict. */
export function withExposures(
  { annotations, currentVersion }: Annotated,
  added: readonly Exposure[],
  at: string,
  { by, message }: MarkNote = { by: annotations[KEYS.by], message: annotations[KEYS.message] },
): Annotations {
  // A new mark must not narrow an incomplete one.
  const incomplete = isMarked(annotations)
    ? [{ version: exposedVersion(annotations) ?? currentVersion, fields: [] }]
    : [];
  const all = [...(exposuresIn(annotations) ?? incomplete), ...added];
  const byField = all.flatMap(({ version, fields }) =>
    (fields.length > 0 ? fields : [""]).map((field) => `${version}=${encodeURIComponent(field)}`),
  );
  // Where the fields' names do not fit, whole versions stand for them.
  const byVersion = [...new Set(all.map(({ version }) => `${version}=`))];
  const lists = [byField, byVersion, byVersion.slice(-50)].map((list) =>
    [...new Set(list), `at=${at}`].join("&"),
  );
  return applyChanges(annotations, {
    [KEYS.at]: at,
    [KEYS.version]: String(Math.max(...all.map(({ version }) => version))),
    [KEYS.list]: lists.find((list) => list.length <= 512) ?? null,
    [KEYS.by]: by || null,
    [KEYS.message]: message || null,
    [KEYS.verdict]: null,
  });
}

/** Names the newest mark. A verdict includes this, so a later mark by any tool voids it. */
export function markName(annotations: Annotations): string {
  return `${annotations[KEYS.version] ?? ""} ${annotations[KEYS.at] ?? ""}`;
}

function verdictText({ annotations, currentVersion }: Annotated, verdict: Verdict): string {
  return `${currentVersion} ${verdict} ${markName(annotations)}`;
}

/** The verdict on the current version and the newest mark, if there is one. */
export function verdictIn(secret: Annotated): Verdict | undefined {
  return VERDICTS.find((each) => secret.annotations[KEYS.verdict] === verdictText(secret, each));
}

/** Undefined removes the verdict. */
export function withVerdict(secret: Annotated, replacement: Replacement | undefined): Annotations {
  if (!replacement) return applyChanges(secret.annotations, { [KEYS.verdict]: null });
  return applyChanges(secret.annotations, {
    [KEYS.verdict]: verdictText(secret, replacement.isGone ? "gone" : "kept"),
    [KEYS.kept]: oneLine(replacement.keptIn.join(", "), 512) || null,
  });
}

/** What gives a secret the taint in `annotations`. With none, it clears the secret. */
export function taintChanges(annotations: Annotations): AnnotationChanges {
  return Object.fromEntries(Object.values(KEYS).map((key) => [key, annotations[key] ?? null]));
}
