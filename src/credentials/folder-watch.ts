// Watches folders, and knows when silence from a watch proves that nothing has changed.
import { type FSWatcher, readFileSync, statfsSync, watch, type WatchListener } from "node:fs";
import { errorCode } from "../os/files.js";

/** The rest of the user's watches are left for editors, dev servers and other sessions. */
const SHARE_OF_WATCHES = 1 / 4;
/** An unreliable watch may still report a value before it is replaced, so the nearest folders get one. */
const MOST_UNRELIABLE = 256;
/**
 * Linux's numbers for ext4, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs and overlayfs, where an event is queued
 * before the write returns. macOS reports late, and a network or shared folder misses others' writes.
 */
const RELIABLE_FILE_SYSTEMS = [
  0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0xca451a4e, 0x01021994, 0x794c7630,
];

function inotifyLimit(name: string): number {
  try {
    return Number(readFileSync(`/proc/sys/fs/inotify/${name}`, "utf8"));
  } catch {
    return 0;
  }
}

/** Waits until the watches have reported all earlier changes. It takes two turns of the event loop to be sure of a whole poll. */
export async function eventsDelivered(): Promise<void> {
  await new Promise(setImmediate);
  await new Promise(setImmediate);
}

export class FolderWatch {
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #isReliable = new Map<number, boolean>();
  readonly #queueSize = inotifyLimit("max_queued_events");
  readonly #most = inotifyLimit("max_user_watches") * SHARE_OF_WATCHES;
  #events = 0;
  #hasGivenUp = false;

  /** Replaces the folder's watch, which may be on a deleted one. True if every change will be reported. */
  start(folder: string, device: number, listener: WatchListener<string>): boolean {
    if (this.#hasGivenUp) return false;
    const isReliable = this.#most > 0 && this.#isOnReliableDevice(folder, device);
    const earlier = this.#watchers.get(folder);
    const most = isReliable ? this.#most : MOST_UNRELIABLE;
    if (!earlier && this.#watchers.size >= most) return false;
    try {
      const watcher = watch(folder, { persistent: false }, (event, name) => {
        this.#events++;
        listener(event, name);
      });
      watcher.on("error", () => this.#giveUp());
      this.stop(folder);
      this.#watchers.set(folder, watcher);
      return isReliable;
    } catch (error) {
      if (["ENOSPC", "EMFILE"].includes(errorCode(error) ?? "")) this.#giveUp();
      return false;
    }
  }

  stop(folder: string): void {
    // Closing a watch takes a place in the queue too.
    if (this.#watchers.has(folder)) this.#events++;
    this.#watchers.get(folder)?.close();
    this.#watchers.delete(folder);
  }

  /** Since the last call. Node does not report an overflow of the queue, but one takes this many events. */
  mayHaveMissedEvents(): boolean {
    const mayHave = this.#hasGivenUp || this.#events > this.#queueSize / 2;
    this.#events = 0;
    return mayHave;
  }

  /** Stops watching for good. The user has run out of watches, and other programs need them more. */
  #giveUp(): void {
    for (const folder of this.#watchers.keys()) this.stop(folder);
    this.#hasGivenUp = true;
  }

  #isOnReliableDevice(folder: string, device: number): boolean {
    const isReliable =
      this.#isReliable.get(device) ?? RELIABLE_FILE_SYSTEMS.includes(statfsSync(folder).type);
    this.#isReliable.set(device, isReliable);
    return isReliable;
  }
}
