import { join } from "node:path";
import { filesIn } from "../../os/paths.js";
import type { HarnessSetup, SetupTarget } from "../harness-setup.js";
import { HOOK_TIMEOUT_SECONDS, hookGroup } from "../hook-entries.js";
import { AGENT_ID_IN_TOML } from "./agent-id.js";
import { codexHome } from "./config.js";
import { HOOK_EVENTS } from "./hook.js";
import { managedHookIn, readPolicy } from "./policy.js";
import { inlineToml, parseToml } from "./toml.js";

/** Codex cuts instructions off here, and the block is at their end. */
const MAX_INSTRUCTION_BYTES = 32 * 1024;

function settingIn(target: SetupTarget, folder: string, key: string): unknown {
  const file = join(folder, "config.toml");
  try {
    return parseToml(target.text(file) ?? "", file)[key];
  } catch {
    // A broken file is reported when set-up comes to change it.
    return undefined;
  }
}

/** It also holds hooks on, since a person could otherwise turn them all off. */
function requirements(command: string): string {
  const hooks = HOOK_EVENTS.map(
    (event) => `[[hooks.${event}]]
[[hooks.${event}.hooks]]
type = "command"
command = ${inlineToml(command)}
timeout = ${HOOK_TIMEOUT_SECONDS}`,
  );
  return ["[features]\nhooks = true", ...hooks].join("\n\n");
}

export const codexSetup: HarnessSetup = {
  projectFolder: ".codex",
  files(target) {
    const { user, root, home, env } = target;
    const userFolder = codexHome(env, home);
    const folder = user ? userFolder : join(root, ".codex");
    const configured = (key: string): unknown =>
      settingIn(target, folder, key) ?? settingIn(target, userFolder, key);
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
  hook: {
    entries: (command) => ({
      PreToolUse: { matcher: "Bash|apply_patch", ...hookGroup(command) },
      UserPromptSubmit: hookGroup(command),
    }),
    formerMatchers: ["Bash"],
  },
  managed: {
    text: requirements,
    notes: [
      "add it to /etc/codex/requirements.toml, or to the requirements of your ChatGPT workspace",
    ],
    foundIn: (env) => managedHookIn(readPolicy(codexHome(env)).enforced)?.origin,
  },
  variableFormat: AGENT_ID_IN_TOML,
  // Hooks start in the session's folder, and in the user's shell, which may be fish.
  inProject: (command) =>
    `sh -c 'until test -f .codex/hooks.json || test "$PWD" = /; do cd .. || exit; done; ${command}'`,
};
