import { chatCompletions } from "../support/chat-completions.js";
import type { Driver } from "../support/leaks.js";

export const MODEL = "gpt-5-mini";

export const driver: Driver = {
  program: "copilot",
  protocol: chatCompletions,
  tools: {
    shell: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),
    read: (path) => ({ tool: "view", input: { path } }),
    edit: (path, old_str, new_str) => ({ tool: "edit", input: { path, old_str, new_str } }),
    // Its `create` does not overwrite.
    write: (path, text) => ({
      tool: "bash",
      input: { command: `printf %s '${text}' > ${path}`, description: "Write" },
    }),
  },
  prepare: (_, address, prompt) => ({
    args: ["--allow-all", "-p", prompt],
    env: {
      COPILOT_PROVIDER_BASE_URL: address,
      COPILOT_MODEL: MODEL,
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_ALLOW_ALL: "true",
    },
  }),
};
