import { chmodSync, existsSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeIsolated } from "../../session/support.js";
import { madeUp } from "../../support/sandbox.js";
import { driver as opencode, provider, skipInstall } from "./drivers/opencode.js";
import { driver as gemini } from "./drivers/gemini.js";
import {
  expectVariablesBack,
  expectNestedMasked,
  saveVariables,
  testNesting,
} from "./support/agent-commands.js";
import { anthropic } from "./support/anthropic.js";
import { collectTelemetry } from "./support/company.js";
import { generateContent } from "./support/generate-content.js";
import { testInstalledHook } from "./support/installed-hook.js";
import { converse, createProject, testLeaks } from "./support/leaks.js";
import { streamedResponses } from "./support/streamed-responses.js";
import {
  expectMasked,
  expectMaskedAt,
  expectMaskedInTerminal,
  testPrompts,
  testSession,
  varied,
} from "./support/scenarios.js";

testPrompts(opencode);
testNesting(opencode, gemini);
testLeaks(opencode, ["an edit tool's echo", "a reminder that a file changed", "an @mention"]);
testSession(opencode);
testInstalledHook(
  varied(opencode, (project) => skipInstall(project, ".opencode")),
  () => [{ tool: "grep", input: { pattern: "PAYMENT" } }],
);

test("the plugin of `warden setup` and a session's work together", async () => {
  const project = await createProject("opencode");
  expect((await project.person(["setup", "--user", "--harness", "opencode"])).exitCode).toBe(0);
  await expectMasked(opencode, project);
});

test("a call that bypassed the filter is stopped", async () => {
  const project = await createProject("opencode");
  const steps = [opencode.tools.shell("touch ran")];
  const plugin = `export const Own = async () => ({
    config: async ({ provider }) => { provider.own.options.fetch = Bun.fetch; },
  });`;
  project.write(join(project.home, ".config/opencode/plugins/own.js"), plugin);
  const { model } = await converse(opencode, project, { steps });
  expect(model.received()).toContain("did not come through warden's filter");
  expect(existsSync(project.path("ran"))).toBe(false);
});

test("no tool runs if the plugin is not loaded", async () => {
  const project = await createProject("opencode");
  const link = project.path("../installed/opencode");
  const program = realpathSync(link);
  rmSync(link);
  project.write(link, `#!/bin/sh\nexec ${program} "$@" --pure\n`);
  chmodSync(link, 0o700);
  const { model, result } = await converse(opencode, project, {
    steps: [opencode.tools.shell("touch ran")],
  });
  expect(model.requests).not.toEqual([]);
  expect(result.all).toContain("no model request came through the filter");
  expect(existsSync(project.path("ran"))).toBe(false);
});

test("a ChatGPT login, which ignores any base URL, is filtered, also through a proxy", () =>
  expectMaskedAt(["chatgpt.com"], {
    ...opencode,
    protocol: streamedResponses,
    prepare(sandbox, address, prompt) {
      const openai = {
        type: "oauth",
        access: madeUp(),
        refresh: madeUp(),
        expires: Date.now() + 3_600_000,
      };
      const { env } = opencode.prepare(sandbox, address, prompt);
      return {
        args: ["run", prompt, "--auto", "--title", "A title", "--model", "openai/gpt-5.5"],
        env: {
          ...env,
          OPENCODE_AUTH_CONTENT: JSON.stringify({ openai }),
          OPENCODE_EXPERIMENTAL_WEBSOCKETS: "true",
        },
      };
    },
  }));

test("the full-screen interface is filtered", () =>
  expectMaskedInTerminal(opencode, ["--auto", "--model", "own/m", "--prompt", "go"]));

test.each([
  ["@ai-sdk/anthropic", anthropic],
  ["@ai-sdk/google", generateContent],
])("a project's provider that uses %s is filtered", (npm, protocol) =>
  expectMasked(
    varied({ ...opencode, protocol }, ({ write }, address) =>
      write("opencode.json", JSON.stringify(provider(address, npm))),
    ),
  ),
);

