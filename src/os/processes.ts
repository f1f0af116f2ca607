import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { attempt } from "./attempt.js";

/** The fields of Linux's /proc/PID/stat from the state on. The name before that may hold spaces and brackets. */
export function statFields(pid: number | "self"): string[] {
  const text = attempt(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  return text?.replace(/^.*\) /s, "").split(" ") ?? [];
}

/** What a program prints, or nothing if it cannot be run, as in a sandbox. */
export function outputOf(program: string, ...args: string[]): string {
  return (
    attempt(() => spawnSync(program, args, { env: {}, timeout: 2000 }).stdout.toString()) ?? ""
  );
}

/** Undefined for a process that is gone, or that this one may not see. */
export function processStatus(pid: number): { isStopped: boolean; parent: number } | undefined {
  const [state = "", parent] =
    process.platform === "linux"
      ? statFields(pid)
      : outputOf("/bin/ps", "-o", "state=,ppid=", "-p", String(pid)).trim().split(/\s+/);
  if (parent === undefined) return undefined;
  return { isStopped: state.startsWith("T"), parent: Number(parent) };
}
