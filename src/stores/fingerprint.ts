import { createHmac, randomBytes } from "node:crypto";
import { join } from "node:path";
import { WardenError } from "../model/errors.js";
import { FINGERPRINT_KEY_FILE } from "../model/key-files.js";
import type { Secret } from "../model/secret.js";
import { errorCode, readIfPresent } from "../os/files.js";
import type { Env, Folders } from "../os/folders.js";
import { createKeyFile, parseKey } from "./key-file.js";

export type Fingerprinter = (value: Secret) => string;

interface KeySurroundings {
  env: Env;
  folders: Folders;
  note: (message: string) => void;
}

/** Gives `fp:KEYID:MAC`. It is keyed because a bare hash in a transcript lets anyone test guesses. */
export function fingerprinter(surroundings: KeySurroundings): Fingerprinter {
  const key = findKey(surroundings);
  const mac = (text: string, length: number): string =>
    createHmac("sha256", key).update(text).digest("hex").slice(0, length);
  return (value) => `fp:${mac("key id", 8)}:${mac(`value\0${value.reveal()}`, 20)}`;
}

function findKey({ env, folders, note }: KeySurroundings): Buffer | string {
  if (env.WARDEN_FINGERPRINT_KEY) return env.WARDEN_FINGERPRINT_KEY;
  const file = join(folders.config, FINGERPRINT_KEY_FILE);
  let content: Buffer;
  try {
    content = readIfPresent(file) ?? createKeyFile(file);
  } catch (error) {
    // A read-only home. The key id shows that these fingerprints cannot be compared with another call's.
    note(
      `${file} cannot be used (${errorCode(error) ?? "?"}), so this key is for one call; set WARDEN_FINGERPRINT_KEY to keep one`,
    );
    return randomBytes(32);
  }
  const key = parseKey(content);
  if (key) return key;
  const hint = "restore it, or remove it to get a new key";
  throw new WardenError("unexpected", `the fingerprint key ${file} is damaged`, hint);
}
