import { madeUp } from "../../../support/sandbox.js";
import type { Driver } from "../support/leaks.js";
import { responses } from "../support/responses.js";

/** With no network, sending analytics delays each exit by 5 seconds. */
const QUIET = ["-c", "analytics.enabled=false"];
export const EXEC = ["exec", "--skip-git-repo-check", ...QUIET];

/** The default model calls every tool from a script. */
const script = (tool: string, input: unknown) => ({
  tool: "exec",
  input: `text(await tools.${tool}(${JSON.stringify(input)}))`,
});
// A login shell may reset PATH.
export const shell = (cmd: string) => script("exec_command", { cmd, login: false });
const patch = (...lines: string[]) =>
  script("apply_patch", ["*** Begin Patch", ...lines, "*** End Patch"].join("\n"));

export const driver: Driver = {
  program: "codex",
  protocol: responses,
  tools: {
    shell,
    read: (file) => shell(`cat ${file}`),
    edit: (file, oldLine, newLine) =>
      patch(`*** Update File: ${file}`, "@@", `-${oldLine}`, `+${newLine}`),
    write: (file, content) =>
      patch(
        `*** Add File: ${file}`,
        ...content
          .trimEnd()
          .split("\n")
          .map((line) => `+${line}`),
      ),
  },
  prepare: (_sandbox, address, prompt) => ({
    args: [...EXEC, "-s", "danger-full-access", "-c", `openai_base_url=${address}/v1`, prompt],
    env: { CODEX_API_KEY: madeUp() },
  }),
};
