import { closeSync, fstatSync, statSync } from "node:fs";

import { attempt } from "./attempt.js";

export function isTerminal(fd: number): boolean {
  // Loading node:tty costs milliseconds, and a pipe or file needs none of it.
  return isDevice(fd) && process.getBuiltinModule("node:tty").isatty(fd);
}

/** A terminal that was closed is a device that no longer answers as one. */
export function isClosedTerminal(fd: number): boolean {
  return isDevice(fd) && !isTerminal(fd);
}

/** As it ends, Node gives each terminal its settings back, and aborts if that fails. It skips a closed descriptor. */
export function dropClosedTerminals(): void {
  for (const fd of [0, 1, 2].filter(isClosedTerminal)) attempt(() => closeSync(fd));
}

function isDevice(fd: number): boolean {
  try {
    const stats = fstatSync(fd);
    return (
      stats.isCharacterDevice() &&
      stats.rdev !== statSync("/dev/null", { throwIfNoEntry: false })?.rdev
    );
  } catch {
    // macOS revokes the descriptors of a closed terminal.
    return true;
  }
}
