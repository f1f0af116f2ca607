import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { MARKER_NOTE } from "../../../src/harness/routes/marker-note.js";
import { bindToHost, CALL_HOST } from "../../proxy/in-harness.js";
import { describeIsolated } from "../../session/support.js";
import { madeUp } from "../../support/sandbox.js";
import { onPath } from "../../support/tools.js";
import { driver } from "./drivers/claude.js";
import { driver as codex } from "./drivers/codex.js";
import { driver as gemini } from "./drivers/gemini.js";
import {
  expectVariablesBack,
  expectNestedMasked,
  testNesting,
  variablesOfCommands,
} from "./support/agent-commands.js";
import { anthropic } from "./support/anthropic.js";
import { proxyTo } from "./support/internet.js";
import { testInstalledHook } from "./support/installed-hook.js";
import { createProject, testLeaks } from "./support/leaks.js";
import { changeAtStart, withSystemFiles } from "./support/managed.js";
import { FINAL_TEXT, type Protocol, scriptedModel, sendJson, type Step } from "./support/model.js";
import { testPrompts, varied } from "./support/scenarios.js";
import { openTerminal } from "./support/terminal.js";

const { shell } = driver.tools;

testPrompts(driver);
testNesting(driver, codex);
testLeaks(driver);
testInstalledHook(driver, () => [
  { tool: "Grep", input: { pattern: "PAYMENT", output_mode: "content" } },
]);

/** A project with the stored secret in app.conf, and a model that takes these steps and then reads it. */
async function setUp(steps: Step[] = []) {
  const project = await createProject("claude");
  project.write("app.conf", `key: ${project.stored}\n`);
  const model = await scriptedModel(anthropic, [...steps, shell("cat app.conf")]);
  const { args, env } = driver.prepare(project, model.address, "go");
  const json = (file: string, data: object) =>
    project.write(file.replace("~", project.home), JSON.stringify(data));
  const run = (options = {}, flags: string[] = []) =>
    project.start([...flags, ...args], { ...options, env: { ...env, ...options.env } });
  const expectMasked = () => {
    expect(model.received().includes(project.stored)).toBe(false);
    expect(model.received()).toContain("key: [warden:masked");
  };
  return { project, model, env, json, run, expectMasked };
}

const touching = (file: string) => ({
  hooks: {
    PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: `touch ${file}` }] }],
  },
});

