import { readFileSync, statSync } from "node:fs";

import { attempt } from "./attempt.js";

const MAX_BYTES = 1024 * 1024;

/** For a file that only informs a choice. It is empty if it is missing, large or cannot be read. */
export function readSmallFile(file: string): string {
  const stats = attempt(() => statSync(file, { throwIfNoEntry: false }));
  if (!stats?.isFile() || stats.size > MAX_BYTES) return "";
  return attempt(() => readFileSync(file, "utf8")) ?? "";
}
