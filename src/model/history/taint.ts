import type { ServedLane } from "../catalog/catalog.js";
import type { History } from "../remembered.js";
import type { Taint, TaintState } from "./exposure.js";

export interface TaintReport {
  lane: string;
  owner: string | null;
  state: TaintState | "unknown";
  exposed_at: string | null;
  exposed_version: number | null;
  current_version: number | null;
  /** Whether the store still serves an exposed version. */
  exposed_readable: boolean | null;
  /** Those to replace. Empty if it is not tainted, or if they are not known. */
  exposed_fields: string[];
  detail: string;
}

export function needsAttention({ state }: TaintReport): boolean {
  return state !== "clean" && state !== "rotated";
}

export function describeTaint(lane: ServedLane, history: History | undefined): TaintReport {
  const { currentVersion = 0, versions = [] } = history ?? {};
  const taint: Taint = history?.taint ?? { state: "clean", fieldsToReplace: [] };
  const { state, exposures, fieldsToReplace } = taint;
  const readable = exposures?.some((exposure) =>
    versions.some(({ version, state }) => version === exposure.version && state === "readable"),
  );
  const details = [
    fieldsToReplace.length > 0 && `to replace: ${fieldsToReplace.join(", ")}`,
    currentVersion === 0 && "nothing is stored yet",
    state !== "clean" && !exposures && "the mark is incomplete",
    state === "unconfirmed" && "the newer version may hold the same value",
    readable !== undefined && `the exposed version is ${readable ? "still" : "no longer"} readable`,
    taint.message,
  ];
  return {
    lane: lane.id,
    owner: lane.owner ?? null,
    state,
    exposed_at: taint.at ?? null,
    exposed_version: taint.version ?? null,
    current_version: currentVersion || null,
    exposed_readable: readable ?? null,
    exposed_fields: fieldsToReplace,
    detail: details.filter(Boolean).join("; "),
  };
}
