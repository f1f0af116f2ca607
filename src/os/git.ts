import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Env } from "./folders.js";

/** Runs `git ARGS -- FILE`, with none of the caller's secrets in its environment. Undefined outside a repository. */
export async function askGit(
  args: readonly string[],
  file: string,
  env: Env,
): Promise<{ exitCode?: number; stdout: string } | undefined> {
  let folder = dirname(file);
  while (!existsSync(join(folder, ".git"))) {
    if (folder === dirname(folder)) return undefined;
    folder = dirname(folder);
  }
  const { execa } = await import("execa");
  const { PATH, HOME, XDG_CONFIG_HOME } = env;
  return execa("git", ["-c", "core.fsmonitor=false", ...args, "--", `./${basename(file)}`], {
    cwd: dirname(file),
    env: { PATH, HOME, XDG_CONFIG_HOME },
    extendEnv: false,
    stdin: "ignore",
    stderr: "ignore",
    reject: false,
    verbose: "none",
  });
}
