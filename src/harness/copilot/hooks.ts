import { HOOK_TIMEOUT_SECONDS } from "../hook-entries.js";

/** The hook file of a session, which the session adds itself or an organisation deploys. */
export function sessionHooks(bash: string): string {
  const entry = { type: "command", bash, timeoutSec: HOOK_TIMEOUT_SECONDS };
  const hooks = { preToolUse: [entry], userPromptSubmitted: [entry] };
  return JSON.stringify({ version: 1, hooks }, undefined, 2);
}
