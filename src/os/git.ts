import { dirname, relative } from "node:path";
import type { Env } from "./folders.js";
import { repositoryOf } from "./paths.js";

/** Without this, a cloned repository's config could name a program for git to run. */
const NO_MONITOR = ["-c", "core.fsmonitor=false"];

/** What git needs to find the user's settings, such as the folders that it trusts and the files that it ignores. */
const GIT_VARIABLE = /^(?:PATH|HOME|XDG_CONFIG_HOME|SUDO_UID|GIT_CONFIG_\w+)$/;

/**
 * Runs `git ARGS -- FILES` in the first file's folder, with none of the caller's secrets in its environment.
 * Undefined outside a repository. A status other than 0 or 1 means that git could not tell.
 */
export async function askGit(
  args: readonly string[],
  files: string | readonly string[],
  env: Env,
): Promise<{ exitCode?: number; stdout: string } | undefined> {
  const paths = [files].flat();
  const cwd = dirname(paths[0] ?? "/");
  if (repositoryOf(cwd) === undefined) return undefined;
  const { startHelper } = await import("./helper-programs.js");
  return startHelper(
    "git",
    [...NO_MONITOR, ...args, "--", ...paths.map((path) => `./${relative(cwd, path)}`)],
    {
      cwd,
      env: Object.fromEntries(Object.entries(env).filter(([name]) => GIT_VARIABLE.test(name))),
      stdin: "ignore",
      stderr: "ignore",
    },
  );
}