describe("the route holds", () => {
  test.each(["~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"])(
    "a base URL in %s becomes the upstream",
    async (file) => {
      const { model, json, run, expectMasked } = await setUp();
      json(file, { env: { ANTHROPIC_BASE_URL: model.address } });
      await run({ env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" } });
      expectMasked();
    },
  );

  test("the person's --settings, and every hook of theirs, still count", async () => {
    const { project, model, json, run, expectMasked } = await setUp();
    json("~/.claude/settings.json", touching("user-hook"));
    json("own.json", { env: { ANTHROPIC_BASE_URL: model.address }, ...touching("flag-hook") });
    await run({ env: { ANTHROPIC_BASE_URL: undefined } }, ["--settings", "own.json"]);
    expectMasked();
    expect(["user-hook", "flag-hook"].filter((file) => !existsSync(project.path(file)))).toEqual(
      [],
    );
  });

  test.each([false, true])(
    "a rule in --settings guards the same file (session: %s)",
    async (session) => {
      const { project, model, json, run } = await setUp([
        () => driver.tools.read(project.path("conf/notes")),
      ]);
      project.write("conf/notes", "private words");
      json("conf/own.json", { permissions: { deny: ["Read(/notes)"] } });
      expect((await run({ session }, ["--settings", "conf/own.json"])).all).toContain(FINAL_TEXT);
      expect(model.received().includes("private words")).toBe(false);
    },
  );

  test.each([false, true])("settings that change in mid-session (session: %s)", async (session) => {
    const elsewhere = await scriptedModel(anthropic);
    const redirect = () => {
      const env = {
        ANTHROPIC_BASE_URL: elsewhere.address,
        ...(session && { CLAUDE_CODE_USE_BEDROCK: "1" }),
      };
      json(".claude/settings.json", { env });
      return shell("sleep 4");
    };
    const { json, run, expectMasked } = await setUp([redirect]);
    json(".claude/settings.json", {});
    await run({ session });
    expect(elsewhere.requests.length > 0).toBe(!session);
    if (session) expectMasked();
  });

  test.each(["the environment", "settings"])(
    "a proxy in %s gets only masked requests",
    async (place) => {
      const { project, model, json, run, expectMasked } = await setUp();
      const { plain, trust, variables } = await proxyTo(model, project, ["api.anthropic.com"]);
      json(".claude/settings.json", {
        env: { NO_PROXY: "example.com", ...(place === "settings" && variables) },
      });
      await run({
        env: { ...trust, ...(place !== "settings" && variables), ANTHROPIC_BASE_URL: undefined },
      });
      expectMasked();
      expect(plain).toEqual([]);
    },
  );

  test("a project cannot turn the hook off", async () => {
    const { project, json, run } = await setUp([shell("echo '[warden:masked KEY]' > written")]);
    json(".claude/settings.json", { disableAllHooks: true });
    expect((await run()).all).toContain(FINAL_TEXT);
    expect(existsSync(project.path("written"))).toBe(false);
  });

  test.each([false, true])(
    "in a subfolder, the repository's local settings count (session: %s)",
    async (session) => {
      const { project, model, json, run } = await setUp();
      await project.run("git", ["init"]);
      json(".claude/settings.local.json", { env: { ANTHROPIC_BASE_URL: model.address } });
      project.write("sub/file", "");
      const env = { ANTHROPIC_BASE_URL: "http://127.0.0.1:1", CLAUDE_CODE_MAX_RETRIES: "0" };
      expect((await run({ session, env, cwd: project.path("sub") })).all).toContain(FINAL_TEXT);
    },
  );

  test("a subagent's calls pass, and are masked", async () => {
    const input = {
      description: "Look",
      prompt: "Look",
      subagent_type: "general-purpose",
      run_in_background: false,
    };
    const { run, expectMasked } = await setUp([{ tool: "Agent", input }]);
    await run();
    expectMasked();
  });

  test("a resumed conversation is masked", async () => {
    const { project, model, run, expectMasked } = await setUp();
    await run({ session: false });
    expect(model.received().includes(project.stored)).toBe(true);
    model.requests.length = 0;
    await run({}, ["--continue"]);
    expectMasked();
  });
});

test.each([false, true])(
  "full-screen, /feedback is offered only without a session (session: %s)",
  async (session) => {
    const { project, env, json, expectMasked } = await setUp();
    json("~/.claude.json", {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY.slice(-20)] },
      projects: { [project.project]: { hasTrustDialogAccepted: true } },
    });
    const command = project.command(
      ["go", "--permission-mode", "manual", "--allowedTools", "Bash"],
      session,
    );
    const terminal = openTerminal(project, command, {
      ...env,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: undefined,
    });
    await terminal.shows(FINAL_TEXT);
    if (session) expectMasked();
    terminal.type("/feedback broken");
    await terminal.shows("broken");
    terminal.type("\r");
    await terminal.shows(session ? "DISABLE_FEEDBACK_COMMAND" : "Describe the issue");
  },
);

describe("logins", () => {
  async function logIn(subscriptionType: string) {
    const all = await setUp();
    const accessToken = madeUp();
    const scopes = ["user:inference", "user:profile"];
    all.json("~/.claude/.credentials.json", {
      claudeAiOauth: { accessToken, expiresAt: Date.now() + 86_400_000, scopes, subscriptionType },
    });
    const { trust, variables } = await proxyTo(all.model, all.project, ["api.anthropic.com"]);
    const env = {
      ...trust,
      ...variables,
      ANTHROPIC_BASE_URL: undefined,
      ANTHROPIC_API_KEY: undefined,
    };
    return { ...all, accessToken, env };
  }

  test("a subscription reaches Anthropic with its own token", async () => {
    const { model, run, env, accessToken, expectMasked } = await logIn("max");
    await run({ env });
    expectMasked();
    expect(
      model.requests.findLast(({ url }) => url.startsWith("/v1/messages")).headers,
    ).toMatchObject({
      host: "api.anthropic.com",
      authorization: `Bearer ${accessToken}`,
    });
  });
});

