import { join } from "node:path";
import { madeUp } from "../../../support/sandbox.js";
import { generateContent } from "../support/generate-content.js";
import type { Driver } from "../support/leaks.js";

const QUIET = { privacy: { usageStatisticsEnabled: false }, general: { enableAutoUpdate: false } };
export const userSettings = (selectedType?: string, more = {}) =>
  JSON.stringify({ ...QUIET, security: { auth: { selectedType } }, ...more });

export const driver: Driver = {
  program: "gemini",
  protocol: generateContent,
  tools: {
    shell: (command) => ({ tool: "run_shell_command", input: { command } }),
    // Its own tool refuses dotenv files.
    read: (file_path) =>
      file_path.includes(".env")
        ? driver.tools.shell(`cat ${file_path}`)
        : { tool: "read_file", input: { file_path } },
    edit: (file_path, old_string, new_string) => ({
      tool: "replace",
      input: { file_path, old_string, new_string, instruction: "Change it" },
    }),
    write: (file_path, content) => ({ tool: "write_file", input: { file_path, content } }),
  },
  prepare(sandbox, address, prompt) {
    sandbox.write(join(sandbox.home, ".gemini/settings.json"), userSettings("gemini-api-key"));
    return {
      args: ["--yolo", "--model", "gemini-2.5-flash", "-p", prompt],
      env: {
        GEMINI_API_KEY: madeUp(),
        GOOGLE_GEMINI_BASE_URL: address,
        GEMINI_CLI_TRUST_WORKSPACE: "true",
      },
    };
  },
};
