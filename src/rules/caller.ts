import { type Caller, HARNESS_MARKERS } from "../model/caller.js";
import type { Env } from "../os/folders.js";

export function identifyCaller(env: Env, stdinIsTerminal: () => boolean): Caller {
  const marker =
    ["WARDEN_AGENT_ID", ...Object.keys(HARNESS_MARKERS)].find((name) => env[name] !== undefined) ??
    // People's IDE terminals have CLAUDECODE too.
    (env.CLAUDECODE !== undefined && !stdinIsTerminal() ? "CLAUDECODE" : undefined);
  if (marker === undefined) return { kind: "person", id: env.USER || env.LOGNAME || "person" };
  const id = env.WARDEN_AGENT_ID || (marker === "CLAUDECODE" ? "claude" : HARNESS_MARKERS[marker]) || "agent";
  return { kind: "agent", id, marker, agentClass: env.WARDEN_AGENT_CLASS || undefined };
}