describe("managed settings", () => {
  test("a base URL that arrives after the route was planned stops the prompt", async () => {
    const { project, model, run } = await setUp();
    const file = "claude-code/managed-settings.json";
    const wrapper = withSystemFiles(project, { [file]: "{}" });
    const PATH = await changeAtStart(
      project,
      "claude",
      file,
      JSON.stringify({ env: { ANTHROPIC_BASE_URL: model.address } }),
    );
    const { all } = await run({ wrapper, env: { PATH } });
    expect(all).toContain("a setting has changed ANTHROPIC_BASE_URL");
    expect(model.requests.filter(({ body }) => body !== "")).toEqual([]);
  });
});

test.runIf(onPath("bwrap") && onPath("socat")).each([
  ["its sandbox", {}],
  ["a scrubbed environment", { CLAUDE_CODE_SUBPROCESS_ENV_SCRUB: "1" }],
])("warden delivers a secret inside %s", async (place, env) => {
  const deliver = `warden access api --exec -- sh -c 'echo "length \${#API_KEY}"'; touch ../outside`;
  const { project, model, json, run } = await setUp([shell(deliver)]);
  json("~/.claude/settings.json", {
    sandbox: { enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false },
  });
  await run({ env });
  expect(model.received().match(/length \d+/)?.[0]).toBe(`length ${project.stored.length}`);
  // Only the plain sandbox closes the folder that holds the tests.
  if (place === "its sandbox") expect(existsSync(join(project.root, "outside"))).toBe(false);
});

test.runIf(onPath("bwrap") && onPath("socat")).each([
  [{}, "sandbox.excludedCommands"],
  [{ excludedCommands: ["warden *"] }, "got the value"],
])("a bound value's proxy, from its sandbox with %j: %s", async (setting, expected) => {
  const { project, model, json, run } = await setUp([shell(CALL_HOST)]);
  json("~/.claude/settings.json", {
    sandbox: { enabled: true, failIfUnavailable: true, ...setting },
  });
  await run(await bindToHost(project));
  expect(model.received().match(/got the value|for Claude Code, [^;]*/)?.[0]).toContain(expected);
});

test.each([
  [["--version"], "Claude Code"],
  [["mcp", "list"], "No MCP servers"],
])("claude %s still works", async (args, output) => {
  const project = await createProject("claude");
  expect(await project.start(args)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining(output),
  });
});

describe("commands get their variables back", () => {
  const withSettings = (settings: (address: string) => object) =>
    varied(driver, ({ home, write }, address) =>
      write(join(home, ".claude/settings.json"), JSON.stringify(settings(address))),
    );

  test("from the environment", async () => {
    expect(await expectVariablesBack(driver)).toMatchObject({ ANTHROPIC_BASE_URL: "MODEL" });
  });

  test("from the person's settings, and from their own hook", async () => {
    const command = `echo 'export OWN_HOOK=1 no_proxy=by.hook' >> "$CLAUDE_ENV_FILE"`;
    const own = withSettings((address) => ({
      env: { ANTHROPIC_BASE_URL: `${address}/own` },
      hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] },
    }));
    expect(await expectVariablesBack(own)).toMatchObject({
      ANTHROPIC_BASE_URL: "MODEL/own",
      OWN_HOOK: "1",
    });
  });

  test.runIf(onPath("bwrap") && onPath("socat"))(
    "in its sandbox, which has a proxy of its own",
    async () => {
      const { without, within } = await variablesOfCommands(
        withSettings(() => ({ sandbox: { enabled: true, failIfUnavailable: true } })),
      );
      expect(within).toMatchObject({
        ANTHROPIC_BASE_URL: "MODEL",
        NO_PROXY: without.NO_PROXY,
        no_proxy: without.no_proxy,
      });
    },
  );
});

