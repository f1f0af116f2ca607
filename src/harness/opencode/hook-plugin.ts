// What the plugin of `setup` and that of a session share. OpenCode runs no hook commands, so a plugin runs warden's.
import { HOOK_TIMEOUT_SECONDS } from "../hook-entries.js";

/** The first line of the plugin that `setup` writes, by which it knows its own. */
export const PLUGIN_HEADER =
  "// Written by `warden setup`, which replaces or removes the whole file.";

/** OpenCode's event for a prompt. */
export const PROMPT_HOOK = "chat.message";

/** Source that defines `wardenHooks`, which speak Claude Code's protocol. `cwd` is an expression. */
export function askingHook(hook: readonly string[], cwd = "undefined"): string {
  return `import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";

const [PROGRAM, ...ARGS] = ${JSON.stringify(hook)};
const FOLDER = ${cwd};

function ask(event) {
  const options = { cwd: FOLDER && fileURLToPath(FOLDER), timeout: ${HOOK_TIMEOUT_SECONDS * 1000} };
  const answered = new Promise((resolve, reject) => {
    const child = execFile(PROGRAM, ARGS, options, (error, answer, complaint) => {
      if (error) reject(new Error(complaint.trim() || "warden: the hook did not answer"));
      else resolve(answer);
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  });
  return answered.then((answer) => JSON.parse(answer.trim() || "{}"));
}

const askAboutPrompt = ({ directory, client }) => async ({ sessionID }, { parts }) => {
  const { decision, reason, systemMessage } = await ask({
    hook_event_name: "UserPromptSubmit",
    session_id: sessionID,
    cwd: directory,
    prompt: parts.map(({ text }) => text ?? "").join("\\n"),
  });
  const message = reason ?? systemMessage;
  // OpenCode hides a plugin's error. Its full-screen interface runs plugins in a worker.
  if (message && isMainThread) console.error(message);
  else if (message) await client.tui.showToast({ body: { message, variant: "warning", duration: 20000 } });
  if (decision === "block") throw new Error(reason);
};

const warnings = new Map();

const askAboutTool = ({ directory }) => async ({ tool, sessionID, callID }, { args }) => {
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
  const verdict = answer.hookSpecificOutput;
  if (verdict?.permissionDecision === "deny") throw new Error(verdict.permissionDecisionReason);
  if (verdict?.additionalContext) warnings.set(callID, verdict.additionalContext);
};

const addWarning = async ({ callID }, result) => {
  if (warnings.has(callID)) result.output += "\\n" + warnings.get(callID);
  warnings.delete(callID);
};

const wardenHooks = (host) => ({
  "${PROMPT_HOOK}": askAboutPrompt(host),
  "tool.execute.before": askAboutTool(host),
  "tool.execute.after": addWarning,
});
`;
}
