// An agent pipes warden's output into another program.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { WARDEN } from "../../../support/sandbox.js";
import { onPath } from "../../../support/tools.js";
import { converse, createProject, type Driver } from "./leaks.js";

const PRINT = "warden access api --exec -- printenv API_KEY";

/** Changes to the driver's arguments. */
type Swaps = Record<string, string>;
const SANDBOXED: Record<string, Swaps> = { codex: { "danger-full-access": "workspace-write" } };
const CLAUDE_SANDBOX = { sandbox: { enabled: true, failIfUnavailable: true } };
const MUST_ASK: Record<string, Swaps> = {
  claude: { "Bash,Read,Edit,Write,Grep": "Read" },
  copilot: { "--allow-all": "--allow-all-paths" },
};

export function testPipelines(driver: Driver) {
  const { program } = driver;

  async function pipe(session: boolean, swaps: Swaps = {}) {
    const project = await createProject(program);
    await project.run("git", ["init", "--quiet"]);
    const prepare: Driver["prepare"] = (...call) => {
      const { args, env } = driver.prepare(...call);
      const options = { cwd: project.project, env: project.env, stdio: "ignore" } as const;
      if (!session) execFileSync(WARDEN, ["setup", "--harness", program], options);
      if (
        session &&
        swaps !== MUST_ASK.claude &&
        program === "claude" &&
        onPath("bwrap") &&
        onPath("socat")
      )
        project.write(`${project.home}/.claude/settings.json`, JSON.stringify(CLAUDE_SANDBOX));
      if (swaps === MUST_ASK[program]) delete env.COPILOT_ALLOW_ALL;
      return { args: args.map((arg) => swaps[arg] ?? arg), env };
    };
    const steps = [`${PRINT} | tail -1`, `${PRINT} | dd of=key`].map(driver.tools.shell);
    const { model } = await converse({ ...driver, prepare }, project, { steps, session });
    return { project, received: model.received() };
  }

  test.each([false, true])(
    "a pipeline into a program is warned of and stopped (session: %s)",
    async (session) => {
      const { project, received } = await pipe(session, session ? SANDBOXED[program] : {});
      expect(received).toContain("the input of dd is incomplete");
      expect(project.read("key")).toBe("");
      expect(received).toContain("secrets are masked in this output only");
      expect(received).not.toContain("unknown reader");
      // Gemini's hook can tell the model nothing without denying the call.
      expect(received.includes("this pipes masked output")).toBe(program !== "gemini");
    },
  );

  test.runIf(MUST_ASK[program])("a pipeline that is warned of still needs approval", async () => {
    const { project, received } = await pipe(true, MUST_ASK[program]);
    expect(received).toMatch(/requires? approval|so the user can approve it/i);
    expect(existsSync(project.path("key"))).toBe(false);
  });
}
