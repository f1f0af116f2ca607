// Lets the next command remove what a killed one had staged, wherever that is.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isRunning, makeFolder, removeLeftovers } from "./files.js";
import type { Folders } from "./folders.js";
import { realPath } from "./paths.js";

const recordsIn = ({ state }: Folders): string => join(state, "staging");

/** Call before writing these files. The record goes when this process ends by itself. */
export function recordStaging(folders: Folders, files: readonly string[]): void {
  const record = join(recordsIn(folders), String(process.pid));
  try {
    makeFolder(dirname(record));
    writeFileSync(record, files.map((file) => dirname(realPath(file))).join("\0"), { mode: 0o600 });
    process.once("exit", () => rmSync(record, { force: true }));
  } catch {
    // The write itself can still succeed when the home folder is read-only.
  }
}

export function removeStaged(folders: Folders): void {
  const records = recordsIn(folders);
  try {
    for (const pid of existsSync(records) ? readdirSync(records) : []) {
      if (isRunning(Number(pid))) continue;
      readFileSync(join(records, pid), "utf8").split("\0").forEach(removeLeftovers);
      rmSync(join(records, pid));
    }
  } catch {
    // Another command was first, or this one may not write there.
  }
}
