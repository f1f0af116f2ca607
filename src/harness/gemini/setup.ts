import { join } from "node:path";
import { filesIn } from "../../os/paths.js";
import {
  ADDED_MARK,
  AGENT_ID,
  type HarnessSetup,
  START_AT_TOP_NOTE,
  type VariableFormat,
} from "../harness-setup.js";
import { HOOK_TIMEOUT_SECONDS, hookGroup } from "../hook-entries.js";
import { insertLine, removeLine } from "../lines.js";
import { requiresSession } from "../managed.js";
import { readJsonc } from "../routes/jsonc.js";
import { geminiHome, systemSettingsFile } from "./settings.js";

const AGENT_ID_IN_DOTENV: VariableFormat = {
  add(text, id) {
    const isSet = new RegExp(`^\\s*(export\\s+)?${AGENT_ID}\\s*=`, "m").test(text);
    return isSet ? text : insertLine(text, `${AGENT_ID}=${id} ${ADDED_MARK}`);
  },
  remove: (text, id) => removeLine(text, `${AGENT_ID}=${id} ${ADDED_MARK}`),
};

export const geminiSetup: HarnessSetup = {
  projectFolder: ".gemini",
  files(target) {
    const { user, root, home, env } = target;
    const userFolder = join(geminiHome(env, home), ".gemini");
    const folder = user ? userFolder : join(root, ".gemini");
    const base = user ? folder : root;
    const names = [folder, userFolder]
      .map((from) => target.setting(join(from, "settings.json"), "context", "fileName"))
      .map((setting) => [setting ?? []].flat().map(String))
      .find((list) => list.length > 0);
    // Only the first env file found is loaded, so a new one would hide the project's .env or the user's.
    const envFile = join(folder, ".env");
    return {
      signs: [folder, join(base, "GEMINI.md")],
      instructions: filesIn(base, ...(names ?? ["GEMINI.md"])),
      hiddenInstructions: filesIn(base, "GEMINI.md"),
      hookFile: join(folder, "settings.json"),
      variableFile: target.text(envFile) === undefined ? undefined : envFile,
      notes: user
        ? []
        : ["trust this folder when asked; a project's hooks run only then", START_AT_TOP_NOTE],
    };
  },
  hook: {
    entries(command) {
      const group = hookGroup(command, HOOK_TIMEOUT_SECONDS * 1000);
      const matcher =
        "^(run_shell_command|read_file|read_many_files|grep_search|replace|write_file)$";
      return { BeforeTool: { matcher, ...group }, BeforeAgent: group };
    },
    formerMatchers: ["^(run_shell_command|read_file|read_many_files|grep_search)$"],
  },
  managed: {
    text(command) {
      const groups = [hookGroup(command, HOOK_TIMEOUT_SECONDS * 1000)];
      const hooks = { BeforeTool: groups, BeforeAgent: groups };
      return JSON.stringify({ hooksConfig: { enabled: true }, hooks }, undefined, 2);
    },
    notes: [
      "add it to settings.json in /etc/gemini-cli, or on macOS in /Library/Application Support/GeminiCli; root must own that file",
      "it stops accidents only: a person can list the hook in `hooksConfig.disabled`",
    ],
    foundIn(env) {
      const file = systemSettingsFile(env);
      return file && requiresSession(readJsonc(file).hooks) ? file : undefined;
    },
  },
  variableFormat: AGENT_ID_IN_DOTENV,
  offSwitch: { path: ["hooksConfig", "enabled"], value: false },
};
