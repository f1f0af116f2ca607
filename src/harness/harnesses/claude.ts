import { join } from "node:path";
import { filesIn, upward } from "../../os/paths.js";
import { type Harness, HOOK_TIMEOUT_SECONDS, type Layout, type Place, START_HERE } from "../harness.js";

const OWN_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

/** Claude Code reads AGENTS.md only while no CLAUDE.md is in the folder or above, so a new one could hide it. */
function projectInstructions(place: Place): Pick<Layout, "instructions" | "notes"> {
  const { root, home } = place;
  const anyAbove = (...names: string[]): boolean =>
    upward(root)
      .flatMap((folder) => filesIn(folder, ...names))
      .some((file) => file !== join(home, ".claude/CLAUDE.md") && place.text(file) !== undefined);
  const shared = filesIn(root, "AGENTS.md");
  if (anyAbove("AGENTS.md", ".claude/AGENTS.md") && !anyAbove(...OWN_FILES)) {
    const note = "it reads AGENTS.md from version 2.1.277; for an older one, write @AGENTS.md in a CLAUDE.md";
    return { instructions: shared, notes: [note] };
  }
  const own = filesIn(root, "CLAUDE.md", ".claude/CLAUDE.md");
  const imported = /^@(\.\/)?AGENTS\.md\s*$/m.test(place.text(join(root, "CLAUDE.md")) ?? "");
  return { instructions: imported ? [...shared, ...own] : own, notes: [] };
}

export const claude: Harness = {
  name: "claude",
  title: "Claude Code",
  program: "claude",
  layout(place) {
    const { user, root, env } = place;
    const folder = (user && env.CLAUDE_CONFIG_DIR) || join(root, ".claude");
    const settings = join(folder, "settings.json");
    const files = { hookFile: settings, variableFile: settings };
    if (user) return { ...files, signs: [folder], instructions: filesIn(folder, "CLAUDE.md"), notes: [] };
    const { instructions, notes } = projectInstructions(place);
    return {
      ...files,
      instructions,
      notes: [...notes, START_HERE],
      signs: [folder, ...filesIn(root, ...OWN_FILES)],
      hiddenInstructions: filesIn(root, "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"),
    };
  },
  events: ["PreToolUse"],
  hookEntry: (command) => ({
    matcher: "Bash|Monitor|Read|Grep",
    hooks: [{ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS }],
  }),
  offSwitch: [["disableAllHooks"], true],
  // Copilot and Cursor run this hook too, from the project's folder and perhaps without the variable.
  inProject: (command) => `cd "\${CLAUDE_PROJECT_DIR:-.}"; ${command}`,
  deny: (reason) => ({
    hookSpecificOutput: {
      hookEventName: "PreToolUse",
      permissionDecision: "deny",
      permissionDecisionReason: reason,
    },
  }),
};
