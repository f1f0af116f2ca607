import { closeSync, constants, openSync } from "node:fs";

/** Where `mkfifo` is, whatever the caller's PATH says. */
export const SYSTEM_PATH = "/usr/bin:/bin:/run/current-system/sw/bin";
export const READ_NOW = constants.O_RDONLY | constants.O_NONBLOCK;
export const WRITE_NOW = constants.O_WRONLY | constants.O_NONBLOCK;

/** Descriptors that warden opened for itself, and that a command must not inherit. */
export const ownPipes = new Set<number>();

/** For a pipe that stays open until warden ends. */
export function openOwnPipe(path: string, flags: number): number {
  const fd = openSync(path, flags);
  ownPipes.add(fd);
  return fd;
}

export function hasReader(pipe: string): boolean {
  try {
    closeSync(openSync(pipe, WRITE_NOW));
    return true;
  } catch {
    return false;
  }
}
