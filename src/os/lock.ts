// A lock is a folder, in which each contender makes an entry of its own and then looks for others.
// Entries are removed by name, so two processes that clear a dead holder cannot clear a live one,
// as they can with a plain lock file.
import {
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, FileProblem, isRunning, makeFolder, randomWord } from "./files.js";

/** A holder that is silent for this long counts as dead, where its process id cannot tell. */
const STALE_MS = 15_000;
const PATIENCE_MS = 60_000;

/**
 * Runs `work` while no other warden process holds the lock on `file`. `work` gets a folder that lasts
 * only while the lock is its own: a file renamed from there cannot land after a takeover.
 */
export async function withLock<T>(file: string, work: (own: string) => T | Promise<T>): Promise<T> {
  const folder = `${file}.lock`;
  const own = join(folder, `${processSpace()}_${process.pid}_${randomWord()}`);
  const deadline = Date.now() + PATIENCE_MS;
  for (let round = 1; !tryLock(folder, own); round++) {
    if (Date.now() > deadline) throw new FileProblem("LOCKED", file);
    await sleep(Math.random() * Math.min(100, 5 * round));
  }
  const heartbeat = setInterval(
    () => unlessRaced(() => utimesSync(own, new Date(), new Date())),
    STALE_MS / 5,
  );
  try {
    return await work(own);
  } finally {
    clearInterval(heartbeat);
    remove(own);
    unlessRaced(() => rmdirSync(folder));
  }
}

function tryLock(folder: string, own: string): boolean {
  const entries = (): string[] => unlessRaced(() => readdirSync(folder)) ?? [];
  for (const name of entries()) if (isDead(folder, name)) remove(join(folder, name));
  // Without this first look, a crowd's entries would keep one another out.
  if (entries().length > 0) return false;
  makeFolder(folder);
  unlessRaced(() => mkdirSync(own, 0o700));
  if (entries().join("/") === basename(own)) return true;
  remove(own);
  return false;
}

function isDead(folder: string, name: string): boolean {
  const touched = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs;
  if (touched === undefined) return false;
  if (Math.abs(Date.now() - touched) > STALE_MS) return true;
  const [space, pid] = name.split("_");
  return space === processSpace() && !isRunning(Number(pid));
}

/** Where a process id has meaning: a sandbox or another host may share the folder. */
function processSpace(): string {
  const namespace =
    process.platform === "linux" ? unlessRaced(() => readlinkSync("/proc/self/ns/pid")) : "";
  return `${hostname()}${namespace ?? ""}`.replace(/[^a-z0-9]/gi, "").slice(-100);
}

function remove(entry: string): void {
  unlessRaced(() => rmSync(entry, { recursive: true, force: true }));
}

/** Other contenders make and remove these folders at any moment. */
function unlessRaced<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (["ENOENT", "ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}
