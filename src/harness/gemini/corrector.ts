// Gemini CLI's edit corrector asks a model for new text after the hook has run, and so can write a marker.
// It is off by default. No flag or variable sets it, so the linked home gets a copy of the person's settings.
import { existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { WardenError } from "../../model/errors.js";
import type { GeminiSettings } from "./settings.js";

const KEY = "tools.disableLLMCorrection";
const SETTINGS = ".gemini/settings.json";
/** Beside the linked home, this file says that the copy was made. */
const PINNED = "../gemini-corrector";

export function pinCorrector({ home, setting }: GeminiSettings, linked: string): void {
  const { value, file } = setting(KEY) ?? {};
  if (value !== false) return;
  if (file !== join(home, SETTINGS)) {
    const message = `${KEY} in ${file} would let Gemini CLI write a marker over a secret`;
    throw new WardenError("guard", message, "remove that setting, or ask whoever manages the file");
  }
  const copy = join(linked, SETTINGS);
  rmSync(copy);
  writeFileSync(copy, withValue(readFileSync(file, "utf8"), true), { mode: statSync(file).mode });
  // Older than the real file, it is copied back only if Gemini CLI changes it.
  utimesSync(copy, 0, 0);
  writeFileSync(join(linked, PINNED), "");
}

/** Before the linked home is saved. */
export function unpinCorrector(linked: string): void {
  const copy = join(linked, SETTINGS);
  if (!existsSync(join(linked, PINNED)) || !existsSync(copy)) return;
  const { atime, mtime } = statSync(copy);
  writeFileSync(copy, withValue(readFileSync(copy, "utf8"), false));
  utimesSync(copy, atime, mtime);
}

function withValue(text: string, value: boolean): string {
  return text.replace(
    new RegExp(`("disableLLMCorrection"\\s*:\\s*)${String(!value)}`, "g"),
    `$1${String(value)}`,
  );
}
