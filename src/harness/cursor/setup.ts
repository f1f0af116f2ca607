import { join } from "node:path";
import { filesIn } from "../../os/paths.js";
import { type Harness, HOOK_TIMEOUT_SECONDS } from "../harness.js";

export const cursor: Harness = {
  name: "cursor",
  title: "Cursor",
  program: "cursor-agent",
  layout: ({ user, root }) => ({
    signs: filesIn(root, ".cursor", ".cursorrules"),
    instructions: user ? [] : filesIn(root, "AGENTS.md", "CLAUDE.md"),
    hookFile: join(root, ".cursor/hooks.json"),
    notes: [
      user
        ? "it has no instruction file for the user: run `warden setup` in each project for the block"
        : "trust this workspace when asked; a project's hooks run only then",
    ],
  }),
  hook(command) {
    const entry = { command, timeout: HOOK_TIMEOUT_SECONDS };
    return {
      beforeShellExecution: entry,
      beforeReadFile: entry,
      preToolUse: { ...entry, matcher: "Grep|Write" },
    };
  },
  searchShowsLines: true,
  header: { version: 1 },
  deny: (reason) => ({ permission: "deny", user_message: reason, agent_message: reason }),
  // It can take silence for invalid JSON, and block the command.
  pass: {},
};
