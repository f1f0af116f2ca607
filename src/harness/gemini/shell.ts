// Gemini CLI has no setting for its commands' variables, and may strip BASH_ENV. It finds `bash` on PATH.
import { join } from "node:path";
import { shellWord } from "../../text/text.js";
import type { Env } from "../../os/folders.js";
import { which } from "../../os/which.js";
import { keepOwn, writeGiveBack } from "../routes/give-back.js";
import { pathAfter, writeShims } from "../routes/shims.js";
import type { RouteRequest } from "../routes/route.js";

/** Returns the variables that put a shim before bash on PATH. The shim restores the values in `own`. */
export function giveBackInBash(request: RouteRequest, routed: Env, own: Env): Env {
  const bash = which("bash", request.env, request.cwd);
  if (bash === undefined) return {};
  // With -p only the second bash reads the person's BASH_ENV. Gemini CLI sets GEMINI_CLI for its commands,
  // so a script that starts Gemini CLI itself keeps the route.
  const script = `#!${bash} -p
if [ -n "$GEMINI_CLI" ]; then
  PATH=\${PATH//"\${0%/*}:"/}
  . ${shellWord(writeGiveBack(request, routed))}
fi
exec -a bash ${shellWord(bash)} "$@"`;
  const shim = writeShims(join(request.folder, "gemini-shell"), { bash: script });
  return { ...keepOwn(routed, own), GEMINI_CLI: undefined, PATH: pathAfter(shim, request.env) };
}
