import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { describeIsolated } from "../../session/support.js";
import { driver as copilot, MODEL } from "./drivers/copilot.js";
import { driver as opencode } from "./drivers/opencode.js";
import {
  expectNestedMasked,
  saveVariables,
  testNesting,
  variablesOfCommands,
} from "./support/agent-commands.js";
import { anthropic } from "./support/anthropic.js";
import { chatCompletions } from "./support/chat-completions.js";
import { collectTelemetry, testManaged } from "./support/company.js";
import { testInstalledHook } from "./support/installed-hook.js";
import { proxyTo } from "./support/internet.js";
import { converse, createProject, testLeaks } from "./support/leaks.js";
import { withSystemFiles } from "./support/managed.js";
import { type Protocol, scriptedModel, sendJson } from "./support/model.js";
import { streamedResponses } from "./support/streamed-responses.js";
import {
  expectBypassStopped,
  expectMasked,
  expectMaskedAt,
  expectMaskedInTerminal,
  testPrompts,
  testSession,
  varied,
} from "./support/scenarios.js";
import { openTerminal } from "./support/terminal.js";

/** GitHub's API and its models, at one address. */
const github: Protocol = (request, response, next) => {
  if (request.url.endsWith("/copilot_internal/user"))
    return sendJson(response, {
      login: "tester",
      copilot_plan: "individual",
      chat_enabled: true,
      is_mcp_enabled: true,
    });
  if (request.url === "/gists") return sendJson(response, { html_url: "https://gist.example/1" });
  if (request.url.startsWith("/repos/shop/app"))
    return sendJson(response, { default_branch: "main", permissions: { push: true } });
  if (!request.url.endsWith("/models")) return chatCompletions(request, response, next);
  const capabilities = {
    type: "chat",
    family: MODEL,
    supports: { tool_calls: true, streaming: true },
    limits: { max_prompt_tokens: 128_000, max_context_window_tokens: 128_000 },
  };
  const model = {
    id: MODEL,
    name: MODEL,
    model_picker_enabled: true,
    policy: { state: "enabled" },
    capabilities,
  };
  sendJson(response, { data: [model] });
};

const GITHUB_LOGIN = {
  COPILOT_PROVIDER_BASE_URL: undefined,
  COPILOT_GITHUB_TOKEN: `gho_${"madeup".repeat(6)}`,
};

testPrompts(copilot);
testNesting(copilot, opencode);
testLeaks(copilot, ["an edit tool's echo", "a reminder that a file changed", "an @mention"]);
testSession(copilot);
testInstalledHook(
  {
    ...copilot,
    tools: {
      ...copilot.tools,
      write: (path, file_text) => ({ tool: "create", input: { path, file_text } }),
    },
  },
  () => [{ tool: "grep", input: { pattern: "PAYMENT", output_mode: "content" } }],
);

test("a call that bypassed the filter is stopped", () =>
  expectBypassStopped(copilot, (address) => `export COPILOT_PROVIDER_BASE_URL=${address}`));

test("a GitHub login is filtered, and keeps its MCP server and its organisation's settings", async () => {
  const loggedIn = varied({ ...copilot, protocol: github }, () => ({ env: GITHUB_LOGIN }));
  const model = await expectMaskedAt(["api.github.com", "api.githubcopilot.com"], loggedIn);
  const urls = model.requests.map(({ url, headers }) => headers.host + url).join("\n");
  expect(urls).toContain("api.githubcopilot.com/mcp/readonly");
  expect(urls).toContain("api.github.com/copilot_internal/managed_settings");
});

test.each([
  [
    "Anthropic's protocol",
    anthropic,
    { COPILOT_PROVIDER_TYPE: "anthropic", COPILOT_MODEL: "claude-sonnet-4.5" },
  ],
  ["Azure", chatCompletions, { COPILOT_PROVIDER_TYPE: "azure" }],
  [
    "a WebSocket",
    streamedResponses,
    { COPILOT_PROVIDER_WIRE_API: "responses", COPILOT_PROVIDER_TRANSPORT: "websockets" },
  ],
])("a provider set up for %s is filtered", (_, protocol, env) =>
  expectMasked(
    varied({ ...copilot, protocol }, () => ({
      env: { ...env, COPILOT_PROVIDER_API_KEY: "made-up" },
    })),
  ),
);

