import type { HookProtocol } from "../harness.js";

/** Claude Code's hook protocol, which other harnesses also speak. */
export const CLAUDE_PROTOCOL: HookProtocol = {
  promptEvent: "UserPromptSubmit",
  projectVariable: "CLAUDE_PROJECT_DIR",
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
  output: {
    event: "PostToolUse",
    key: "tool_response",
    canReplace: () => true,
    answer: ({ output, note, warning }) => ({
      systemMessage: warning,
      hookSpecificOutput: {
        hookEventName: "PostToolUse",
        updatedToolOutput: output,
        additionalContext: note,
      },
    }),
    stop: (stopReason) => ({ continue: false, stopReason }),
  },
  shell: {
    event: "SessionStart",
    mask: async (...args) => (await import("./env-file.js")).maskShells(...args),
  },
};
