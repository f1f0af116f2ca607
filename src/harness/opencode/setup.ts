import { join } from "node:path";
import { filesIn } from "../../os/paths.js";
import type { Harness } from "../harness.js";
import { askingHook, PLUGIN_HEADER } from "./hook-plugin.js";
import { claude } from "../claude/setup.js";

export const opencode: Harness = {
  name: "opencode",
  title: "OpenCode",
  program: "opencode",
  layout({ user, root, env }) {
    const folder = user
      ? join(env.XDG_CONFIG_HOME || join(root, ".config"), "opencode")
      : join(root, ".opencode");
    return {
      signs: user ? [folder] : [folder, ...filesIn(root, "opencode.json", "opencode.jsonc")],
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
  hook: (command, { user }) => `${PLUGIN_HEADER}
${askingHook(["/bin/sh", "-c", command], user ? "undefined" : 'new URL("../..", import.meta.url)')}
export const Warden = async (host) => wardenHooks(host);
`,
  searchShowsLines: true,
  warn: claude.warn,
  deny: (reason) => claude.deny(reason),
};
