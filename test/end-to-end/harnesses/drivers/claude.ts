import { madeUp } from "../../../support/sandbox.js";
import { anthropic } from "../support/anthropic.js";
import type { Driver } from "../support/leaks.js";

const ONE_PROMPT = ["-p", "go", "--allowedTools", "Bash,Read,Edit,Write,Grep"];

export const driver: Driver = {
  program: "claude",
  protocol: anthropic,
  tools: {
    shell: (command) => ({ tool: "Bash", input: { command } }),
    read: (file_path) => ({ tool: "Read", input: { file_path } }),
    edit: (file_path, old_string, new_string) => ({
      tool: "Edit",
      input: { file_path, old_string, new_string },
    }),
    write: (file_path, content) => ({ tool: "Write", input: { file_path, content } }),
  },
  prepare: (_sandbox, address, prompt) => ({
    args: [...ONE_PROMPT.with(1, prompt), "--permission-mode", "manual"],
    env: {
      ANTHROPIC_BASE_URL: address,
      ANTHROPIC_API_KEY: madeUp(),
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
  }),
};
