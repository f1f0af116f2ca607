import { join } from "node:path";
import { filesIn } from "../../os/paths.js";
import { type Harness, HOOK_TIMEOUT_SECONDS, hookGroup, START_AT_TOP_NOTE } from "../harness.js";

export const gemini: Harness = {
  name: "gemini",
  title: "Gemini CLI",
  program: "gemini",
  layout(target) {
    const { user, root, home, env } = target;
    const userFolder = join(env.GEMINI_CLI_HOME || home, ".gemini");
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
  hook(command) {
    const group = hookGroup(command, HOOK_TIMEOUT_SECONDS * 1000);
    const matcher =
      "^(run_shell_command|read_file|read_many_files|grep_search|replace|write_file)$";
    return { BeforeTool: { matcher, ...group }, BeforeAgent: group };
  },
  formerMatchers: ["^(run_shell_command|read_file|read_many_files|grep_search)$"],
  offSwitch: [["hooksConfig", "enabled"], false],
  deny: (reason) => ({ decision: "deny", reason }),
};