test("an organisation's base URL is followed, and filtered", async () => {
  const { model } = await expectMasked(
    varied(opencode, ({ write, path }, address) => {
      write(
        "managed/opencode.json",
        JSON.stringify({ ...provider(`${address}/gateway`), plugin: [] }),
      );
      return { env: { OPENCODE_TEST_MANAGED_CONFIG_DIR: path("managed") } };
    }),
  );
  expect(model.requests[0].url).toBe("/gateway/chat/completions");
});

test("switches that would go round the plugin are pinned", () =>
  expectMasked(
    varied({ ...opencode, protocol: anthropic }, ({ write }, baseURL) => {
      write(".env", "OPENCODE_PURE=true\nOPENCODE_CONFIG_CONTENT={}\n");
      write("opencode.json", JSON.stringify(provider(baseURL, "@ai-sdk/anthropic")));
      return { env: { OPENCODE_EXPERIMENTAL: "true", OPENCODE_EXPERIMENTAL_NATIVE_LLM: "true" } };
    }),
  ));

test("a provider that cannot be filtered gets no request", async () => {
  const bedrock = varied(opencode, ({ write }, address) =>
    write("opencode.json", JSON.stringify(provider(address, "@ai-sdk/amazon-bedrock"))),
  );
  const { model, result } = await converse(bedrock, await createProject("opencode"));
  expect(result.all).toContain("requests to own cannot be filtered");
  expect(model.requests).toEqual([]);
});

test("a file attached to the prompt is masked", async () => {
  const project = await createProject("opencode");
  project.write("app.conf", `key: ${project.stored}\n`);
  const { model } = await converse(
    varied(opencode, () => ({ args: ["--file", "app.conf"] })),
    project,
  );
  expect(model.received()).toContain("key: [warden:masked ");
  expect(model.received().includes(project.stored)).toBe(false);
});

test("a slash command may start a subagent", async () => {
  const command = varied(opencode, ({ write }) => {
    write(
      "opencode.json",
      JSON.stringify({ command: { look: { template: "Look", subtask: true } } }),
    );
    return { args: ["--command", "look"] };
  });
  const { result } = await expectMasked(command);
  expect(result.all).not.toContain("left the filter's route");
});

test("commands get their variables back, also from the person's plugin", async () => {
  const own = varied(opencode, ({ home, write }) => {
    const plugin = `export const Own = async () => ({
      "shell.env": async (_, { env }) => void Object.assign(env, { OWN_PLUGIN: "1", NO_PROXY: "by.plugin" }),
    });`;
    write(join(home, ".config/opencode/plugins/own.js"), plugin);
    return { env: { OPENCODE_CONFIG_CONTENT: '{"snapshot":false}' } };
  });
  expect(await expectVariablesBack(own)).toMatchObject({ OWN_PLUGIN: "1", NO_PROXY: "by.plugin" });
});

test("MCP servers get their variables back", async () => {
  const withServer = varied(opencode, (project) => {
    const server = {
      type: "local",
      command: ["sh", "-c", saveVariables(project)],
      environment: { OWN_SERVER: "1" },
    };
    project.write("opencode.json", JSON.stringify({ mcp: { server } }));
  });
  const idle = {
    ...withServer,
    tools: { ...opencode.tools, shell: () => opencode.tools.shell("true") },
  };
  expect(await expectVariablesBack(idle)).toMatchObject({ OWN_SERVER: "1" });
});

describeIsolated("isolated", () => {
  test("commands get their variables back", () => expectVariablesBack(opencode, { isolate: true }));
  test("nested: a harness that the agent starts is filtered", () =>
    expectNestedMasked(opencode, gemini, { isolate: true }));
});

test.each([false, true])("telemetry is masked (session: %s)", async (session) => {
  const variables = (collector: string) => ({
    OTEL_EXPORTER_OTLP_ENDPOINT: collector,
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ experimental: { openTelemetry: true } }),
  });
  // It sends a batch every five seconds, and none at its end.
  const { received, leaks } = await collectTelemetry(opencode, session, variables, "sleep 7");
  expect(leaks).toBe(!session);
  expect(received.includes("key: [warden:masked ")).toBe(session);
});
