import type { Stats } from "node:fs";

/** A file's times move in ticks, so a second change within one would go unnoticed. */
const TICK_MS = 25;
const COARSE_TICK_MS = 2000;

/** The same for as long as a file or folder is. Undefined while it is too soon after a change to say. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string | undefined {
  const isFresh =
    Math.abs(Date.now() - ctimeMs) < (ctimeMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS);
  return isFresh ? undefined : `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}
