// No hook can replace the output of a command that fails, or the file that keeps a long one. But Claude Code runs
// the script in CLAUDE_ENV_FILE in each command's shell, after its permission check.
import { writeFileSync } from "node:fs";
import { readIfPresent } from "../../os/files.js";
import type { Env } from "../../os/folders.js";
import { shellWord } from "../../text/text.js";
import { maskedShell } from "../hook/masked-shell.js";
import { GIVE_BACK_VARIABLE } from "./hooks.js";

const OWN_LINE = "# added by warden's hook";

/** Returns false where Claude Code takes no script, or a session's filter does the masking. */
export function maskShells(env: Env, warden: readonly string[], project: string): boolean {
  const file = env.CLAUDE_ENV_FILE;
  if (!file || env[GIVE_BACK_VARIABLE]) return false;
  const lines = readIfPresent(file)?.toString().split("\n") ?? [];
  const others = lines.filter((line) => !line.endsWith(OWN_LINE)).join("\n");
  const script = maskedShell(warden, `CLAUDE_PROJECT_DIR=${shellWord(project)}`);
  // The conversation keeps this file, and may be resumed in a session.
  const own = `if [ -z "\${${GIVE_BACK_VARIABLE}-}" ]; then ${script}; fi ${OWN_LINE}`;
  writeFileSync(file, `${others.trimEnd()}\n${own}\n`.trimStart());
  return true;
}