test("a patch is confirmed, and one that adds a marker is denied", async () => {
  const project = await createProject("copilot");
  const patch = (file: string, line: string) => ({
    tool: "apply_patch",
    input: `*** Begin Patch\n*** Add File: ${file}\n+${line}\n*** End Patch\n`,
  });
  const env = { COPILOT_PROVIDER_WIRE_API: "responses", COPILOT_MODEL: "gpt-5.4" };
  const steps = [patch("plain.txt", "one"), patch("marked.txt", "[warden:masked API_KEY]")];
  await converse(
    varied({ ...copilot, protocol: streamedResponses }, () => ({ env })),
    project,
    { steps },
  );
  expect(project.read("plain.txt")).toContain("one");
  expect(existsSync(project.path("marked.txt"))).toBe(false);
});

test("a provider in providers.json is filtered", () =>
  expectMasked(
    varied(copilot, ({ home, write }, baseUrl) => {
      const config = {
        providers: [{ name: "own", baseUrl }],
        models: [{ id: "m", provider: "own" }],
      };
      write(join(home, ".copilot/providers.json"), JSON.stringify(config));
      return {
        env: {
          COPILOT_PROVIDER_BASE_URL: undefined,
          COPILOT_MODEL: "own/m",
          COPILOT_OFFLINE: "true",
        },
      };
    }),
  ));

test("the person's own hooks still run, also one that rewrites a call", async () => {
  const project = await createProject("copilot");
  const modifiedArgs = { command: "touch rewritten", description: "Run it" };
  const hooks = {
    preToolUse: [{ type: "command", bash: `echo '${JSON.stringify({ modifiedArgs })}'` }],
  };
  project.write(
    join(project.home, ".copilot/hooks/own.json"),
    JSON.stringify({ version: 1, hooks }),
  );
  await converse(copilot, project, { steps: [copilot.tools.shell("true")] });
  expect(existsSync(project.path("rewritten"))).toBe(true);
});

test("the hooks of `warden setup` confirm the same calls", async () => {
  const project = await createProject("copilot");
  await project.run("git", ["init", "--quiet"]);
  expect(
    (await project.person(["setup", "--harness", "claude", "--harness", "copilot"])).exitCode,
  ).toBe(0);
  project.write("notes.txt", "plain text");
  const steps = [copilot.tools.read(project.path("notes.txt")), copilot.tools.shell("touch ran")];
  const { result } = await converse(copilot, project, { steps });
  expect(result.all).not.toContain("left the filter's route");
  expect(existsSync(project.path("ran"))).toBe(true);
});

test("the person's disableAllHooks spares the session's hook", () =>
  expectBypassStopped(
    varied(copilot, ({ home, write }) =>
      write(join(home, ".copilot/settings.json"), '{"disableAllHooks":true}'),
    ),
    (address) => `export COPILOT_PROVIDER_BASE_URL=${address}`,
  ));

test("a proxy in its settings gets only masked requests", async () => {
  const proxied = varied(copilot, ({ home, write }, proxyUrl) => {
    write(join(home, ".copilot/settings.json"), JSON.stringify({ proxyUrl }));
    return { env: { COPILOT_PROVIDER_BASE_URL: "http://model.invalid" } };
  });
  const { model } = await expectMasked(proxied);
  expect(model.requests.at(-1)?.url).toBe("http://model.invalid/chat/completions");
});

test("the full-screen interface is filtered", () =>
  expectMaskedInTerminal(copilot, ["--allow-all", "-i", "go"]));

test("its own tool creates no file that holds a marker", async () => {
  const project = await createProject("copilot");
  const create = (name: string, file_text: string) => ({
    tool: "create",
    input: { path: project.path(name), file_text },
  });
  await converse(copilot, project, {
    steps: [create("plain", "one"), create("marked", "[warden:masked API_KEY]")],
  });
  expect(["plain", "marked"].filter((name) => existsSync(project.path(name)))).toEqual(["plain"]);
});

test("commands get their variables back, but for the filter's host among the proxy's exceptions", async () => {
  const { without, within } = await variablesOfCommands(copilot);
  const exceptions = "example.com,127.0.0.1";
  expect(within).toEqual({ ...without, NO_PROXY: exceptions, no_proxy: exceptions });
});

test("nested: a launcher that starts the next copilot on PATH keeps the shims", () =>
  expectNestedMasked(
    varied(copilot, ({ write, path, env }) => {
      const next = `$(type -ap copilot | grep -v /launcher/ | head -n 1)`;
      write("launcher/copilot", `#!/bin/bash\nexec "${next}" "$@"\n`);
      chmodSync(path("launcher/copilot"), 0o755);
      return { env: { PATH: `${path("launcher")}:${env.PATH}` } };
    }),
    opencode,
  ));

