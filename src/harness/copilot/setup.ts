import { join, relative } from "node:path";
import { shellWord } from "../../text/text.js";
import { filesIn } from "../../os/paths.js";
import type { HarnessSetup } from "../harness-setup.js";
import { HOOK_TIMEOUT_SECONDS } from "../hook-entries.js";
import { sessionHooks } from "./hooks.js";
import { findSessionPolicy, POLICY_HOOKS } from "./policy.js";
import { copilotHome } from "./providers.js";

export const copilotSetup: HarnessSetup = {
  files({ user, root, repository, env }) {
    if (user) {
      const folder = copilotHome(env, root);
      const instructions = filesIn(folder, "copilot-instructions.md");
      return {
        signs: [folder],
        instructions,
        hookFile: join(folder, "hooks/warden.json"),
        notes: [],
      };
    }
    // It loads hooks only from the top of the repository, so each project below gets a file there.
    const name = join("warden", relative(repository, root)).replaceAll("/", "-");
    const own = ".github/copilot-instructions.md";
    return {
      signs: [
        join(root, own),
        ...filesIn(repository, own, ".github/hooks", ".github/instructions"),
      ],
      instructions: filesIn(root, own, "AGENTS.md", "CLAUDE.md", "GEMINI.md"),
      hookFile: join(repository, `.github/hooks/${name}.json`),
      notes: ["trust this folder when asked; a project's hooks run only then"],
    };
  },
  hook: {
    entries: (bash) => ({
      preToolUse: {
        type: "command",
        matcher: "bash|view|grep|rg|edit|create|apply_patch",
        bash,
        timeoutSec: HOOK_TIMEOUT_SECONDS,
      },
      userPromptSubmitted: { type: "command", bash, timeoutSec: HOOK_TIMEOUT_SECONDS },
    }),
    formerMatchers: ["bash|view|grep|rg"],
    header: { version: 1 },
  },
  managed: {
    text: sessionHooks,
    notes: [
      `save it as ${POLICY_HOOKS}/warden.json; root must own it, and no one else may write to it`,
    ],
    foundIn: findSessionPolicy,
  },
  offSwitch: { path: ["disableAllHooks"], value: true },
  inProject: (command, { root, repository }) =>
    root === repository
      ? command
      : `cd ${shellWord(`./${relative(repository, root)}`)}; ${command}`,
};
