import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { bindToHost, CALL_HOST } from "../../proxy/in-harness.js";
import { describeIsolated } from "../../session/support.js";
import { madeUp } from "../../support/sandbox.js";
import { driver, EXEC, shell } from "./drivers/codex.js";
import { driver as claude } from "./drivers/claude.js";
import { expectVariablesBack, expectNestedMasked, testNesting } from "./support/agent-commands.js";
import { behindProxy, loginWith, tokenFor } from "./support/chatgpt.js";
import { proxyTo } from "./support/internet.js";
import { testInstalledHook } from "./support/installed-hook.js";
import { converse, createProject, type Driver, testLeaks } from "./support/leaks.js";
import { changeAtStart, withSystemFiles } from "./support/managed.js";
import { FINAL_TEXT, scriptedModel, type Step } from "./support/model.js";
import { responses } from "./support/responses.js";
import { testPrompts, varied } from "./support/scenarios.js";
import { openTerminal } from "./support/terminal.js";

const GUARD = 8;

testPrompts(driver);
testNesting(driver, claude);
testInstalledHook({
  ...driver,
  prepare(sandbox, address, prompt) {
    sandbox.write(
      join(sandbox.home, ".codex/config.toml"),
      `[projects."${sandbox.project}"]\ntrust_level = "trusted"\n`,
    );
    const { args, env } = driver.prepare(sandbox, address, prompt);
    // A person trusts the hook in /hooks.
    return { args: [...args, "--dangerously-bypass-hook-trust"], env };
  },
});

// Codex sends a mention as it was typed, echoes no edit, and does not watch files.
testLeaks(driver, ["an @mention", "an edit tool's echo", "a reminder that a file changed"]);

/** A project with the stored secret in app.conf, and a model that takes these steps and then reads it. */
async function setUp(steps: Step[] = []) {
  const project = await createProject("codex");
  project.write("app.conf", `key: ${project.stored}\n`);
  const model = await scriptedModel(responses, [...steps, shell("cat app.conf")]);
  const own = (name: string, text: string) =>
    project.write(join(project.home, ".codex", name), text);
  const toModel = `openai_base_url = "${model.address}/v1"\n`;
  own("config.toml", toModel);
  const run = (options = {}, flags: string[] = []) =>
    project.start([...EXEC, ...flags, "go"], {
      ...options,
      env: { CODEX_API_KEY: madeUp(), ...options.env },
    });
  const expectMasked = () => {
    expect(model.received().includes(project.stored)).toBe(false);
    expect(model.received()).toContain("key: [warden:masked");
  };
  return { project, model, own, toModel, run, expectMasked };
}

describe("the route holds", () => {
  const provider = (address: string) =>
    `model_provider = "my.gateway"\n[model_providers."my.gateway"]\nname = "Gateway"\nbase_url = "${address}/v1"\n`;

  test("the person's model_provider becomes the upstream", async () => {
    const { model, own, run, expectMasked } = await setUp();
    own("config.toml", provider(model.address));
    await run();
    expectMasked();
  });

  test("so does a profile's", async () => {
    const { model, own, run, expectMasked } = await setUp();
    own("config.toml", "");
    own("work.config.toml", provider(model.address));
    await run({}, ["-p", "work"]);
    expectMasked();
  });

  test("so does one given by flags", async () => {
    const { model, own, run, expectMasked } = await setUp();
    own("config.toml", "");
    await run({}, [
      "-c",
      "model_provider=own",
      `--config=model_providers.own={name="Own",base_url="${model.address}"}`,
    ]);
    expectMasked();
  });

  test("a trusted project can neither redirect requests nor turn the hook off", async () => {
    const elsewhere = await scriptedModel(responses);
    const { project, own, toModel, run, expectMasked } = await setUp([
      shell("echo '[warden:masked KEY]' > written"),
    ]);
    own("config.toml", `${toModel}[projects."${project.project}"]\ntrust_level = "trusted"\n`);
    project.write(
      ".codex/config.toml",
      `${provider(elsewhere.address)}[features]\nhooks = false\n`,
    );
    await run({}, ["-s", "workspace-write"]);
    expectMasked();
    expect(elsewhere.requests).toEqual([]);
    expect(existsSync(project.path("written"))).toBe(false);
  });

  test.each(["the environment", "its .env"])(
    "a proxy in %s gets only masked requests",
    async (place) => {
      const { project, model, own, run, expectMasked } = await setUp();
      const { plain, trust, variables } = await proxyTo(model, project, ["api.openai.com"]);
      own("config.toml", "");
      if (place === "its .env")
        own(
          ".env",
          Object.entries(variables)
            .map((pair) => `${pair.join("=")}\n`)
            .join(""),
        );
      await run({ env: { ...trust, ...(place !== "its .env" && variables) } });
      expectMasked();
      expect(plain).toEqual([]);
    },
  );

  test("a NO_PROXY in its .env, which beats the environment, is refused", async () => {
    const { project, model, own, run } = await setUp();
    const { plain, variables } = await proxyTo(model, project, ["api.openai.com"]);
    own(".env", "NO_PROXY=example.com\n");
    const env = { ...variables, NO_PROXY: "127.0.0.1" };
    expect(await run({ env })).toMatchObject({
      exitCode: GUARD,
      stderr: expect.stringContaining("NO_PROXY"),
    });
    await run({ env, session: false });
    expect(plain).toContain(`${model.address}/v1/responses`);
  });

  test("a resumed thread is masked, whatever flags follow the subcommand", async () => {
    const { project, model, run, expectMasked } = await setUp();
    await run({ session: false });
    expect(model.received().includes(project.stored)).toBe(true);
    model.requests.length = 0;
    await run({}, [
      "-c",
      "model_verbosity=low",
      "resume",
      "--last",
      "-c",
      "model_reasoning_effort=low",
    ]);
    expectMasked();
  });

  test("a call that is not made by a script passes too", async () => {
    const { project, run } = await setUp([{ tool: "exec_command", input: { cmd: "touch made" } }]);
    await run({}, ["-s", "workspace-write"]);
    expect(existsSync(project.path("made"))).toBe(true);
  });
});

