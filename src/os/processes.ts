import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** Undefined for a process that is gone, or that this one may not see. */
export function processStatus(pid: number): { isStopped: boolean; parent: number } | undefined {
  try {
    const text =
      process.platform === "linux"
        ? readFileSync(`/proc/${pid}/stat`, "latin1").replace(/^.*\)/s, "")
        : spawnSync("/bin/ps", ["-o", "state=,ppid=", "-p", String(pid)]).stdout.toString();
    const [state = "", parent] = text.trim().split(/\s+/);
    return parent === undefined
      ? undefined
      : { isStopped: state.startsWith("T"), parent: Number(parent) };
  } catch {
    return undefined;
  }
}
