import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import { makeFolder, nameFor } from "../../os/files.js";
import { withLock } from "../../os/lock.js";
import type { Call } from "../call.js";

/** Has the callers on this machine take turns at what `name` stands for, where they can. */
export function inTurn<T>({ folders }: Call, name: string, work: () => Promise<T>): Promise<T> {
  const folder = join(folders.state, "locks");
  try {
    makeFolder(folder);
    accessSync(folder, constants.W_OK);
  } catch {
    // A sandbox with a read-only home.
    return work();
  }
  return withLock(join(folder, nameFor(name)), work);
}
