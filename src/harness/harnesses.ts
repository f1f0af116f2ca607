import { usageError } from "../model/errors.js";
import type { Harness } from "./harness.js";
import { claude } from "./claude/setup.js";
import { codex } from "./codex/setup.js";
import { copilot } from "./copilot/setup.js";
import { cursor } from "./cursor/setup.js";
import { gemini } from "./gemini/setup.js";
import { opencode } from "./opencode/setup.js";

/** In the order of set-up: Cursor, Copilot and OpenCode can read an instruction file that an earlier one gets. */
export const HARNESSES: readonly Harness[] = [claude, codex, gemini, cursor, copilot, opencode];
export const HARNESS_NAMES = HARNESSES.map(({ name }) => name).join(", ");

export function findHarness(name: string): Harness {
  const harness = HARNESSES.find((candidate) => candidate.name === name.toLowerCase());
  if (!harness) throw usageError("unknown harness", `choose from ${HARNESS_NAMES}`);
  return harness;
}
