// Keeps a crash from writing warden's memory to a core file, and leaves the command's own dumps as they were.
// Node cannot change its own limits, so another program has to, which is worth its time only where dumps are on.
import { spawnSync } from "node:child_process";
import { accessSync, constants, readFileSync, writeFileSync } from "node:fs";
import { attempt } from "../os/attempt.js";
import type { Env } from "../os/folders.js";
import { SYSTEM_PATH } from "../os/named-pipes.js";
import { which } from "../os/which.js";
import type { Launch } from "./child.js";

/** Which kinds of memory Linux puts into a dump. */
const FILTER = "/proc/self/coredump_filter";
/** Too few bytes for a file. Unlike 0, it also keeps Linux from piping a dump to a crash reporter. */
const NO_DUMP = "1";
/** A call that ends sooner and starts no command never lowers the limit. The filter keeps its memory out of a dump. */
const SETTLED_MS = 100;
/** Takes the caller's limit to a warden that was started again without it. */
const CALLERS_LIMIT = "WARDEN_CORE_LIMIT";

let callersFilter: string | undefined;
/** The caller's limit on dumps, while warden runs with a lower one. */
let callersLimit: string | undefined;

/** Call it before any value is read. On macOS it may give a launch that has to take this process's place. */
export function forbidCoreDumps(env: Env, isLongCall: boolean): Launch | undefined {
  if (process.platform !== "linux") return launchWithoutDumps(env);
  // A sandbox may hide /proc, or mount it read-only.
  callersFilter = attempt(() => readFileSync(FILTER, "utf8"));
  setFilter("0");
  if (isLongCall) lowerLimit();
  else setTimeout(lowerLimit, SETTLED_MS).unref();
  return undefined;
}

/** `start` must have started the command by the time that it returns. */
export function withCallersCoreDumps<T>(launch: Launch, start: (launch: Launch) => T): T {
  if (process.platform !== "linux") {
    // Behind a shell, a program that cannot start would not be reported as such.
    const isFound = callersLimit && which(launch.program, launch.env, launch.cwd);
    return start(callersLimit && isFound ? underLimit(callersLimit, launch) : launch);
  }
  if (callersFilter === undefined) return start(launch);
  if (callersLimit) setLimit(callersLimit);
  callersLimit = undefined;
  setFilter(`0x${callersFilter}`);
  try {
    return start(launch);
  } finally {
    setFilter("0");
    // This takes a process, which now runs while the command loads.
    lowerLimit();
  }
}

function lowerLimit(): void {
  if (callersLimit) return;
  const read = (file: string): string => attempt(() => readFileSync(file, "utf8")) ?? "";
  const [, limit] = /^Max core file size +(\w+)/m.exec(read("/proc/self/limits")) ?? [];
  const mayDump = limit !== "0" || read("/proc/sys/kernel/core_pattern").startsWith("|");
  if (!limit || !mayDump) return;
  setLimit(NO_DUMP);
  callersLimit = limit;
}

function setLimit(bytes: string): void {
  const args = [`--pid=${process.pid}`, `--core=${bytes}:`];
  spawnSync("prlimit", args, { env: { PATH: SYSTEM_PATH }, stdio: "ignore" });
}

function setFilter(kinds: string): void {
  attempt(() => writeFileSync(FILTER, kinds));
}

/** macOS has no way to change the limit of a running process. It dumps only to a folder that is closed by default. */
function launchWithoutDumps(env: Env): Launch | undefined {
  callersLimit = env[CALLERS_LIMIT];
  Reflect.deleteProperty(env, CALLERS_LIMIT);
  const mayDump = attempt(() => {
    accessSync("/cores", constants.W_OK);
    return true;
  });
  if (callersLimit || !mayDump) return undefined;
  const { status, stdout } = spawnSync("/bin/sh", ["-c", "ulimit -c"], {
    env: {},
    encoding: "utf8",
  });
  if (status !== 0 || stdout.trim() === "0") return undefined;
  return underLimit("0", {
    program: process.execPath,
    args: [...process.execArgv, ...process.argv.slice(1)],
    env: { ...(env as Launch["env"]), [CALLERS_LIMIT]: stdout.trim() },
    cwd: process.cwd(),
  });
}

function underLimit(limit: string, launch: Launch): Launch {
  const script = 'ulimit -S -c "$1"; shift; exec "$@"';
  return {
    ...launch,
    program: "/bin/sh",
    args: ["-c", script, "sh", limit, launch.program, ...launch.args],
  };
}
