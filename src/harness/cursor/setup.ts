import { join } from "node:path";
import { filesIn } from "../../os/paths.js";
import type { HarnessSetup } from "../harness-setup.js";
import { HOOK_TIMEOUT_SECONDS, OUTPUT_TIMEOUT_SECONDS } from "../hook-entries.js";

export const cursorSetup: HarnessSetup = {
  projectFolder: ".cursor",
  files: ({ user, root }) => ({
    signs: filesIn(root, ".cursor", ".cursorrules"),
    instructions: user ? [] : filesIn(root, "AGENTS.md", "CLAUDE.md"),
    hookFile: join(root, ".cursor/hooks.json"),
    notes: [
      user
        ? "it has no instruction file for the user: run `warden setup` in each project for the block"
        : "trust this workspace when asked; a project's hooks run only then",
    ],
  }),
  hook: {
    entries(command) {
      const entry = { command, timeout: HOOK_TIMEOUT_SECONDS };
      return {
        beforeShellExecution: entry,
        beforeReadFile: entry,
        preToolUse: { ...entry, matcher: "Grep|Write|MCP:.*" },
        postToolUse: { command, timeout: OUTPUT_TIMEOUT_SECONDS },
        beforeSubmitPrompt: entry,
      };
    },
    formerMatchers: ["Grep|Write"],
    header: { version: 1 },
  },
};