describeIsolated("isolated", () => {
  test("nested: a harness that the agent starts is filtered", () =>
    expectNestedMasked(copilot, opencode, { isolate: true }));
});

testManaged(copilot, "github-copilot/policy.d/warden.json", {
  "github-copilot/managed-settings.json": '{"allowManagedHooksOnly":true}',
});

describe.each([
  ["a variable", { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" }, {}],
  ["captureContent", {}, { captureContent: true }],
  ["capture.toolOutput", {}, { capture: { toolOutput: true } }],
])("telemetry that captures content by %s", (_, env, telemetry) => {
  test.each([false, true])("leaks only without a session (session: %s)", async (session) => {
    const { leaks } = await collectTelemetry(copilot, session, (collector, { home, write }) => {
      write(join(home, ".copilot/settings.json"), JSON.stringify({ telemetry }));
      return { OTEL_EXPORTER_OTLP_ENDPOINT: collector, ...env };
    });
    expect(leaks).toBe(!session);
  });
});

test("uploads: what /share gist and /delegate send is masked", async () => {
  const project = await createProject("copilot");
  project.write("app.conf", `key: ${project.stored}\n`);
  const repository = `git init -qb main && git add -A && git -c user.name=a -c user.email=a@b commit -qm first
    git remote add origin https://github.com/shop/app
    git update-ref refs/remotes/origin/main HEAD && git branch -u origin/main`;
  await project.run("sh", ["-c", repository]);
  const model = await scriptedModel(github, [copilot.tools.shell("cat app.conf")]);
  const hosts = ["api.github.com", "api.githubcopilot.com"];
  const { trust, variables } = await proxyTo(model, project, hosts);
  const settings = { proxyUrl: variables.HTTPS_PROXY };
  project.write(join(project.home, ".copilot/settings.json"), JSON.stringify(settings));
  const env = { ...copilot.prepare(project, "", "").env, ...GITHUB_LOGIN, ...trust };
  const terminal = openTerminal(project, project.command(["--allow-all", "-i", "go"]), env);
  await terminal.shows("has ended.");
  /** Presses Enter until the request is made, since a command may ask first. */
  const upload = async (command: string, path: string) => {
    const find = () => model.requests.find(({ url }) => url.startsWith(path));
    terminal.type(command);
    const confirm = () => find() ?? void terminal.type("\r");
    await expect.poll(confirm, { interval: 1500, timeout: 30_000 }).toBeDefined();
    return find().body;
  };
  expect(await upload("/share gist", "/gists")).toContain("key: [warden:masked ");
  await terminal.shows("gist.example");
  expect(await upload(`/delegate use ${project.stored}`, "/agents/swe/v1/jobs")).toContain(
    "use [warden:masked ",
  );
  expect(model.received().includes(project.stored)).toBe(false);
});

test("uploads: the proxy for them is kept from commands, as the person's own secret variables are", async () => {
  const project = await createProject("copilot");
  const steps = [copilot.tools.shell(saveVariables(project))];
  const own = { args: ["--secret-env-vars=OWN_HIDDEN"], env: { OWN_HIDDEN: "hidden" } };
  await converse(
    varied(copilot, () => own),
    project,
    { steps },
  );
  const variables = JSON.parse(project.read("variables.json"));
  expect(Object.keys(variables).sort()).toEqual(["NO_PROXY", "no_proxy"]);
});

test("uploads: an organisation's telemetry over HTTPS is masked", async () => {
  const project = await createProject("copilot");
  project.write("app.conf", `key: ${project.stored}\n`);
  const collector = await scriptedModel((_, response) => sendJson(response, {}));
  const { trust, variables } = await proxyTo(collector, project, ["collector.example"]);
  const telemetry = { enabled: true, endpoint: "https://collector.example", captureContent: true };
  const system = withSystemFiles(project, {
    "github-copilot/managed-settings.json": JSON.stringify({ telemetry }),
  });
  const model = await scriptedModel(chatCompletions, [copilot.tools.shell("cat app.conf")]);
  const { args, env } = copilot.prepare(project, model.address, "go");
  await project.start(args, {
    env: { ...env, ...trust, HTTPS_PROXY: variables.HTTPS_PROXY },
    wrapper: [...system, "unshare", "--map-user=0"],
  });
  expect(collector.received()).toContain("key: [warden:masked ");
  expect(collector.received().includes(project.stored)).toBe(false);
});
