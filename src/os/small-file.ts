import { readFileSync, statSync } from "node:fs";

const MAX_BYTES = 1024 * 1024;

/** For a file that only informs a choice. It is empty if it is missing, large or cannot be read. */
export function readSmallFile(file: string): string {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= MAX_BYTES ? readFileSync(file, "utf8") : "";
  } catch {
    return "";
  }
}
