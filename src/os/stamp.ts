import type { Stats } from "node:fs";

/** A file's times move in ticks, so a second change within one would go unnoticed. */
const TICK_MS = 25;
const COARSE_TICK_MS = 2000;

/**
 * A text that changes whenever the file or folder does. Undefined just after a change, when a second
 * change could leave the same times.
 */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string | undefined {
  const tick = ctimeMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS;
  const isFresh = Math.abs(Date.now() - ctimeMs) < tick;
  return isFresh ? undefined : `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}
