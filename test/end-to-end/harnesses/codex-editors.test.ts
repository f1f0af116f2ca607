// Codex as editors start it: `codex app-server`, directly or behind the ACP adapter.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { MARKER_NOTE } from "../../../src/harness/routes/marker-note.js";
import { madeUp } from "../../support/sandbox.js";
import { install } from "../../support/tools.js";
import { shell } from "./drivers/codex.js";
import { startEditor } from "./support/acp.js";
import { behindProxy, loginWith, tokenFor } from "./support/chatgpt.js";
import { programPath } from "./support/install.js";
import type { Project } from "./support/leaks.js";
import { FINAL_TEXT } from "./support/model.js";

const WRITE_MARKER = shell("echo '[warden:masked KEY]' > written");
const KEY_LOGIN = JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: madeUp() });

/** Speaks the server's JSON-RPC, as VS Code's extension does. A line that is no JSON fails the test. */
async function startServer(project: Project, env: object) {
  // Codex takes overrides on both sides of the subcommand.
  const args = ["-c", "model_verbosity=low", "app-server", "--analytics-default-enabled"];
  const child = project.start([...args, "-c", "analytics.enabled=false"], { env, stdin: "pipe" });
  const close = () => (child.stdin.end(), child);
  onTestFinished(async () => void (await close()));
  const messages = [];
  createInterface(child.stdout).on("line", (line) => messages.push(JSON.parse(line)));
  const waitFor = async (isWanted) => {
    await expect.poll(() => messages.some(isWanted), { timeout: 40_000 }).toBe(true);
    return messages.find(isWanted);
  };
  const send = (message: object) => child.stdin.write(`${JSON.stringify(message)}\n`);
  const request = (method: string, params: object) => {
    const id = crypto.randomUUID();
    send({ id, method, params });
    return waitFor((message) => message.id === id);
  };
  await request("initialize", { clientInfo: { name: "test-editor", version: "1" } });
  send({ method: "initialized" });
  /** Runs one turn in a new thread, and returns all that the editor has been told. */
  const converse = async (more = {}) => {
    const terms = { cwd: project.project, approvalPolicy: "never", sandbox: "workspace-write" };
    const { result, error } = await request("thread/start", { ...terms, ...more });
    expect(error).toBeUndefined();
    const threadId = result.thread.id;
    await request("turn/start", { threadId, input: [{ type: "text", text: "go" }] });
    await waitFor(
      ({ method, params }) => method === "turn/completed" && params.threadId === threadId,
    );
    return JSON.stringify(messages);
  };
  return { request, converse, close };
}

test.each([
  ["an API key", KEY_LOGIN, "api.openai.com"],
  ["a workspace", loginWith(tokenFor("enterprise")), "us.chatgpt.com"],
])("app-server is masked and has the hook, with %s", async (_, login, host) => {
  const { project, env, own, expectMaskedAt } = await behindProxy({ steps: [WRITE_MARKER] });
  own("auth.json", login);
  const server = await startServer(project, env);
  expect(await server.converse()).toContain(FINAL_TEXT);
  expectMaskedAt(host);
  expect(existsSync(project.path("written"))).toBe(false);
  expect(await server.close()).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("warden: masked in"),
  });
});

test("app-server is masked after a login in the editor, and uploads no feedback", async () => {
  const { project, env, expectMaskedAt } = await behindProxy();
  const server = await startServer(project, env);
  await server.request("account/login/start", { type: "apiKey", apiKey: madeUp() });
  await server.converse();
  expectMaskedAt("api.openai.com");
  const feedback = { classification: "bug", includeLogs: true };
  expect((await server.request("feedback/upload", feedback)).error.message).toContain("disabled");
});

test("app-server's calls are stopped in a thread that the editor sends to an unknown host", async () => {
  const { project, model, env, own } = await behindProxy();
  own("auth.json", KEY_LOGIN);
  const server = await startServer(project, env);
  await server.converse({ config: { openai_base_url: "https://gateway.example.com/v1" } });
  expect(model.received()).toContain("did not come through warden's filter");
  expect(model.received().includes(project.stored)).toBe(false);
});

test.each([false, true])(
  "codex-acp is masked and has the hook only if CODEX_PATH starts a session (session: %s)",
  async (session) => {
    const { project, model, env, own, expectMaskedAt } = await behindProxy({
      steps: [WRITE_MARKER],
    });
    own("auth.json", loginWith(tokenFor("business")));
    project.write("wrapper", `#!/bin/sh\nexec ${project.command([], session).join(" ")} "$@"\n`);
    await project.run("chmod", ["+x", "wrapper"]);
    // The adapter needs Node 22.
    const editor = await startEditor(
      project,
      [install("node", "nodejs=22"), programPath("codex-acp")],
      {
        env: { ...env, CODEX_PATH: project.path("wrapper") },
      },
    );
    const prompt = await editor.open();
    await prompt();
    expect(model.received().includes(project.stored)).toBe(!session);
    expect(existsSync(project.path("written"))).toBe(!session);
    if (session) expectMaskedAt("us.chatgpt.com");
    expect((await editor.close()).stray).toEqual([]);
  },
);

test("app-server keeps each project's own settings, and the editor's instructions", async () => {
  const { project, model, env, own } = await behindProxy({ steps: [shell("env > variables")] });
  const other = join(project.root, "other");
  const trusted = [project.project, other].map(
    (each) => `projects."${each}".trust_level = "trusted"`,
  );
  own("auth.json", KEY_LOGIN);
  own("config.toml", `${trusted.join("\n")}\nmcp_servers.removed.command = "true"\n`);
  project.write(".codex/config.toml", 'mcp_servers.first.command = "true"');
  project.write(join(other, ".codex/config.toml"), 'shell_environment_policy.exclude = ["HIDDEN"]');
  const server = await startServer(project, { ...env, HIDDEN: "1", SHOWN: "1" });
  own("config.toml", trusted.join("\n"));
  await server.converse({ cwd: other, developerInstructions: "Be brief." });
  expect(
    project
      .read(join(other, "variables"))
      .match(/^(HIDDEN|SHOWN|HTTPS_PROXY)=.*/gm)
      .sort(),
  ).toEqual([`HTTPS_PROXY=${env.HTTPS_PROXY}`, "SHOWN=1"]);
  expect(model.received()).toContain("Be brief.");
  expect(model.received()).toContain(MARKER_NOTE);
});

test.each(["", "me:made-up@"])(
  "app-server's commands get the person's own proxy and roots (its login: %j)",
  async (login) => {
    const show = 'echo "$HTTPS_PROXY $https_proxy $NO_PROXY $CODEX_CA_CERTIFICATE" >> variables';
    const steps = [shell(show), { tool: "exec_command", input: { cmd: show } }];
    const { project, env, own } = await behindProxy({ steps });
    own("auth.json", KEY_LOGIN);
    const HTTPS_PROXY = env.HTTPS_PROXY.replace("//", `//${login}`);
    const server = await startServer(project, { ...env, HTTPS_PROXY });
    await server.converse({ sandbox: "danger-full-access" });
    const expected = `${HTTPS_PROXY} ${HTTPS_PROXY}  ${env.CODEX_CA_CERTIFICATE}\n`;
    expect(project.read("variables")).toBe(expected.repeat(2));
  },
);
