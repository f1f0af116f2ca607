import type { HookProtocol } from "../harness.js";

/** Claude Code's hook protocol, which other harnesses also speak. */
export const CLAUDE_PROTOCOL: HookProtocol = {
  promptEvent: "UserPromptSubmit",
  warn: (additionalContext) => ({
    hookSpecificOutput: { hookEventName: "PreToolUse", additionalContext },
  }),
  deny: (reason) => ({
    hookSpecificOutput: {
      hookEventName: "PreToolUse",
      permissionDecision: "deny",
      permissionDecisionReason: reason,
    },
  }),
};
