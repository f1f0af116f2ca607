import { once } from "node:events";
import { createSandbox, madeUp, WARDEN } from "../support/sandbox.js";

export const MASKED = "[warden:masked S]";

/** A sandbox with one value, in $S on the lane `demo` and in the file $F on the lane `file`. */
export async function withLane(value = madeUp()) {
  const sandbox = createSandbox({
    lanes: [
      { id: "demo", path: "demo", env: { S: "value" } },
      { id: "file", path: "demo", files: { F: "value" } },
    ],
  });
  await sandbox.put("demo", value);
  const exec = (script: string, options = {}, lane = "demo") =>
    sandbox.agent(["access", lane, "--exec", "--", "bash", "--norc", "-c", script], options);
  /** Runs a line of shell in which `w` stands for `warden access demo --exec --`. */
  const shell = (line: string, options = {}) =>
    sandbox.run(
      "bash",
      ["--norc", "-c", `w() { node ${WARDEN} access demo --exec -- "$@"; }; ${line}`],
      options,
    );
  return { ...sandbox, value, exec, shell };
}

export const firstLine = async (subprocess) =>
  String((await once(subprocess.stdout, "data"))[0]).trim();

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // A dead orphan stays listed for as long as nothing reaps it.
    return !process
      .getBuiltinModule("node:child_process")
      .execSync(`ps -o stat= -p ${pid}`)
      .includes("Z");
  } catch {
    return false;
  }
}
