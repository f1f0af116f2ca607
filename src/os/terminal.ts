import { fstatSync } from "node:fs";

export function isTerminal(fd: number): boolean {
  // Loading node:tty costs milliseconds, and a pipe or file needs none of it.
  return fstatSync(fd).isCharacterDevice() && process.getBuiltinModule("node:tty").isatty(fd);
}
