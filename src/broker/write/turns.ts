import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../context.js";
import type { ServedLane } from "../../model/catalog.js";
import { locate } from "../../model/store.js";
import { makePrivateFolder } from "../../os/files.js";
import { withLock } from "../../os/lock.js";

/** KV v1 has no check-and-set, but the writers on one machine can take turns. */
export function inTurn<T>({ folders }: Context, lane: ServedLane, work: () => Promise<T>): Promise<T> {
  const folder = join(folders.state, "locks");
  try {
    makePrivateFolder(folder);
    accessSync(folder, constants.W_OK);
  } catch {
    // A sandbox with a read-only home.
    return work();
  }
  return withLock(join(folder, encodeURIComponent(locate(lane)).slice(-200)), work);
}
