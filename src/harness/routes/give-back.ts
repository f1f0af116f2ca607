// The variables of the agent's commands. They get back those that a route changed for the harness.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../../text/text.js";
import type { Env } from "../../os/folders.js";
import type { RouteRequest } from "./route.js";

/** The original value waits in a variable with this prefix. It may hold a key, so no file or argument gets it. */
export const KEPT_PREFIX = "WARDEN_KEPT_";

/** For the harness's environment. `own` is what its commands would get without the variables in `routed`. */
export function keepOwn(routed: Env, own: Env): Env {
  return Object.fromEntries(Object.keys(routed).map((name) => [KEPT_PREFIX + name, own[name]]));
}

/** Returns a script for a shell to source. It undoes `routed` by what `keepOwn` kept, and puts the shims first. */
export function writeGiveBack({ folder, shims }: RouteRequest, routed: Env): string {
  const steps = Object.entries(routed).map(([name, value]) => {
    const kept = KEPT_PREFIX + name;
    // A value that a sandbox or the person's own script has set since then stays.
    return `if [ "\${${name}+set:$${name}}" = ${shellWord(value === undefined ? "" : `set:${value}`)} ]; then
  if [ -n "\${${kept}+set}" ]; then export ${name}="$${kept}"; else unset ${name}; fi
fi
unset ${kept}
`;
  });
  const script = join(folder, "give-back.sh");
  const first = shellWord(`${shims}:`);
  // A second run finds nothing kept, and must change nothing.
  const once = `case $PATH in ${first}*) return ;; esac\n`;
  writeFileSync(script, `${once}${steps.join("")}export PATH=${first}"$PATH"\n`, { mode: 0o600 });
  return script;
}

/** By these warden finds its session, and `bao` and `vault` leave the token file alone. None is a secret. */
export function sessionVariables(env: Env): Env {
  const names = ["WARDEN_SESSION", "WARDEN_SESSION_FOLDER", "BAO_CONFIG_PATH", "VAULT_CONFIG_PATH"];
  return Object.fromEntries(
    names.filter((name) => env[name] !== undefined).map((name) => [name, env[name]]),
  );
}
