// Gemini CLI's edit corrector asks a model for new text after the hook has run, and so can write a marker.
// It is off by default. No flag or variable sets it, so the linked home gets a copy of the person's settings.
import { existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type GeminiSettings, obstacle } from "./settings.js";

const KEY = "tools.disableLLMCorrection";
const SETTINGS = ".gemini/settings.json";
/** Beside the linked home, this file says that the copy was made. */
const PINNED = "../gemini-corrector";

export function pinCorrector({ home, setting }: GeminiSettings, linked: string): void {
  const { value, file = "" } = setting(KEY) ?? {};
  if (value !== false) return;
  if (file !== join(home, SETTINGS))
    throw obstacle(KEY, file, "would let Gemini CLI write a marker over a secret");
  const copy = join(linked, SETTINGS);
  rmSync(copy);
  writeFileSync(copy, withValue(readFileSync(file, "utf8"), true), { mode: statSync(file).mode });
  // The copy is made to look old, so that it is saved back only if Gemini CLI changes it.
  utimesSync(copy, 0, 0);
  writeFileSync(join(linked, PINNED), "");
}

/** Puts the person's own value back into the copy, before the linked home is saved. */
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
