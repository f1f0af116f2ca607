// The plugin that runs inside OpenCode. A `baseURL` for each provider would not hold: an organisation's settings
// override it, a ChatGPT login ignores it, and providers can be added in mid-session. So the plugin marks each
// model request, and turns it to the filter in `fetch`, where its address is final.
import { HOOK_TIMEOUT_SECONDS } from "../../harness.js";

/** The libraries that are known to send plain JSON through `fetch`. Bedrock's signs a hash of the body. */
const FILTERABLE = /^(@ai-sdk\/(?!amazon-bedrock)|@openrouter\/ai-sdk-provider$|venice-ai-sdk-provider$)/;

/** A permission that denies every tool until the plugin takes it away. OpenCode runs on if a plugin fails to load. */
export const EVERY_TOOL = "**";

export function pluginSource(relay: string, hook: readonly string[]): string {
  return `import { execFile } from "node:child_process";

const RELAY = ${JSON.stringify(relay)};
const [PROGRAM, ...ARGS] = ${JSON.stringify(hook)};
const MARK = "x-warden-model-request";

const send = globalThis.fetch;
globalThis.fetch = Object.assign((target, options) => {
  const isRequest = target instanceof Request;
  const headers = new Headers(options?.headers ?? (isRequest ? target.headers : undefined));
  if (!headers.has(MARK)) return send(target, options);
  headers.delete(MARK);
  const url = RELAY + "/" + (isRequest ? target.url : String(target)).replace("://", "/");
  return send(isRequest ? new Request(url, target) : url, { ...options, headers });
}, send);

function ask(event) {
  return new Promise((resolve, reject) => {
    const child = execFile(PROGRAM, ARGS, { timeout: ${HOOK_TIMEOUT_SECONDS * 1000} }, (error, answer, complaint) => {
      if (error) reject(new Error(complaint.trim() || "warden: the session's hook did not answer"));
      else resolve(answer);
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  });
}

export const WardenSession = async ({ directory }) => ({
  // Managed settings override the session's own.
  config: async (config) => {
    config.share = "disabled";
    delete config.permission?.["${EVERY_TOOL}"];
  },
  "chat.headers": async ({ model }, { headers }) => {
    if (!${String(FILTERABLE)}.test(model.api.npm))
      throw new Error("warden: requests to " + model.providerID + " cannot be filtered; choose another provider's model");
    headers[MARK] = "1";
  },
  "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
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
  },
});
`;
}
