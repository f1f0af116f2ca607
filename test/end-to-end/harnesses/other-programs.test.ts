// Programs that start Claude Code by its path, and agents that warden has no code for.
import { chmodSync, realpathSync } from "node:fs";
import { expect, test } from "vitest";
import { madeUp } from "../../support/sandbox.js";
import { driver } from "./drivers/claude.js";
import { anthropic } from "./support/anthropic.js";
import { packagePath, programPath } from "./support/install.js";
import { proxyTo } from "./support/internet.js";
import { createProject } from "./support/leaks.js";
import { FINAL_TEXT, scriptedModel, type ToolCall } from "./support/model.js";

const PRINT = "cat app.conf";

async function setUp(...calls: ToolCall[]) {
  const project = await createProject("claude");
  project.write("app.conf", `key: ${project.stored}\n`);
  const model = await scriptedModel(anthropic, calls);
  const { trust, variables } = await proxyTo(model, project, ["api.anthropic.com"]);
  const env = { ...trust, ...variables, ANTHROPIC_API_KEY: madeUp() };
  const run = async ([program, ...args]: string[]) =>
    (await project.run(program, args, { env, all: true, timeout: 90_000 })).all;
  const expectMasked = async (command: string[]) => {
    const all = await run(command);
    expect(all).toContain(FINAL_TEXT);
    expect(model.received().includes(project.stored)).toBe(false);
    expect(model.received()).toContain("key: [warden:masked");
    return all;
  };
  return { project, env, run, expectMasked };
}

const SESSION = ["warden", "session", "--"];

test("npm's claude.exe is known for Claude Code", async () => {
  const { project, expectMasked } = await setUp(driver.tools.shell(PRINT));
  const file = realpathSync(programPath("claude"));
  expect(file).toMatch(/claude\.exe$/);
  const all = await expectMasked([...SESSION, file, ...driver.prepare(project, "", "go").args]);
  expect(all).toContain("to resume: warden session -- claude --resume");
});

test.each(["around the script", "in a wrapper"])(
  "the Agent SDK, with a session %s",
  async (place) => {
    const { project, expectMasked } = await setUp(driver.tools.shell(PRINT));
    const isWrapped = place === "in a wrapper";
    project.write("wrapper", '#!/bin/sh\nexec warden session -- claude "$@"\n');
    chmodSync(project.path("wrapper"), 0o700);
    const options = {
      allowedTools: ["Bash"],
      permissionMode: "default",
      pathToClaudeCodeExecutable: isWrapped ? project.path("wrapper") : undefined,
    };
    project.write(
      "agent.mjs",
      `import { query } from ${JSON.stringify(`${packagePath("agent-sdk")}/sdk.mjs`)};
    for await (const { result } of query({ prompt: "go", options: ${JSON.stringify(options)} }))
      if (result) console.log(result);`,
    );
    await expectMasked([...(isWrapped ? [] : SESSION), "node", "agent.mjs"]);
  },
);

const LINE = "key: [warden:masked API_KEY]";
const PI = [...SESSION, programPath("pi"), "--provider", "anthropic", "-p", "go"];
const cline = (key: string) => [
  ...SESSION,
  programPath("cline"),
  "--provider",
  "anthropic",
  "--key",
  key,
  "go on",
];

test("Pi is masked, and its edits keep their values", async () => {
  const { project, expectMasked } = await setUp(
    { tool: "bash", input: { command: PRINT } },
    { tool: "write", input: { path: "app.conf", content: `${LINE}\nport: 1\n` } },
    {
      tool: "edit",
      input: { path: "app.conf", edits: [{ oldText: LINE, newText: `# shop\n${LINE}` }] },
    },
  );
  await expectMasked(PI);
  expect(project.read("app.conf")).toBe(`# shop\nkey: ${project.stored}\nport: 1\n`);
});

test("Cline is masked", async () => {
  const { env, expectMasked } = await setUp({ tool: "run_commands", input: { commands: [PRINT] } });
  await expectMasked(cline(env.ANTHROPIC_API_KEY));
});

const OVERWRITE = `echo '${LINE}' > app.conf`;

test.each([
  ["Pi", { tool: "bash", input: { command: OVERWRITE } }, () => PI],
  ["Cline", { tool: "run_commands", input: { commands: [OVERWRITE] } }, cline],
])("%s, which has no hook, does not write a marker over a value", async (_, call, command) => {
  const { project, env, run } = await setUp(call);
  expect(await run(command(env.ANTHROPIC_API_KEY))).toContain("warden: the model put a marker");
  expect(project.read("app.conf")).toBe(`key: ${project.stored}\n`);
});
