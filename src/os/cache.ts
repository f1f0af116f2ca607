// The cache only saves time, so a missing or read-only one is never an error.
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { makePrivateFolder, writeAtomically } from "./files.js";

export function readCache(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}

export function writeCache(file: string, content: () => string | Buffer): void {
  try {
    makePrivateFolder(dirname(file));
    writeAtomically(file, content(), { durable: false });
  } catch {
    // The next call does the work again.
  }
}
