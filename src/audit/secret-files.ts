// The plain files known to hold a high-risk value, so that the hook can stop an agent from printing one.
import { join } from "node:path";
import { appendJsonLine, readIfPresent } from "../os/files.js";
import type { Folders } from "../os/folders.js";

export interface SecretFile {
  v: 1;
  /** Absolute, with links resolved. */
  file: string;
  /** Absent for the content of a wrapping token. */
  lane?: string;
}

export const listFile = (folders: Folders): string => join(folders.state, "secret-files.jsonl");

export function secretFiles(folders: Folders): SecretFile[] {
  const lines = readIfPresent(listFile(folders))?.toString().split("\n") ?? [];
  // A full disk can leave part of a line.
  return lines
    .filter((line) => /^\{"v":1,(?!.*\{"v":1,).*"\}$/.test(line))
    .map((line) => JSON.parse(line) as SecretFile);
}

/** Never fails: a delivery has to work where the home folder is read-only. */
export function rememberSecretFile(folders: Folders, file: string, lane: string | undefined): void {
  try {
    if (secretFiles(folders).some((known) => known.file === file && known.lane === lane)) return;
    appendJsonLine(listFile(folders), { v: 1, file, lane });
  } catch {
    // The audit log is in the same folder, and gives the one warning.
  }
}
