import type { Env } from "./folders.js";

const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
const TIMEOUT_MS = 2000;
/** Without these, a repository's own settings could make git run a program, reach the network or write. */
const INERT = [
  "core.fsmonitor=false",
  "log.showSignature=false",
  "protocol.allow=never",
  "diff.autoRefreshIndex=false",
];

/** What `git ARGS` prints within the limits, for the hook and the masker, which cannot wait for a promise. */
export function readGit(
  args: readonly string[],
  cwd: string,
  { PATH, HOME, XDG_CONFIG_HOME }: Env,
  input = "",
): string {
  if (cwd.includes("\0")) return "";
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const run = (words: readonly string[], more?: Env): string => {
    const { stdout } = spawnSync("git", words, {
      cwd,
      env: { PATH, HOME, XDG_CONFIG_HOME, ...more },
      input,
      stdio: ["pipe", "pipe", "ignore"],
      timeout: TIMEOUT_MS,
      maxBuffer: MAX_OUTPUT_BYTES,
    });
    return (stdout as Buffer | null)?.toString() ?? "";
  };
  if (args[0] === "config") return run(args);
  // A diff would run the repository's filter programs, so each of them is set to nothing.
  const filters =
    args[0] === "diff" ? run(["config", "--name-only", "--get-regexp", "^filter\\."]) : "";
  const off = (filters.match(/.+/g) ?? []).map((key) => `--config-env=${key}=EMPTY`);
  return run([...INERT.flatMap((setting) => ["-c", setting]), ...off, ...args], { EMPTY: "" });
}
