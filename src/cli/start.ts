// Prepares the process for a command. The hook skips this, to start faster.
import { forbidCoreDumps } from "../child/core-dumps.js";
import { removeStaged } from "../os/leftovers.js";
import { dropClosedTerminals } from "../os/terminal.js";
import type { Cli } from "./cli.js";
import { runProgram } from "./program.js";

export async function start(cli: Cli, args: string[]): Promise<void> {
  process.once("exit", dropClosedTerminals);
  removeStaged(cli.folders);
  // A scan can block the event loop, so core dumps must be off before it starts.
  const again = forbidCoreDumps(cli.env, args.includes("scan"));
  if (!again) return runProgram(cli, args);
  // The warden that takes this one's place answers to the launcher.
  const { WAY_OUT } = await import("../harness/always/folder.js");
  Reflect.deleteProperty(process.env, WAY_OUT);
  const { runInForeground } = await import("../child/foreground.js");
  const { spawnChild } = await import("../child/spawn.js");
  const { status, wasInterrupted } = await runInForeground(() => spawnChild(again, false));
  process.exitCode = status;
  if (wasInterrupted) process.kill(process.pid, "SIGINT");
}
