import { createHash } from "node:crypto";
import { shellWord } from "../../text/text.js";
import { HOOK_TIMEOUT_SECONDS } from "../hook-entries.js";
import { listAt, merge, type Table } from "../routes/settings.js";

/** As each is spelled in the settings, and in the record of trust. */
const EVENTS = { PreToolUse: "pre_tool_use", UserPromptSubmit: "user_prompt_submit" };

/**
 * Codex skips a hook unless its hash is recorded as trusted. An override can record one, so this hook runs
 * while every other keeps the trust that it had. Codex adds the hooks of its config files itself.
 */
export function pinHook(flags: Table, hook: readonly string[]): Table {
  // Codex hashes JSON with sorted keys, so their order matters here.
  const hooks = [
    {
      async: false,
      command: hook.map(shellWord).join(" "),
      timeout: HOOK_TIMEOUT_SECONDS,
      type: "command",
    },
  ];
  const pins = Object.entries(EVENTS).map(([event, event_name]) => {
    const hash = createHash("sha256").update(JSON.stringify({ event_name, hooks })).digest("hex");
    const earlier = listAt(flags, "hooks", event);
    const key = `/<session-flags>/config.toml:${event_name}:${earlier.length}:0`;
    return {
      [event]: [...earlier, { hooks }],
      state: { [key]: { enabled: true, trusted_hash: `sha256:${hash}` } },
    };
  });
  return { features: { hooks: true }, hooks: merge(...pins) };
}
