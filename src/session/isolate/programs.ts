// The system's programs that build the sandbox.
import type { Env } from "../../os/folders.js";
import { SYSTEM_PATH } from "../../os/named-pipes.js";
import { which } from "../../os/which.js";
import { cannotIsolate, WITHOUT } from "./refusals.js";

const PACKAGES = {
  bwrap: "bubblewrap",
  sh: "dash",
  env: "coreutils",
  unshare: "util-linux",
  nsenter: "util-linux",
  prlimit: "util-linux",
  mount: "mount",
};

export type Programs = Record<keyof typeof PACKAGES, string>;

export function findPrograms(env: Env, cwd: string, platform = process.platform): Programs {
  if (platform !== "linux")
    throw cannotIsolate(
      "that works only on Linux",
      `run it in a Linux virtual machine, ${WITHOUT}`,
    );
  const find = ([name, from]: [string, string]): [string, string] => {
    const file = which(name, name === "bwrap" ? env : { PATH: SYSTEM_PATH }, cwd);
    if (file) return [name, file];
    throw cannotIsolate(
      `${name} was not found`,
      `install it, as with \`apt install ${from}\`, ${WITHOUT}`,
    );
  };
  return Object.fromEntries(Object.entries(PACKAGES).map(find)) as Programs;
}
