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
import { dirname, join, relative } from "node:path";
import { makeFolder, readIfPresent, writeAtomically } from "../../os/files.js";
import { realPath } from "../../os/paths.js";
import { unpinCorrector } from "./corrector.js";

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

/** Kept in the session's folder, so that the next session can finish for one that was killed. */
interface Links {
  real: string;
  links: string[];
  /** The session's own extension, which is not copied back. */
  own: string;
}

const LINKED_HOME = "gemini-home";
const RECORD = "gemini-links.json";

/** Returns the linked home. */
export function linkHome(real: string, folder: string, own: string): string {
  const linked = join(folder, LINKED_HOME);
  makeFolder(join(linked, EXTENSIONS));
  const links = entriesOf(real);
  for (const entry of links) {
    const link = join(realPath(linked), entry);
    // Gemini CLI's sandbox mounts over some of these, and bwrap cannot follow an absolute link there.
    symlinkSync(relative(dirname(link), join(realPath(real), entry)), link);
  }
  writeAtomically(join(folder, RECORD), JSON.stringify({ real, links, own } satisfies Links), {
    durable: false,
  });
  return linked;
}

/** A file that Gemini CLI created, or saved by renaming, is not behind a link, so this copies it to the real home. */
export function saveLinkedHome(folder: string): void {
  const linked = join(folder, LINKED_HOME);
  const record = readIfPresent(join(folder, RECORD));
  if (!record) return;
  const { real, links, own } = JSON.parse(record.toString()) as Links;
  if (!existsSync(join(linked, EXTENSIONS, own))) return;
  unpinCorrector(linked);
  const entries = entriesOf(linked).filter((entry) => entry !== join(EXTENSIONS, own));
  for (const entry of entries)
    copyBack(join(linked, entry), join(real, entry), links.includes(entry));
  const deleted = LOGIN_FILES.filter((entry) => links.includes(entry) && !entries.includes(entry));
  for (const entry of deleted) {
    // A login that was saved in the real home after the logout stays.
    const loggedInAt = statSync(join(real, entry), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (loggedInAt <= statSync(dirname(join(linked, entry))).mtimeMs) rmSync(join(real, entry));
  }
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