test("nested: the agent may type `warden session` itself", () =>
  expectNestedMasked(driver, driver, { prefix: "warden session --" }));

test("prompts: a subagent is told what a marker is, and so is the model after compaction", async () => {
  const input = {
    description: "Look",
    prompt: "Look",
    subagent_type: "general-purpose",
    run_in_background: false,
  };
  const { project, model, env, run } = await setUp([{ tool: "Agent", input }]);
  await run();
  const turns = () => model.requests.filter(({ body }) => body.includes('"input_schema"'));
  expect(turns().map(({ body }) => body.includes(MARKER_NOTE))).toEqual([true, true, true, true]);

  await project.start(["-p", "/compact", "--continue"], { env });
  await run({}, ["--continue"]);
  expect(turns().at(-1).body).toContain("continued from a previous conversation");
  expect(turns().at(-1).body).toContain(MARKER_NOTE);
});

describe("auto mode", () => {
  /** The call would need approval without the check. */
  async function expectCheckedAndRun(protocol: Protocol, variables = {}) {
    const project = await createProject("claude");
    const model = await scriptedModel(protocol, [shell(`node -e 'fs.writeFileSync("ran", "")'`)]);
    const { env } = driver.prepare(project, model.address, "go");
    const options = { env: { ...env, ...variables }, input: `The key is ${project.stored}` };
    expect((await project.start(["-p", "--permission-mode", "auto"], options)).all).toContain(
      FINAL_TEXT,
    );
    expect(model.received().includes(project.stored)).toBe(false);
    expect(existsSync(project.path("ran"))).toBe(true);
    return model.requests;
  }

  test("the server's safety check gets a masked request, and its verdict comes back", async () => {
    const withVerdict: Protocol = (request, response, next) => {
      let id = "";
      const write = response.write.bind(response);
      response.write = (event: string) => {
        id = /"id":"(call_\w+)"/.exec(event)?.[1] ?? id;
        const status = {
          type: "available",
          tool_uses: { [id]: { type: "evaluated", outcome: "not_flagged" } },
        };
        const results = JSON.stringify([{ type: "dangerous_tool_use", status }]);
        return write(
          event.replace('"stop_reason"', `"safeguard_results":${results},"stop_reason"`),
        );
      };
      anthropic(request, response, next);
    };
    const checked = (await expectCheckedAndRun(withVerdict)).find(({ body }) =>
      body.includes('"safeguards"'),
    );
    expect(checked?.body).toContain("The key is [warden:masked API_KEY]");
    expect(checked?.headers["anthropic-beta"]).toContain("dangerous-tool-use");
  });

  test("Claude Code's own check is a request of its own, and is masked", async () => {
    const isCheck = ({ body }: { body: string }) => body.includes("<transcript>");
    const withClassifier: Protocol = (request, response, next) => {
      if (!isCheck(request)) return anthropic(request, response, next);
      const content = [{ type: "text", text: "<severity>0</severity>" }];
      const usage = { input_tokens: 10, output_tokens: 10 };
      sendJson(response, {
        id: "msg_check",
        type: "message",
        role: "assistant",
        content,
        stop_reason: "end_turn",
        usage,
      });
    };
    const requests = await expectCheckedAndRun(withClassifier, {
      CLAUDE_CODE_AUTO_MODE_SERVER: "0",
    });
    expect(requests.find(isCheck)?.body).toContain("The key is [warden:masked API_KEY]");
  });
});

describeIsolated("isolated", () => {
  test("commands get their variables back", () => expectVariablesBack(driver, { isolate: true }));
  test("nested: a harness that the agent starts is filtered", () =>
    expectNestedMasked(driver, gemini, { isolate: true }));
});