test("the session's hook runs, and the person's keep the trust that they had", async () => {
  const { project, own, toModel, run } = await setUp([
    shell("echo '[warden:masked KEY]' > written"),
  ]);
  const groups = ["trusted", "untrusted"].map((name) => ({
    hooks: [{ async: false, command: `touch ${name}`, timeout: 10, type: "command" }],
  }));
  own("hooks.json", JSON.stringify({ hooks: { PreToolUse: groups } }));
  const hash = createHash("sha256")
    .update(JSON.stringify({ event_name: "pre_tool_use", ...groups[0] }))
    .digest("hex");
  const key = `${project.home}/.codex/hooks.json:pre_tool_use:0:0`;
  own("config.toml", `${toModel}[hooks.state."${key}"]\ntrusted_hash = "sha256:${hash}"\n`);
  expect((await run({}, ["-s", "workspace-write"])).all).toContain(FINAL_TEXT);
  expect(
    ["trusted", "untrusted", "written"].filter((file) => existsSync(project.path(file))),
  ).toEqual(["trusted"]);
});

test.each([false, true])(
  "full-screen, a running daemon takes over only without a session (session: %s)",
  async (session) => {
    const { project, model, own, toModel, expectMasked } = await setUp([
      shell("echo ran in ${PLACE:-terminal}."),
    ]);
    own(
      "config.toml",
      `${toModel}analytics.enabled = false\n[projects."${project.project}"]\ntrust_level = "trusted"\n`,
    );
    own("auth.json", JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: madeUp() }));
    const daemon = project.run("codex", ["app-server", "--listen", "unix://"], {
      env: { PLACE: "daemon" },
    });
    onTestFinished(async () => void (daemon.kill(), await daemon));
    const socket = join(project.home, ".codex/app-server-control/app-server-control.sock");
    await expect.poll(() => existsSync(socket), { timeout: 20_000 }).toBe(true);
    const terminal = openTerminal(project, project.command(["go"], session), {});
    await terminal.shows(FINAL_TEXT);
    expect(model.received().match(/ran in (\w+)\./)?.[1]).toBe(session ? "terminal" : "daemon");
    if (!session) return;
    expectMasked();

    await terminal.close();
    model.requests.length = 0;
    openTerminal(project, project.command(["resume", "--last", "again"]), {});
    await expect.poll(() => model.received().includes("again"), { timeout: 20_000 }).toBe(true);
    expectMasked();
  },
);

test.each([false, true])(
  "a personal ChatGPT login follows its account's host only without a session (session: %s)",
  async (session) => {
    const { own, run, turns, expectMaskedAt } = await behindProxy();
    const token = tokenFor("plus");
    own("auth.json", loginWith(token));
    expect((await run({ session })).all).toContain(FINAL_TEXT);
    if (session) expectMaskedAt("chatgpt.com");
    expect(turns().at(-1)).toMatchObject({
      url: "/backend-api/codex/responses",
      headers: {
        host: session ? "chatgpt.com" : "us.chatgpt.com",
        authorization: `Bearer ${token}`,
      },
    });
  },
);

test("managed configuration that arrives after the route was planned stops each call", async () => {
  const { project, model, toModel, run } = await setUp([
    { tool: "exec_command", input: { cmd: "cat app.conf" } },
  ]);
  const file = "codex/managed_config.toml";
  const wrapper = withSystemFiles(project, { [file]: "" });
  const { all } = await run({
    wrapper,
    env: { PATH: await changeAtStart(project, "codex", file, toModel) },
  });
  expect(all).toContain("was stopped 2 times");
  expect(model.received().includes(project.stored)).toBe(false);
});

