import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode, makeFolder, writeAtomically } from "../os/files.js";

const PREFIX = "warden-key-1:";

/** The 32 bytes in a key file, or undefined if it is damaged. */
export function parseKey(content: Buffer): Buffer | undefined {
  const hex = new RegExp(`^${PREFIX}([0-9a-f]{64})$`).exec(content.toString().trim())?.[1];
  return hex === undefined ? undefined : Buffer.from(hex, "hex");
}

/** Returns the file's content. Of racing creators one wins, and all get its key. */
export function createKeyFile(file: string): Buffer {
  makeFolder(dirname(file));
  try {
    writeAtomically(file, `${PREFIX}${randomBytes(32).toString("hex")}\n`, { overwrite: false });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
  return readFileSync(file);
}
