// Adds to the list in secret-files.ts.
import { accessSync, constants, existsSync } from "node:fs";
import { makeFolder, readIfPresent, writeAtomically } from "../os/files.js";
import type { Folders } from "../os/folders.js";
import { withLock } from "../os/lock.js";
import { createKeyFile } from "../stores/key-file.js";
import { digestOf, keyFile, listFile, type SecretFile, secretFiles } from "./secret-files.js";

/** So many of the newest records stay even if their file is missing: it may have moved, or not be written yet. */
const NEWEST = 100;

export const keyOf = (folders: Folders): Buffer =>
  readIfPresent(keyFile(folders)) ?? createKeyFile(keyFile(folders));

/** Fails as `recordSecretFile` would, before a lease is taken or a token spent. */
export function checkRecording(folders: Folders): void {
  secretFiles(folders);
  keyOf(folders);
  makeFolder(folders.state);
  accessSync(folders.state, constants.W_OK);
}

/** Comes before the write, so that the file is never there unguarded. */
export async function recordSecretFile(
  folders: Folders,
  file: string,
  lane: string | undefined,
  text: string,
): Promise<void> {
  const bytes = Buffer.from(text);
  const record: SecretFile = {
    v: 2,
    file,
    lane,
    size: bytes.length,
    digest: digestOf(keyOf(folders), bytes),
  };
  await withLock(listFile(folders), () => {
    // A version 1 record of this file goes too. With no digest, it would guard the path for ever.
    const others = secretFiles(folders).filter(
      (each) => each.file !== file || (each.v > 1 && each.digest !== record.digest),
    );
    const all = [...others, record];
    const latest = new Map(all.map((each) => [each.file, each]));
    const kept = all.filter(
      (each, at) =>
        at >= all.length - NEWEST || (latest.get(each.file) === each && existsSync(each.file)),
    );
    writeAtomically(listFile(folders), kept.map((each) => `${JSON.stringify(each)}\n`).join(""));
  });
}