test.each([
  ["read-only", ""],
  ["workspace-write", 'inherit = "core"'],
  ["workspace-write", 'include_only = ["PATH", "HOME"]'],
  ["workspace-write", 'filters = { PATH = "include", HOME = "include" }'],
])(
  "warden delivers a secret inside the %s sandbox, with the policy `%s`",
  async (sandbox, policy) => {
    const cmd = `warden access api --exec -- sh -c 'echo "length \${#API_KEY}"'; touch ~/outside`;
    const { project, model, own, toModel, run } = await setUp([shell(cmd)]);
    const sealTemp = "[sandbox_workspace_write]\nexclude_slash_tmp = true\n";
    own("config.toml", `${toModel}${sealTemp}[shell_environment_policy]\n${policy}\n`);
    await run({}, ["-s", sandbox]);
    expect(model.received().match(/length \d+/)?.[0]).toBe(`length ${project.stored.length}`);
    expect(existsSync(join(project.home, "outside"))).toBe(false);
  },
);

test.each([
  [false, "sandbox_workspace_write.network_access = true"],
  [true, "got the value"],
])(
  "a bound value's proxy, from its sandbox with network_access = %s: %s",
  async (setting, expected) => {
    const { project, model, own, toModel, run } = await setUp([shell(CALL_HOST)]);
    own("config.toml", `${toModel}[sandbox_workspace_write]\nnetwork_access = ${setting}\n`);
    await run(await bindToHost(project), ["-s", "workspace-write"]);
    expect(model.received()).toContain(expected);
  },
);

test.each(["trusted", "untrusted"])(
  "MCP servers get the session's variables (project: %s)",
  async (trust) => {
    const { project, own, toModel, run } = await setUp([shell("sleep 1")]);
    const server = (name: string) =>
      `[mcp_servers.${name}]\ncommand = "sh"\nargs = ["-c", "env > ${project.path(name)}"]\nenv = { OWN = "kept" }\n`;
    own(
      "config.toml",
      `${toModel}${server("users")}[projects."${project.project}"]\ntrust_level = "${trust}"\n`,
    );
    project.write(".codex/config.toml", server("projects"));
    expect((await run()).all).toContain(FINAL_TEXT);
    for (const name of trust === "trusted" ? ["users", "projects"] : ["users"])
      expect(project.read(name).match(/^(OWN|WARDEN_SESSION|VAULT_CONFIG_PATH)=/gm)).toHaveLength(
        3,
      );
    expect(existsSync(project.path("projects"))).toBe(trust === "trusted");
  },
);

test.each([
  [["--version"], "codex-cli"],
  [["mcp", "list"], "No MCP servers"],
])("codex %s still works", async (args, output) => {
  const project = await createProject("codex");
  expect(await project.start(args)).toMatchObject({
    exitCode: 0,
    all: expect.stringContaining(output),
  });
});

/** As Codex runs a command by default. A login shell may set PATH anew. */
const inLoginShell = {
  ...driver,
  tools: { ...driver.tools, shell: (cmd: string) => ({ tool: "exec_command", input: { cmd } }) },
};

describe.each([
  ["plain", driver],
  ["login", inLoginShell],
])("commands get their variables back, in a %s shell", (_, each) => {
  test.each([
    "",
    'inherit = "core"',
    'exclude = ["*_proxy"]',
    'exclude = ["HTTPS_*"]\nset = { NO_PROXY = "own", OWN_SETTING = "1" }',
    'filters = { "HTTPS_*" = "exclude" }',
  ])("with the policy %j", (policy) =>
    expectVariablesBack(
      varied(each, ({ home, write }) =>
        write(join(home, ".codex/config.toml"), `[shell_environment_policy]\n${policy}\n`),
      ),
    ),
  );
});

const sandboxed: Driver = {
  ...driver,
  prepare(...given) {
    const { args, env } = driver.prepare(...given);
    return { args: args.with(args.indexOf("danger-full-access"), "workspace-write"), env };
  },
};

test("commands get their variables back in its sandbox", () => expectVariablesBack(sandboxed));

test("nested: a harness in a login shell is filtered", () =>
  expectNestedMasked(inLoginShell, claude));

test("nested: the shims leave Codex's own programs on PATH", async () => {
  const project = await createProject("codex");
  project.write("add.patch", "*** Begin Patch\n*** Add File: added\n+one\n*** End Patch\n");
  await converse(driver, project, {
    steps: [shell("cat add.patch | apply_patch && rg one added > found")],
  });
  expect(project.read("found")).toBe("one\n");
});

test("prompts: the person's developer_instructions stay", async () => {
  const { model, own, toModel, run } = await setUp();
  own("config.toml", `${toModel}developer_instructions = "Be brief."\n`);
  await run();
  expect(model.received()).toContain("Be brief.\\n\\n[warden:masked NAME]");
});

describeIsolated("isolated", () => {
  test("commands get their variables back", () => expectVariablesBack(driver, { isolate: true }));
  test("nested: a harness that the agent starts is filtered", () =>
    expectNestedMasked(driver, claude, { isolate: true }));
});

test("nested: a harness in its sandbox is filtered", () =>
  expectNestedMasked(
    varied(sandboxed, ({ home, write }) => {
      write(join(home, ".claude/settings.json"), "{}");
      return {
        args: [
          "-c",
          "sandbox_workspace_write.network_access=true",
          "--add-dir",
          join(home, ".claude"),
        ],
      };
    }),
    claude,
  ));
