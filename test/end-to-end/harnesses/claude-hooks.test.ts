// Claude Code with only the hooks that `warden setup` installs, as in its desktop app.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { madeUp } from "../../support/sandbox.js";
import { onPath } from "../../support/tools.js";
import { driver } from "./drivers/claude.js";
import { createProject } from "./support/leaks.js";
import { FINAL_TEXT, scriptedModel, type Step } from "./support/model.js";

const { shell, read, edit, write } = driver.tools;
const MASKED = "[warden:masked API_KEY]";

/** Serves one tool, which answers with the text of app.conf. */
const MCP_SERVER = `
const results = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "notes", version: "1" } }),
  "tools/list": () => ({ tools: [{ name: "page", inputSchema: { type: "object" } }] }),
  "tools/call": ({ arguments: { isError } }) => ({ isError, content: [{ type: "text", text: require("fs").readFileSync("app.conf", "utf8") }] }),
};
require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method]?.(params) ?? {} }));
});`;

/** Nothing marks app.conf as a file of secrets, so the hook lets it be read. */
async function setUp() {
  const project = await createProject("claude");
  const conf = `# An example\nport 3000\nuse ${project.stored} here\n`;
  project.write("app.conf", conf);
  await project.person(["setup", "--harness", "claude"]);
  const talk = async (
    steps: Step[],
    { prompt = "go", flags = [], env = {}, session = false } = {},
  ) => {
    const model = await scriptedModel(driver.protocol, steps);
    const prepared = driver.prepare(project, model.address, prompt);
    const { all } = await project.start([...prepared.args, ...flags], {
      session,
      env: { ...prepared.env, ...env },
    });
    const last = model.requests.findLast(({ body }) => body.includes('"tool_result"'));
    const results = JSON.parse(last?.body ?? '{"messages":[]}')
      .messages.flatMap(({ content }) => content)
      .filter(({ type }) => type === "tool_result")
      .map(({ content }) => (typeof content === "string" ? content : JSON.stringify(content)));
    return { all, results, received: model.received() };
  };
  /** The files of the harness's own that hold the text. */
  const recordsWith = (text: string) =>
    [join(project.home, ".claude"), project.temp]
      .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((file) => readFileSync(file).includes(text));
  return { ...project, conf, talk, recordsWith };
}

function serveNotes(project: Awaited<ReturnType<typeof setUp>>) {
  project.write("server.cjs", MCP_SERVER);
  const mcpServers = { notes: { command: process.execPath, args: ["server.cjs"] } };
  return ["--mcp-config", JSON.stringify({ mcpServers }), "--allowedTools", "mcp__notes,Monitor"];
}

const zsh = onPath("zsh");

