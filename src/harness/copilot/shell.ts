// Copilot CLI keeps its models' addresses from its commands itself. It reads BASH_ENV only after `--bash-env`,
// which it saves in the person's settings. So the shims go on its own PATH, and nothing else can be given back.
import { delimiter, join } from "node:path";
import { shellWord } from "../../text/text.js";
import type { Env } from "../../os/folders.js";
import { which } from "../../os/which.js";
import { pathAfter, writeShims } from "../routes/shims.js";
import type { RouteRequest } from "../routes/route.js";

export function shimsForCommands({ env, cwd, folder, shims }: RouteRequest): Env {
  const found = (env.PATH ?? "")
    .split(delimiter)
    .flatMap((PATH) => which("copilot", { PATH }, cwd) ?? []);
  const [, ...later] = new Set(found);
  // Copilot CLI sets COPILOT_CLI for its commands. Without it the caller is a launcher, which wants the next
  // copilot on PATH. The shim would start that launcher again, without end.
  const copilot = `#!/bin/sh
[ -n "$COPILOT_CLI" ] && exec ${shellWord(join(shims, "copilot"))} "$@"
export WARDEN_LAUNCHERS=$((WARDEN_LAUNCHERS + 1))
case $WARDEN_LAUNCHERS in
${later.map((program, at) => `  ${at + 1}) exec ${shellWord(program)} "$@" ;;\n`).join("")}esac
echo "copilot: not found" >&2
exit 127`;
  const guard = writeShims(join(folder, "copilot-shell"), { copilot });
  const PATH = pathAfter(guard, { PATH: pathAfter(shims, env) });
  return { PATH, COPILOT_CLI: undefined, WARDEN_LAUNCHERS: undefined };
}
