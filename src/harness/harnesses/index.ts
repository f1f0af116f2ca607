import { usageError } from "../../model/errors.js";
import type { Harness } from "../harness.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { copilot } from "./copilot.js";
import { cursor } from "./cursor.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode.js";

/** In the order of set-up: Cursor, Copilot and OpenCode can read an instruction file that an earlier one gets. */
export const HARNESSES: readonly Harness[] = [claude, codex, gemini, cursor, copilot, opencode];
export const HARNESS_NAMES = HARNESSES.map(({ name }) => name).join(", ");

export function findHarness(name: string): Harness {
  const harness = HARNESSES.find((candidate) => candidate.name === name.toLowerCase());
  if (!harness) throw usageError("unknown harness", `choose from ${HARNESS_NAMES}`);
  return harness;
}
