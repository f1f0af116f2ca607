import type { HookProtocol, OutputProtocol } from "../harness.js";

function answerTo(hookEventName: string): OutputProtocol["answer"] {
  return ({ output, note, warning }) => ({
    systemMessage: warning,
    hookSpecificOutput: { hookEventName, updatedToolOutput: output, additionalContext: note },
  });
}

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
  outputs: [
    {
      event: "PostToolUse",
      key: "tool_response",
      canReplace: () => true,
      answer: answerTo("PostToolUse"),
      stop: (stopReason) => ({ continue: false, stopReason }),
    },
    {
      event: "PostToolUseFailure",
      key: "error",
      canReplace: () => false,
      answer: answerTo("PostToolUseFailure"),
    },
  ],
  shell: {
    event: "SessionStart",
    mask: async (...args) => (await import("./env-file.js")).maskShells(...args),
  },
};

/** Claude Code's setting for a gateway that changes requests. It leaves out a hash of the unmasked body. */
export const PROXY_VARIABLES = { CLAUDE_CODE_ATTRIBUTION_HEADER: "0" };
