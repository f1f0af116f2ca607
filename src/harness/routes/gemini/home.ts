// Gemini CLI has no flag for a hook, and skips system settings that root does not own. So a session gives it
// a home of links to the real one, with one more extension. Every settings file then counts as it would have.
import {
  cpSync,
  existsSync,
  lstatSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { makeFolder } from "../../../os/files.js";
import { realPath } from "../../../os/paths.js";

export const EXTENSIONS = ".gemini/extensions";

/** The folders that are real in the linked home. Everything in them is a link. */
const LEVELS = [".", ".gemini", EXTENSIONS];

/** Logging out deletes these. No other deletion is repeated in the real home. */
const LOGIN_FILES = [".gemini/oauth_creds.json", ".gemini/gemini-credentials.json"];

function entriesOf(home: string): string[] {
  return LEVELS.filter((level) => existsSync(join(home, level)))
    .flatMap((level) => readdirSync(join(home, level)).map((name) => join(level, name)))
    .filter((entry) => !LEVELS.includes(entry));
}

/**
 * Gives a function to call when Gemini CLI has ended. A file that it created, or saved by renaming, is not
 * behind a link, so the function copies it to the real home. `own` is the one extension that stays behind.
 */
export function linkHome(real: string, linked: string, own: string): () => void {
  makeFolder(join(linked, EXTENSIONS));
  const links = entriesOf(real);
  for (const entry of links) symlinkSync(join(real, entry), join(linked, entry));
  return () => {
    if (!existsSync(join(linked, EXTENSIONS, own))) return;
    const entries = entriesOf(linked).filter((entry) => entry !== join(EXTENSIONS, own));
    for (const entry of entries) copyBack(join(linked, entry), join(real, entry), links.includes(entry));
    for (const entry of LOGIN_FILES)
      if (links.includes(entry) && !entries.includes(entry)) rmSync(join(real, entry), { force: true });
  };
}

function copyBack(from: string, entry: string, replacedLink: boolean): void {
  const stats = lstatSync(from);
  if (stats.isSymbolicLink()) return;
  const to = realPath(entry);
  makeFolder(dirname(to));
  const existing = statSync(to, { throwIfNoEntry: false });
  // Another Gemini CLI may have made the same folder meanwhile, or saved the same file later.
  if (stats.isDirectory() && !replacedLink) {
    cpSync(from, to, { recursive: true, force: false });
    return;
  }
  if (existing && existing.mtimeMs > stats.mtimeMs) return;
  const staged = `${to}.warden-new`;
  cpSync(from, staged, { recursive: true });
  if (existing?.isDirectory()) rmSync(to, { recursive: true });
  renameSync(staged, to);
}
