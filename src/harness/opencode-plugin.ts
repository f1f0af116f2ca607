// What the plugin of `setup` and that of a session share. OpenCode runs no hook commands, so a plugin runs warden's.
import { HOOK_TIMEOUT_SECONDS } from "./harness.js";

/** The first line of the plugin that `setup` writes, by which it knows its own. */
export const PLUGIN_HEADER = "// Written by `warden setup`, which replaces or removes the whole file.";

/** Source that defines `askHook`, which speaks Claude Code's protocol. `cwd` is an expression. */
export function askingHook(hook: readonly string[], cwd = "undefined"): string {
  return `import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

const [PROGRAM, ...ARGS] = ${JSON.stringify(hook)};
const FOLDER = ${cwd};

function ask(event) {
  const options = { cwd: FOLDER && fileURLToPath(FOLDER), timeout: ${HOOK_TIMEOUT_SECONDS * 1000} };
  return new Promise((resolve, reject) => {
    const child = execFile(PROGRAM, ARGS, options, (error, answer, complaint) => {
      if (error) reject(new Error(complaint.trim() || "warden: the hook did not answer"));
      else resolve(answer);
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  });
}

const askHook = (directory) => async ({ tool, sessionID, callID }, { args }) => {
  // A slash command starts its subagent with a call that no model made.
  if (tool === "task" && callID.startsWith("prt_")) return;
  const answer = await ask({
    hook_event_name: "PreToolUse",
    session_id: sessionID,
    cwd: directory,
    tool_name: tool,
    tool_input: args,
    // In code mode, the calls that a script makes are numbered after the model's.
    tool_use_id: callID.replace(/\\/\\d+$/, ""),
  });
  const verdict = JSON.parse(answer.trim() || "{}").hookSpecificOutput;
  if (verdict?.permissionDecision === "deny") throw new Error(verdict.permissionDecisionReason);
};
`;
}
