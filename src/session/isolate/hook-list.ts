// The hook runs inside, and needs the list of files that warden wrote secrets to. That list holds no value.
import { type FSWatcher, watch } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listFile } from "../../audit/secret-files.js";
import { readIfPresent, writeAtomically } from "../../os/files.js";
import type { Folders } from "../../os/folders.js";

/** Keeps a copy in the folder that stands in for the state folder, until the watcher is closed. */
export function mirrorHookList(folders: Folders, stateInside: string): FSWatcher {
  const file = listFile(folders);
  const copy = (): void => {
    try {
      writeAtomically(join(stateInside, basename(file)), readIfPresent(file) ?? "", {
        durable: false,
      });
    } catch {
      // The earlier copy stays, and the next change tries again.
    }
  };
  const watcher = watch(dirname(file), (_, name) => {
    if (name === basename(file)) copy();
  });
  copy();
  return watcher.unref();
}
