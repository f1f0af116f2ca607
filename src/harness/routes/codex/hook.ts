import { createHash } from "node:crypto";
import { shellWord } from "../../../model/text.js";
import { HOOK_TIMEOUT_SECONDS } from "../../harness.js";
import { listAt, type Table } from "../common/settings.js";

/**
 * Codex skips a hook unless its hash is recorded as trusted. An override can record one, so this hook runs
 * while every other keeps the trust that it had. Codex adds the hooks of its config files itself.
 */
export function pinHook(flags: Table, hook: readonly string[]): Table {
  // Codex hashes JSON with sorted keys, so their order matters here.
  const hooks = [
    { async: false, command: hook.map(shellWord).join(" "), timeout: HOOK_TIMEOUT_SECONDS, type: "command" },
  ];
  const hash = createHash("sha256")
    .update(JSON.stringify({ event_name: "pre_tool_use", hooks }))
    .digest("hex");
  const earlier = listAt(flags, "hooks", "PreToolUse");
  const key = `/<session-flags>/config.toml:pre_tool_use:${earlier.length}:0`;
  return {
    features: { hooks: true },
    hooks: {
      PreToolUse: [...earlier, { hooks }],
      state: { [key]: { enabled: true, trusted_hash: `sha256:${hash}` } },
    },
  };
}
