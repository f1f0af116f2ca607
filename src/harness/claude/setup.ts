import { join } from "node:path";
import { filesIn, upward } from "../../os/paths.js";
import {
  type HarnessSetup,
  type SetupFiles,
  type SetupTarget,
  START_AT_TOP_NOTE,
} from "../harness-setup.js";
import { hookGroup, OUTPUT_TIMEOUT_SECONDS } from "../hook-entries.js";
import { requiresSession } from "../managed.js";
import { withHooks } from "./hooks.js";
import { readManaged } from "./policy.js";
import { configFolder } from "./settings.js";

const OWN_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

/** Claude Code reads AGENTS.md only while no CLAUDE.md is in the folder or above, so a new one could hide it. */
function projectInstructions(target: SetupTarget): Pick<SetupFiles, "instructions" | "notes"> {
  const { root, home } = target;
  const anyAbove = (...names: string[]): boolean =>
    upward(root)
      .flatMap((folder) => filesIn(folder, ...names))
      .some((file) => file !== join(home, ".claude/CLAUDE.md") && target.text(file) !== undefined);
  const shared = filesIn(root, "AGENTS.md");
  if (anyAbove("AGENTS.md", ".claude/AGENTS.md") && !anyAbove(...OWN_FILES)) {
    const note =
      "it reads AGENTS.md from version 2.1.277; for an older one, write @AGENTS.md in a CLAUDE.md";
    return { instructions: shared, notes: [note] };
  }
  const own = filesIn(root, "CLAUDE.md", ".claude/CLAUDE.md");
  const imported = /^@(\.\/)?AGENTS\.md\s*$/m.test(target.text(join(root, "CLAUDE.md")) ?? "");
  return { instructions: imported ? [...shared, ...own] : own, notes: [] };
}

export const claudeSetup: HarnessSetup = {
  projectFolder: ".claude",
  files(target) {
    const { user, root, env } = target;
    const folder = user ? configFolder(env, root) : join(root, ".claude");
    const settings = join(folder, "settings.json");
    const files = { hookFile: settings, variableFile: settings };
    if (user)
      return { ...files, signs: [folder], instructions: filesIn(folder, "CLAUDE.md"), notes: [] };
    const { instructions, notes } = projectInstructions(target);
    return {
      ...files,
      instructions,
      notes: [...notes, START_AT_TOP_NOTE],
      signs: [folder, ...filesIn(root, ...OWN_FILES)],
      hiddenInstructions: filesIn(root, "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"),
    };
  },
  hook: {
    entries: (command) => ({
      PreToolUse: {
        matcher: "Bash|Monitor|Read|Grep|Edit|MultiEdit|Write|NotebookEdit|mcp__.*",
        ...hookGroup(command),
      },
      UserPromptSubmit: hookGroup(command),
      PostToolUse: hookGroup(command, OUTPUT_TIMEOUT_SECONDS),
      PostToolUseFailure: hookGroup(command),
      SessionStart: hookGroup(command, OUTPUT_TIMEOUT_SECONDS),
    }),
    formerMatchers: [
      "Bash|Monitor|Read|Grep",
      "Bash|Monitor|Read|Grep|Edit|MultiEdit|Write|NotebookEdit",
    ],
  },
  managed: {
    text: (command) => JSON.stringify({ hooks: withHooks({}, command) }, undefined, 2),
    notes: [
      "save it as managed-settings.d/warden.json in /etc/claude-code, or on macOS in /Library/Application Support/ClaudeCode",
      "settings on Anthropic's server replace those files, so if you have any, add it there",
    ],
    foundIn: (env) =>
      readManaged(env).find(({ settings }) => requiresSession(settings.hooks))?.origin,
  },
  offSwitch: { path: ["disableAllHooks"], value: true },
  // Copilot and Cursor run this hook too, from the project's folder and perhaps without the variable.
  inProject: (command) => `cd "\${CLAUDE_PROJECT_DIR:-.}"; ${command}`,
};
