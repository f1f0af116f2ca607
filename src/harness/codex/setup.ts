import { join } from "node:path";
import { filesIn } from "../../os/paths.js";
import { type Harness, hookGroup } from "../harness.js";
import { claude } from "../claude/setup.js";

/** Codex cuts instructions off here, and the block is at their end. */
const MAX_INSTRUCTION_BYTES = 32 * 1024;

export const codex: Harness = {
  name: "codex",
  title: "Codex",
  program: "codex",
  layout(target) {
    const { user, root, home, env } = target;
    const userFolder = env.CODEX_HOME || join(home, ".codex");
    const folder = user ? userFolder : join(root, ".codex");
    const configured = (key: string): unknown =>
      target.setting(join(folder, "config.toml"), key) ??
      target.setting(join(userFolder, "config.toml"), key);
    const fallbacks = user
      ? []
      : [configured("project_doc_fallback_filenames") ?? []].flat().map(String);
    const base = user ? folder : root;
    const own = filesIn(base, "AGENTS.override.md", "AGENTS.md");
    // It reads only the first of these that has text.
    const candidates = [...own, ...filesIn(base, ...fallbacks)];
    const read = candidates.find((file) => target.text(file)?.trim()) ?? join(base, "AGENTS.md");
    const limit = Number(configured("project_doc_max_bytes") ?? MAX_INSTRUCTION_BYTES);
    const notes = [
      `${user ? "" : "trust this project, then "}trust the hook in /hooks; Codex skips it until then`,
    ];
    if (!user && Buffer.from(target.text(read) ?? "").indexOf("warden:end") > limit)
      notes.push(
        `it reads only ${limit} bytes of instructions: move warden's block to the top of the file`,
      );
    return {
      signs: [folder, ...own],
      instructions: [read],
      hiddenInstructions: candidates,
      hookFile: join(folder, "hooks.json"),
      variableFile: join(folder, "config.toml"),
      notes,
    };
  },
  hook: (command) => ({
    PreToolUse: { matcher: "Bash|apply_patch", ...hookGroup(command) },
    UserPromptSubmit: hookGroup(command),
  }),
  formerMatchers: ["Bash"],
  // Hooks start in the session's folder, and in the user's shell, which may be fish.
  inProject: (command) =>
    `sh -c 'until test -f .codex/hooks.json || test "$PWD" = /; do cd .. || exit; done; ${command}'`,
  warn: claude.warn,
  deny: (reason) => claude.deny(reason),
};
