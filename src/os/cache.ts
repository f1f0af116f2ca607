// The cache only saves time, so a missing, damaged or read-only one is never an error.
// V8 crashes on damaged code, so each entry holds its content twice: comparing the halves is faster than any checksum.
import { dirname } from "node:path";
import { attempt } from "./attempt.js";
import { makeFolder, readIfPresent, writeAtomically } from "./files.js";

export function readCache(file: string): Buffer | undefined {
  const both = attempt(() => readIfPresent(file));
  if (!both) return undefined;
  const content = both.subarray(0, both.length >> 1);
  return both.subarray(content.length).equals(content) ? content : undefined;
}

export function writeCache(file: string, make: () => Buffer): void {
  try {
    makeFolder(dirname(file));
    const content = make();
    writeAtomically(file, Buffer.concat([content, content]), { durable: false });
  } catch {
    // The next call does the work again.
  }
}
