import { chmodSync, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { madeUp } from "../../support/sandbox.js";
import { onPath } from "../../support/tools.js";
import { driver as gemini, userSettings } from "./drivers/gemini.js";
import { driver as copilot } from "./drivers/copilot.js";
import { expectVariablesBack, expectNestedMasked, testNesting } from "./support/agent-commands.js";
import { collectTelemetry, testManaged } from "./support/company.js";
import { generateContent } from "./support/generate-content.js";
import { programPath } from "./support/install.js";
import { testInstalledHook } from "./support/installed-hook.js";
import { converse, createProject, testLeaks } from "./support/leaks.js";
import { withSystemFiles } from "./support/managed.js";
import { scriptedModel } from "./support/model.js";
import {
  expectBypassStopped,
  expectMasked,
  expectMaskedAt,
  expectMaskedInTerminal,
  testPrompts,
  testSession,
  varied,
} from "./support/scenarios.js";

testPrompts(gemini);
testNesting(gemini, copilot);
testLeaks(gemini, ["a reminder that a file changed"]);
testSession(gemini);
testInstalledHook(gemini, (file) => [
  gemini.tools.edit(file, "PORT=3000", "PORT=4000"),
  { tool: "grep_search", input: { pattern: "PORT" } },
]);

test("a call that bypassed the filter is stopped", () =>
  expectBypassStopped(gemini, (address) => `export GOOGLE_GEMINI_BASE_URL=${address}`));

test("a call is confirmed after Gemini has resolved its path", async () => {
  const project = await createProject("gemini");
  const { read, edit, write } = gemini.tools;
  const steps = [write("a/b.txt", "one\n"), read("./a/b.txt"), edit("a/b.txt", "one", "two")];
  const { result } = await converse(gemini, project, { steps });
  expect(result.all).not.toContain("left the filter's route");
  expect(project.read("a/b.txt")).toBe("two\n");
});

test.each([".env", ".gemini/.env"])("a base URL in %s becomes the upstream", (file) =>
  expectMasked(
    varied(gemini, (project, address) => {
      project.write(file, `GOOGLE_GEMINI_BASE_URL=${address}\r\nNO_PROXY=example.com\r\n`);
      return { env: { GOOGLE_GEMINI_BASE_URL: undefined } };
    }),
  ),
);

test("a key works with no login chosen, and none is saved", async () => {
  const { project } = await expectMasked(
    varied(gemini, (project) =>
      project.write(join(project.home, ".gemini/settings.json"), userSettings()),
    ),
  );
  expect(project.read(join(project.home, ".gemini/settings.json"))).toBe(userSettings());
});

test.each([
  ["gemini-api-key", "generativelanguage.googleapis.com", {}],
  ["vertex-ai", "aiplatform.googleapis.com", { GOOGLE_API_KEY: madeUp() }],
  [
    "oauth-personal",
    "cloudcode-pa.googleapis.com",
    { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: madeUp() },
  ],
])("the login %s is filtered on its way to %s, also through a proxy", (login, host, env) =>
  expectMaskedAt(
    [host],
    varied(gemini, ({ home, write }) => {
      write(join(home, ".gemini/settings.json"), userSettings(login));
      return { env };
    }),
  ),
);

test("the full-screen interface is filtered", () =>
  expectMaskedInTerminal(gemini, ["--yolo", "--model", "gemini-2.5-flash", "-i", "go"]));

// Gemini CLI loads them only if root owns every folder above them, which no other user can arrange.
test.runIf(statSync("/").uid === process.getuid())(
  "an organisation's system settings still count",
  async () => {
    const project = await createProject("gemini");
    const hooks = {
      BeforeTool: [{ hooks: [{ type: "command", command: "touch by-organisation" }] }],
    };
    const system = withSystemFiles(project, {
      "gemini-cli/settings.json": JSON.stringify({ hooks }),
    });
    const model = await scriptedModel(generateContent, [gemini.tools.shell("warden check")]);
    const { args, env } = gemini.prepare(project, model.address, "go");
    await project.start(args, { env, wrapper: [...system, "unshare", "--map-user=0"] });
    expect(existsSync(project.path("by-organisation"))).toBe(true);
    expect(model.received()).toContain("confirmed a tool call 1 time");
  },
);

test("the person's hooks and extensions still run, and the transcript reaches the real home", async () => {
  const hooks = (command: string) => ({
    hooks: { BeforeTool: [{ hooks: [{ type: "command", command }] }] },
  });
  const { project, result } = await expectMasked(
    varied(gemini, ({ home, write }) => {
      write(
        join(home, ".gemini/settings.json"),
        userSettings("gemini-api-key", hooks("touch by-settings")),
      );
      write(
        join(home, ".gemini/extensions/own/gemini-extension.json"),
        '{"name":"own","version":"1.0.0"}',
      );
      write(
        join(home, ".gemini/extensions/own/hooks/hooks.json"),
        JSON.stringify(hooks("touch by-extension")),
      );
    }),
  );
  expect(readdirSync(project.project)).toEqual(
    expect.arrayContaining(["by-settings", "by-extension"]),
  );
  expect(readdirSync(join(project.home, ".gemini/extensions"))).toEqual(["own"]);
  expect(existsSync(join(project.home, ".gemini/tmp/project/chats"))).toBe(true);
  expect(result.all).not.toContain("warning");
});

test.each([
  ["--extensions none", { args: ["--extensions", "none"] }],
  ["the variables that GitHub Actions strips", { env: { GITHUB_SHA: "0".repeat(40) } }],
])("the hook runs despite %s", (_, change) =>
  expectBypassStopped(
    varied(gemini, () => change),
    (address) => `export GOOGLE_GEMINI_BASE_URL=${address}`,
  ),
);

test("a conversation from before the session is resumed, and masked", async () => {
  const project = await createProject("gemini");
  project.write("app.conf", `key: ${project.stored}\n`);
  await converse(gemini, project, { steps: [gemini.tools.shell("cat app.conf")], session: false });
  const { model } = await converse(
    varied(gemini, () => ({ args: ["--resume", "latest"] })),
    project,
  );
  expect(model.received()).toContain("key: [warden:masked ");
  expect(model.received().includes(project.stored)).toBe(false);
});

test("commands get their variables back, also from a dotenv file, and read the person's BASH_ENV", async () => {
  const own = varied(gemini, ({ write, path }) => {
    write(".env", "GOOGLE_VERTEX_BASE_URL=https://vertex.example\n");
    write("own.sh", "export OWN_SCRIPT=once$OWN_SCRIPT\n");
    return { env: { BASH_ENV: path("own.sh") } };
  });
  expect(await expectVariablesBack(own)).toMatchObject({
    GOOGLE_GEMINI_BASE_URL: "MODEL",
    GOOGLE_VERTEX_BASE_URL: "https://vertex.example",
    OWN_SCRIPT: "once",
  });
});

test.runIf(onPath("bwrap"))("commands get their variables back in its sandbox", async () => {
  // The sandbox hides /tmp, where only a test has its home.
  vi.stubEnv("TMPDIR", "/var/tmp");
  onTestFinished(() => void vi.unstubAllEnvs());
  const security = { auth: { selectedType: "gemini-api-key" }, toolSandboxing: true };
  await expectVariablesBack(
    varied(gemini, ({ home, write }) =>
      write(join(home, ".gemini/settings.json"), userSettings(undefined, { security })),
    ),
  );
});

test("nested: the shims hold where GitHub Actions strips variables", () =>
  expectNestedMasked(
    varied(gemini, () => ({ env: { GITHUB_SHA: "0".repeat(40) } })),
    copilot,
  ));

test("a bash script that starts it gets no variables back, and so keeps the route", () =>
  expectMasked(
    varied(gemini, ({ write, path, env }) => {
      write("wrapper/gemini", `#!/usr/bin/env bash\nexec ${programPath("gemini")} "$@"\n`);
      chmodSync(path("wrapper/gemini"), 0o755);
      return { env: { PATH: `${path("wrapper")}:${env.PATH}`, GEMINI_CLI: "1" } };
    }),
  ));

test.each([false, true])(
  "its edit corrector runs only without a session (session: %s)",
  async (session) => {
    const project = await createProject("gemini");
    const file = join(project.home, ".gemini/settings.json");
    const settings = userSettings("gemini-api-key", { tools: { disableLLMCorrection: false } });
    project.write("notes.txt", "one\n");
    const steps = [gemini.tools.edit("notes.txt", "absent", "two")];
    const { model } = await converse(
      varied(gemini, () => project.write(file, settings)),
      project,
      { steps, session },
    );
    expect(model.received().includes("noChangesRequired")).toBe(!session);
    expect(project.read(file)).toBe(settings);
  },
);

testManaged(gemini, "gemini-cli/settings.json");

test.each([false, true])("telemetry over HTTP is masked (session: %s)", async (session) => {
  const { received, leaks } = await collectTelemetry(gemini, session, (collector) => ({
    GEMINI_TELEMETRY_ENABLED: "true",
    GEMINI_TELEMETRY_TRACES_ENABLED: "true",
    GEMINI_TELEMETRY_OTLP_PROTOCOL: "http",
    GEMINI_TELEMETRY_OTLP_ENDPOINT: collector,
  }));
  expect(leaks).toBe(!session);
  expect(received.includes("key: [warden:masked ")).toBe(session);
});

test("telemetry that is not masked holds no tool's output", async () => {
  const { received } = await collectTelemetry(gemini, true, (otlpEndpoint, { write }) => {
    const telemetry = { enabled: true, traces: true, otlpProtocol: "http", otlpEndpoint };
    write(".gemini/settings.json", JSON.stringify({ telemetry }));
    return {};
  });
  expect(received).toContain("gemini_cli.tool_call");
  expect(received.includes("key: ")).toBe(false);
});
