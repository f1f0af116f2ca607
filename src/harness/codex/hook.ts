import { createHash } from "node:crypto";
import { HOOK_TIMEOUT_SECONDS } from "../hook-entries.js";
import { listAt, merge, type Table } from "../routes/settings.js";

/** The events that warden's hook answers. */
export const HOOK_EVENTS = ["PreToolUse", "UserPromptSubmit"];

/**
 * Codex skips a hook unless its hash is recorded as trusted. An override can record one, so this hook runs
 * while every other keeps the trust that it had. Codex adds the hooks of its config files itself.
 */
export function pinHook(flags: Table, events: readonly string[], command: string): Table {
  // Codex hashes JSON with sorted keys, so their order matters here.
  const hooks = [{ async: false, command, timeout: HOOK_TIMEOUT_SECONDS, type: "command" }];
  const pins = events.map((event) => {
    const event_name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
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
