// Why a session cannot be isolated, and what to do about it.
import { readFileSync } from "node:fs";
import { WardenError } from "../../model/errors.js";
import { printable } from "../../text/text.js";

export const WITHOUT = "or leave out --isolate";

export function cannotIsolate(cause: string, hint: string): WardenError {
  return new WardenError("guard", `the session cannot be isolated: ${cause}`, hint);
}

/** The system's programs were given only paths, so their words hold no secret. */
export function setupFailure(complaint: string): WardenError {
  const cause = printable(
    complaint.trim().split("\n")[0] || "bwrap ended without setting up a sandbox",
  );
  return cannotIsolate(cause, remedyFor(kernelSetting));
}

function kernelSetting(name: string): string {
  try {
    return readFileSync(`/proc/sys/${name}`, "utf8").trim();
  } catch {
    return "";
  }
}

export function remedyFor(setting: (name: string) => string): string {
  if (setting("kernel/osrelease").includes("Microsoft"))
    return "WSL1 has no user namespaces: use WSL2";
  if (setting("kernel/unprivileged_userns_clone") === "0")
    return "user namespaces are off: have root run `sysctl kernel.unprivileged_userns_clone=1`";
  if (setting("user/max_user_namespaces") === "0")
    return "user namespaces are off: have root run `sysctl user.max_user_namespaces=15000`";
  if (setting("kernel/apparmor_restrict_unprivileged_userns") === "1")
    return "AppArmor restricts user namespaces: have root add the profile for bwrap in warden's docs/isolation.md";
  return "it takes nested user namespaces, coreutils 8.31 and util-linux 2.38. Start a container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`, or run warden outside it";
}
