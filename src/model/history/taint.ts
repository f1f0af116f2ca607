import type { ServedLane } from "../catalog/catalog.js";
import {
  exposedFields,
  exposedVersion,
  exposuresOf,
  isMarked,
  stateOf,
  type TaintState,
} from "./exposure.js";
import type { Metadata } from "../store.js";

export interface TaintReport {
  lane: string;
  owner: string | null;
  state: TaintState;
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

export function describeTaint(lane: ServedLane, metadata: Metadata | undefined): TaintReport {
  const { annotations = {}, currentVersion = 0, versions = [] } = metadata ?? {};
  const state = stateOf(annotations, currentVersion);
  const exposures = exposuresOf(annotations);
  const readable = exposures?.some((exposure) =>
    versions.some(({ version, state }) => version === exposure.version && state === "readable"),
  );
  const fields = state === "tainted" && exposedFields({ annotations, currentVersion });
  const details = [
    fields && `to replace: ${fields}`,
    currentVersion === 0 && "nothing is stored yet",
    isMarked(annotations) && !exposures && "the mark is incomplete",
    state === "unconfirmed" && "the newer version may hold the same value",
    readable !== undefined && `the exposed version is ${readable ? "still" : "no longer"} readable`,
    isMarked(annotations) && annotations.exposed_message,
  ];
  return {
    lane: lane.id,
    owner: lane.owner ?? null,
    state,
    exposed_at: annotations.exposed_at ?? null,
    exposed_version: exposedVersion(annotations) ?? null,
    current_version: currentVersion || null,
    exposed_readable: readable ?? null,
    exposed_fields: fields ? fields.split(", ") : [],
    detail: details.filter(Boolean).join("; "),
  };
}
