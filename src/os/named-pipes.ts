import { closeSync, constants, openSync } from "node:fs";

/** Where `mkfifo` is, whatever the caller's PATH says. */
export const SYSTEM_PATH = "/usr/bin:/bin:/run/current-system/sw/bin";
export const READ_NOW = constants.O_RDONLY | constants.O_NONBLOCK;
export const WRITE_NOW = constants.O_WRONLY | constants.O_NONBLOCK;

export function hasReader(pipe: string): boolean {
  try {
    closeSync(openSync(pipe, WRITE_NOW));
    return true;
  } catch {
    return false;
  }
}
