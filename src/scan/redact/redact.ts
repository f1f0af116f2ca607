import type { Scan } from "../search.js";
import { blank } from "./blank.js";
import { type RedactionTargets, whyKept } from "./kept.js";
import { rewrite } from "./rewrite.js";
import { ExposedSpans } from "./spans.js";

export interface Redaction {
  rewritten: string[];
  /** The files that still hold a hit, with its lanes. */
  left: { what: string; reason: string; lanes: Set<string> }[];
}

const UNMARKED = "its taint could not be recorded, and the hit is the only evidence";

/** Overwrites what the scan found of the `marked` lanes. */
export function redact(
  scan: Scan,
  marked: ReadonlySet<string>,
  scope: RedactionTargets,
): Redaction {
  const spans = new ExposedSpans(scan, marked);
  const reasonToKeep = whyKept(scope);
  const rewritten: string[] = [];
  const left: Redaction["left"] = [];
  for (const file of scan.files) {
    const after = { lanes: file.lanes, changes: 0 };
    const reason =
      (file.stats && reasonToKeep(file.path)) ??
      rewrite(file, (text) => {
        const changes = blank(text, spans.in(text));
        after.lanes = spans.lanesIn(text);
        after.changes = changes.length;
        return changes;
      });
    if (reason) {
      left.push({ what: file.shown, reason, lanes: file.lanes });
      continue;
    }
    if (after.changes > 0) rewritten.push(file.shown);
    if (after.lanes.size === 0) continue;
    const isUnmarked = [...after.lanes].some((lane) => !marked.has(lane));
    const why = isUnmarked ? UNMARKED : "overwriting all of it would break the file's JSON";
    left.push({ what: file.shown, reason: why, lanes: after.lanes });
  }
  return { rewritten, left };
}
