import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { WardenError } from "../../model/errors.js";
import { filesIn } from "../../os/paths.js";
import type { HarnessSetup } from "../harness-setup.js";
import { askingHook, PLUGIN_HEADER, PROMPT_HOOK } from "./hook-plugin.js";
import { openCodeFolder } from "./route.js";

const signsInProject = (root: string): string[] =>
  filesIn(root, ".opencode", "opencode.json", "opencode.jsonc");

export const openCodeSetup: HarnessSetup = {
  projectFolder: ".opencode",
  files({ user, root, env }) {
    const folder = user ? openCodeFolder(env, root) : join(root, ".opencode");
    return {
      signs: user ? [folder] : signsInProject(root),
      // It reads only the first that exists.
      instructions: user
        ? [join(folder, "AGENTS.md"), join(root, ".claude/CLAUDE.md")]
        : filesIn(root, "AGENTS.md", "CLAUDE.md"),
      hookFile: join(folder, "plugins/warden.js"),
      notes: [
        "before it first loads a plugin, it installs a library from npm; `--pure` turns the hook off",
      ],
    };
  },
  hook: {
    firstLine: PLUGIN_HEADER,
    isFromEarlierRelease: (text) => !text.includes(PROMPT_HOOK),
    text: (command, { user }) => `${PLUGIN_HEADER}
${askingHook(["/bin/sh", "-c", command], user ? "undefined" : 'new URL("../..", import.meta.url)')}
export const Warden = async (host) => wardenHooks(host);
`,
  },
  // It reads CLAUDE.md only where there is no AGENTS.md.
  checkNewInstructions(file, { user, root }) {
    if (user || basename(file) !== "AGENTS.md") return;
    if (!signsInProject(root).some(existsSync) || !existsSync(join(root, "CLAUDE.md"))) return;
    const hint = "make them one file with `ln -s CLAUDE.md AGENTS.md`, and run this again";
    throw new WardenError("guard", `a new ${file} would hide CLAUDE.md from OpenCode`, hint);
  },
};
