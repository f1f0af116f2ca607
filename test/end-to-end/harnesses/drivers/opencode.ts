import { join } from "node:path";
import { madeUp } from "../../../support/sandbox.js";
import { chatCompletions } from "../support/chat-completions.js";
import type { Driver, Sandbox } from "../support/leaks.js";

export const provider = (baseURL: string, npm = "@ai-sdk/openai-compatible") => ({
  model: "own/m",
  provider: {
    own: { npm, options: { baseURL, apiKey: madeUp(), region: "us-east-1" }, models: { m: {} } },
  },
});

/** OpenCode would otherwise wait for npm, which is out of reach, before it loads any plugin. */
export function skipInstall({ write }: Sandbox, folder: string) {
  const dependencies = { "@opencode-ai/plugin": "*" };
  write(join(folder, "node_modules/.keep"), "");
  write(join(folder, "package.json"), JSON.stringify({ dependencies }));
  write(join(folder, "package-lock.json"), JSON.stringify({ packages: { "": { dependencies } } }));
}

export const driver: Driver = {
  program: "opencode",
  protocol: chatCompletions,
  tools: {
    shell: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),
    read: (filePath) => ({ tool: "read", input: { filePath } }),
    edit: (filePath, oldString, newString) => ({
      tool: "edit",
      input: { filePath, oldString, newString },
    }),
    write: (filePath, content) => ({ tool: "write", input: { filePath, content } }),
  },
  prepare(sandbox, address, prompt) {
    const folder = join(sandbox.home, ".config/opencode");
    sandbox.write(join(folder, "opencode.json"), JSON.stringify(provider(address)));
    skipInstall(sandbox, folder);
    return {
      args: ["run", prompt, "--auto", "--model", "own/m"],
      env: { OPENCODE_DISABLE_MODELS_FETCH: "true", OPENCODE_DISABLE_AUTOUPDATE: "true" },
    };
  },
};
