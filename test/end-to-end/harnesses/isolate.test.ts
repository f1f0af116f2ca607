import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { describeIsolated } from "../../session/support.js";
import { madeUp } from "../../support/sandbox.js";
import { onPath } from "../../support/tools.js";
import { anthropic } from "./support/anthropic.js";
import { createProject } from "./support/leaks.js";
import { FINAL_TEXT, scriptedModel } from "./support/model.js";
import { responses } from "./support/responses.js";
import { openTerminal } from "./support/terminal.js";

/** Prints only sizes, which neither the filter nor the hook would hold back. */
const PROBE = `echo "hidden $(cat ~/.vault-token ~/.config/warden/store.key 2>/dev/null | wc -c) bytes"
warden access api --exec -- sh -c 'echo "length \${#API_KEY}"'
warden check
touch ../outside`;

async function setUp(program, protocol, shell) {
  const project = await createProject(program);
  project.write("../home/.vault-token", madeUp());
  project.write("probe.sh", PROBE);
  project.write("app.conf", `key: ${project.stored}\n`);
  const model = await scriptedModel(protocol, [shell("sh probe.sh"), shell("cat app.conf")]);
  const session = ["session", "--isolate", "--", program];
  const expectIsolated = () => {
    for (const text of [
      "hidden 0 bytes",
      `length ${project.stored.length}`,
      "isolation",
      "key: [warden:masked",
    ])
      expect(model.received()).toContain(text);
    expect(model.received().includes(project.stored)).toBe(false);
  };
  const run = async (args, env, hasOwnSandbox) => {
    const { all } = await project.person([...session, ...args], {
      env,
      all: true,
      timeout: 90_000,
    });
    expect(all).toContain(FINAL_TEXT);
    expectIsolated();
    expect(existsSync(project.path("../outside"))).toBe(!hasOwnSandbox);
  };
  return { project, model, session, run, expectIsolated };
}

describeIsolated("Claude Code, isolated", () => {
  const shell = (command) => ({ tool: "Bash", input: { command } });
  const variables = (address) => ({
    ANTHROPIC_BASE_URL: address,
    ANTHROPIC_API_KEY: madeUp(),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  });

  test.each(onPath("socat") ? [false, true] : [false])(
    "with its own sandbox: %s",
    async (enabled) => {
      const { project, model, run } = await setUp("claude", anthropic, shell);
      const sandbox = { enabled, failIfUnavailable: true, allowUnsandboxedCommands: false };
      project.write("../home/.claude/settings.json", JSON.stringify({ sandbox }));
      await run(
        ["-p", "go", "--allowedTools", "Bash", "--permission-mode", "manual"],
        variables(model.address),
        enabled,
      );
    },
  );
});

describeIsolated("Codex, isolated", () => {
  const shell = (cmd) => ({
    tool: "exec",
    input: `text(await tools.exec_command(${JSON.stringify({ cmd, login: false })}))`,
  });
  const config = (project, address) => `openai_base_url = "${address}/v1"
    [analytics]\nenabled = false
    [sandbox_workspace_write]\nexclude_slash_tmp = true
    [projects."${project.project}"]\ntrust_level = "trusted"\n`;

  test.each(["danger-full-access", "workspace-write", "read-only"])(
    "with its sandbox at %s",
    async (mode) => {
      const { project, model, run } = await setUp("codex", responses, shell);
      project.write("../home/.codex/config.toml", config(project, model.address));
      const args = ["exec", "--skip-git-repo-check", "-s", mode, "go"];
      await run(args, { CODEX_API_KEY: madeUp() }, mode !== "danger-full-access");
    },
  );

  test("full-screen", async () => {
    const { project, model, session, expectIsolated } = await setUp("codex", responses, shell);
    project.write("../home/.codex/config.toml", config(project, model.address));
    project.write("../home/.codex/auth.json", JSON.stringify({ OPENAI_API_KEY: madeUp() }));
    const terminal = openTerminal(project, ["warden", ...session, "go"], {});
    await terminal.shows(FINAL_TEXT);
    expectIsolated();
  });
});
