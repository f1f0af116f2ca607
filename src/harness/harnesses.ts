import type { AgentMarker } from "../model/caller.js";
import { usageError } from "../model/errors.js";
import { claude } from "./claude/harness.js";
import { codex } from "./codex/harness.js";
import { copilot } from "./copilot/harness.js";
import { cursor } from "./cursor/harness.js";
import { gemini } from "./gemini/harness.js";
import type { FilteredHarness, Harness, ToolKind } from "./harness.js";
import { opencode } from "./opencode/harness.js";

/**
 * To add a harness, give it a folder and list it here. The order is that of `setup`: the later
 * ones can share an instruction file that an earlier one gets.
 */
export const HARNESSES: readonly Harness[] = [claude, codex, gemini, cursor, copilot, opencode];

export const HARNESS_NAMES = HARNESSES.map(({ name }) => name).join(", ");

const FILTERED = HARNESSES.filter((harness): harness is FilteredHarness => "session" in harness);

export const FILTERED_PROGRAMS = FILTERED.map(({ program }) => program);

export const AGENT_MARKERS: readonly AgentMarker[] = [
  ...HARNESSES.flatMap(({ name, markers }) => markers.map((marker) => ({ ...marker, id: name }))),
  { variable: "AI_AGENT", id: "agent" },
];

export function findHarness(name: string): Harness {
  const harness = HARNESSES.find((candidate) => candidate.name === name.toLowerCase());
  if (!harness) throw usageError("unknown harness", `choose from ${HARNESS_NAMES}`);
  return harness;
}

/** Undefined for a program that a session cannot filter. */
export function filteredHarness(program: string): FilteredHarness | undefined {
  return FILTERED.find((harness) => harness.program === program);
}

/** The names that any harness gives such a tool, since one harness may run the hook of another. */
export function toolNames(kind: ToolKind): string[] {
  return HARNESSES.flatMap(({ tools }) => tools[kind] ?? []);
}