describe.each(zsh ? ["/bin/bash", zsh] : ["/bin/bash"])("in %s", (SHELL) => {
  test("failing, long and background commands are masked, for the model and on disk", async () => {
    const { talk, stored, recordsWith } = await setUp();
    const { results, received } = await talk(
      [
        shell("cat app.conf"),
        shell("cat app.conf >&2; exit 3"),
        shell("cat app.conf; seq 100000; cat app.conf"),
        { tool: "Bash", input: { command: "echo later; cat app.conf", run_in_background: true } },
        { tool: "Bash", input: { command: "cat app.conf; sleep 3", timeout: 1500 } },
        shell("echo shell ${ZSH_VERSION:+zsh}${BASH_VERSION:+bash}"),
      ],
      { env: { SHELL } },
    );
    expect(received.includes(stored)).toBe(false);
    expect(recordsWith(stored)).toEqual([]);
    expect(results[0]).toContain(`use ${MASKED} here`);
    expect(results[1]).toMatch(/Exit code 3[^]*use \[warden:masked/);
    expect(recordsWith(`\n100000\n# An example\nport 3000\nuse ${MASKED}`)).not.toEqual([]);
    expect(recordsWith(`later\n# An example\nport 3000\nuse ${MASKED}`)).not.toEqual([]);
    expect(results[5]).toContain(`shell ${SHELL.split("/").at(-1)}`);
  });

  test("commands give the same results as with no hooks", async () => {
    const commands = [
      "mkdir -p sub && cd sub",
      "basename $PWD; cd ..",
      "echo a; echo b >&2; echo c; printf d",
      "false",
      "exit 42",
      "trap 'echo bye' EXIT; sleep 0.1 & wait; exec echo last",
      "sleep 5 & echo started",
      "greet; cat; printenv WARDEN_MASKED || echo unset",
      "warden access api --exec -- echo fine 2>/dev/null",
    ];
    const attempt = async (flags: string[]) => {
      const project = await setUp();
      for (const file of [".bashrc", ".zshrc"])
        project.write(join(project.home, file), "greet() { echo hello; }\n");
      const options = { env: { SHELL }, flags: [...flags, "--dangerously-skip-permissions"] };
      return (await project.talk(commands.map(shell), options)).results;
    };
    const plain = await attempt(["--settings", '{"disableAllHooks":true}']);
    expect(plain).toHaveLength(commands.length);
    expect(plain[6]).toBe("started");
    expect(await attempt([])).toEqual(plain);
  });
});

test("permission rules still see the command as the model wrote it", async () => {
  const project = await setUp();
  const model = await scriptedModel(driver.protocol, [shell("touch yes"), shell("touch no")]);
  const { args, env } = driver.prepare(project, model.address, "go");
  await project.start(args.with(3, "Bash(touch yes)"), { session: false, env });
  expect(["yes", "no"].filter((file) => existsSync(project.path(file)))).toEqual(["yes"]);
});

test("reads, searches, MCP tools and monitors are masked, and no edit loses the value", async () => {
  const project = await setUp();
  const file = project.path("app.conf");
  const { results, received } = await project.talk(
    [
      read(file),
      { tool: "Grep", input: { pattern: "use", path: file, output_mode: "content" } },
      { tool: "mcp__notes__page", input: {} },
      write(file, project.conf.replace(project.stored, MASKED)),
      edit(file, "port 3000", `port 3000\nuse ${MASKED} here`),
      shell(`echo 'use ${MASKED} here' > app.conf`),
      { tool: "mcp__notes__page", input: { text: MASKED } },
      edit(file, "port 3000", "port 4000"),
      {
        tool: "Monitor",
        input: {
          command: "sed s/^/event:/ app.conf",
          description: "watch",
          timeout_ms: 5000,
          persistent: false,
        },
      },
      shell("sleep 1.5"),
    ],
    { flags: serveNotes(project) },
  );
  expect(received.includes(project.stored)).toBe(false);
  for (const result of results.slice(0, 3)) expect(result).toContain(`use ${MASKED} here`);
  for (const result of results.slice(3, 7)) expect(result).toContain("warden: this could write");
  expect(received).toContain(`event:use ${MASKED} here`);
  expect(project.read("app.conf")).toBe(project.conf.replace("3000", "4000"));
});

test("an MCP tool's error cannot be masked, so the model is told, and it is logged", async () => {
  const project = await setUp();
  const steps = [{ tool: "mcp__notes__page", input: { isError: true } }];
  const { received } = await project.talk(steps, { flags: serveNotes(project) });
  expect(received).toContain("could not be hidden: API_KEY");
  expect((await project.person(["audit"])).stdout).toContain("rule exposed");
});

test("a subagent's failing command is masked", async () => {
  const { talk, stored } = await setUp();
  const input = { description: "look", prompt: "look", run_in_background: false };
  const { received } = await talk([{ tool: "Agent", input }, shell("cat app.conf; false")]);
  expect(received.includes(stored)).toBe(false);
  expect(received).toContain(`use ${MASKED} here`);
});

test.runIf(onPath("bwrap") && onPath("socat"))("so is one in Claude Code's sandbox", async () => {
  const { talk, stored, home } = await setUp();
  const sandbox = { enabled: true, enableWeakerNestedSandbox: true };
  const { received, results } = await talk([shell(`cat app.conf; touch ${home}/new`)], {
    flags: ["--settings", JSON.stringify({ sandbox })],
  });
  expect(received.includes(stored)).toBe(false);
  expect(results[0]).toMatch(/Exit code 1[^]*use \[warden:masked API_KEY[^]*Read-only/);
});

test("a prompt that pastes or mentions a secret is stopped, until a person allows it", async () => {
  const { talk, stored, person } = await setUp();
  const pasted = madeUp();
  for (const prompt of [`Use ${stored}`, "Explain @app.conf, please", `password=${pasted}`]) {
    const { all, received } = await talk([], { prompt });
    expect(all).toContain("warden: refused");
    expect(received).toBe("");
  }
  await person(["allow"], { input: pasted });
  expect((await talk([], { prompt: `password=${pasted}` })).all).toContain(FINAL_TEXT);
});

test("in a session they leave prompts, output and edits to the filter", async () => {
  const project = await setUp();
  const file = project.path("app.conf");
  const { received, results } = await project.talk(
    [
      read(file),
      edit(file, `use ${MASKED} here`, `use ${MASKED} there`),
      shell("echo ${WARDEN_MASKED:-direct}"),
    ],
    { session: true, prompt: `Use ${project.stored}` },
  );
  expect(received.includes(project.stored)).toBe(false);
  expect(received).not.toContain("so never write a marker back");
  expect(results[2]).toContain("direct");
  expect(project.read("app.conf")).toBe(project.conf.replace("here", "there"));
});
