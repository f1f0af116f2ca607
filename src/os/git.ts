import { basename, dirname } from "node:path";
import type { Env } from "./folders.js";
import { repositoryOf } from "./paths.js";

/** Without this, a cloned repository's config could name a program for git to run. */
const NO_MONITOR = ["-c", "core.fsmonitor=false"];

/** Runs `git ARGS -- FILE`, with none of the caller's secrets in its environment. Undefined outside a repository. */
export async function askGit(
  args: readonly string[],
  file: string,
  { PATH, HOME, XDG_CONFIG_HOME }: Env,
): Promise<{ exitCode?: number; stdout: string } | undefined> {
  if (repositoryOf(dirname(file)) === undefined) return undefined;
  const { startHelper } = await import("./helper-programs.js");
  return startHelper("git", [...NO_MONITOR, ...args, "--", `./${basename(file)}`], {
    cwd: dirname(file),
    env: { PATH, HOME, XDG_CONFIG_HOME },
    stdin: "ignore",
    stderr: "ignore",
  });
}
