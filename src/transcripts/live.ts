// Tells whether another process still writes a conversation. Replacing the file would lose its later turns.
import { spawnSync } from "node:child_process";
import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { basename } from "node:path";
import { readIfPresent } from "../os/files.js";
import { realPath } from "../os/paths.js";

/** A sign that a killed harness left behind does not count. */
export function showsLive(sign: string, id: string): boolean {
  const pid = /^(?:inuse\.)?(\d+)\.\w+$/.exec(basename(sign))?.[1];
  if (pid === undefined) return hasWriter(sign);
  // The signal also fails for another user's process, which has only inherited the number.
  return tryCheck(() => {
    const namesConversation = sign.includes(id) || readIfPresent(sign)?.includes(id);
    return namesConversation && process.kill(Number(pid), 0);
  });
}

export function hasWriter(file: string): boolean {
  const real = realPath(file);
  if (process.platform !== "linux") {
    const { stdout } = spawnSync("/usr/sbin/lsof", ["-Fa", "--", real], { env: {}, timeout: 5000 });
    return /^a[wu]/m.test(String(stdout));
  }
  const isWriter = (link: string): boolean =>
    tryCheck(() => readlinkSync(link) === real && (lstatSync(link).mode & 0o200) !== 0);
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .some((pid) =>
      tryCheck(() =>
        readdirSync(`/proc/${pid}/fd`).some((fd) => isWriter(`/proc/${pid}/fd/${fd}`)),
      ),
    );
}

/** False for a process that has gone, or is another user's. */
function tryCheck(check: () => boolean | undefined): boolean {
  try {
    return check() === true;
  } catch {
    return false;
  }
}
