// The routes of Gemini CLI, Copilot CLI and OpenCode. test/harnesses/ has the real programs.
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { saveLinkedHome } from "../../src/harness/gemini/linked-home.js";
import { findHarness } from "../../src/harness/harnesses.js";
import { mockServer } from "../support/mock-server.js";
import { createSandbox, madeUp } from "../support/sandbox.js";
import { startSession } from "../session/support.js";

interface Given {
  args?: string[];
  env?: Record<string, string>;
  /** `~/` is the home folder. Anything but a string is written as JSON. */
  files?: Record<string, unknown>;
}

async function plan(program: string, { args = [], env = {}, files = {} }: Given = {}) {
  const box = createSandbox();
  const at = (name: string) => box.path(name.replace(/^~/, box.home));
  for (const [name, content] of Object.entries(files)) {
    const text = typeof content === "string" ? content : JSON.stringify(content);
    box.write(at(name), text.replaceAll("PROJECT", box.project));
  }
  const planRoute = await findHarness(program).session.loadRoute();
  const proxied: string[] = [];
  const route = await planRoute({
    args,
    env: { HOME: box.home, GEMINI_CLI_SYSTEM_SETTINGS_PATH: at("system/settings.json"), ...env },
    cwd: box.project,
    folder: box.temp,
    hook: ["/my tools/warden", "hook", program],
    shims: join(box.temp, "warden-shims"),
    filtered: (upstream) => `filter:${upstream}`,
    relay: () => "filter:relay",
    gateways: [],
    proxy: async ({ gateways }) => {
      proxied.push(...gateways);
      return { address: "http://session-proxy", authority: "" };
    },
  });
  return { ...box, ...route, at, proxied };
}

test.each(["gemini", "copilot", "opencode"])(
  "%s bypasses a proxy, and has no address in its arguments",
  async (program) => {
    const { env, args } = await plan(program, {
      args: ["--model", "m"],
      env: { no_proxy: "example.com", HTTPS_PROXY: "http://own-proxy" },
    });
    expect(env).toMatchObject({
      NO_PROXY: "example.com,127.0.0.1",
      no_proxy: "example.com,127.0.0.1",
    });
    expect(args.slice(-2)).toEqual(["--model", "m"]);
    expect(args.join()).not.toContain("filter:");
  },
);

test.each<[string, string, Given]>([
  ["gemini", "--sandbox", { args: ["--sandbox"] }],
  [
    "gemini",
    "telemetry.logPrompts",
    { files: { "system/settings.json": { telemetry: { enabled: true, logPrompts: true } } } },
  ],
  [
    "copilot",
    "OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE",
    {
      env: { OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: "client.pem" },
      files: { "~/.copilot/settings.json": { telemetry: { captureContent: true } } },
    },
  ],
  ["gemini", "GEMINI_SANDBOX", { env: { GEMINI_SANDBOX: "docker" } }],
  [
    "gemini",
    "system/settings.json runs",
    { files: { "system/settings.json": { tools: { sandbox: true } } } },
  ],
  [
    "gemini",
    "hooksConfig.enabled",
    { files: { ".gemini/settings.json": { hooksConfig: { enabled: false } } } },
  ],
  [
    "gemini",
    "allowedExtensions",
    { files: { "system/system-defaults.json": { security: { allowedExtensions: ["x"] } } } },
  ],
  ["gemini", "not a valid JSON object", { files: { "~/.gemini/settings.json": "{" } }],
  ["copilot", "--connect", { args: ["--connect=1"] }],
  ["copilot", "--share-gist", { args: ["-p", "go", "--share-gist"] }],
  ["copilot", "COPILOT_PROVIDER_GHES_HOST", { env: { COPILOT_PROVIDER_GHES_HOST: "example.com" } }],
  [
    "copilot",
    "copilotUrl",
    { files: { "~/.copilot/settings.json": { copilotUrl: "https://example.com" } } },
  ],
  [
    "copilot",
    "disableAllHooks",
    { files: { ".github/copilot/settings.local.json": { disableAllHooks: true } } },
  ],
  [
    "copilot",
    "disableAllHooks",
    { args: ["-C", "a"], files: { "a/.claude/settings.json": { disableAllHooks: true } } },
  ],
  [
    "copilot",
    "no baseUrl",
    { files: { "~/.copilot/providers.json": { providers: [{ name: "own" }] } } },
  ],
  ["opencode", "opencode attach", { args: ["--print-logs", "attach", "http://127.0.0.1:1"] }],
  ["opencode", "--attach", { args: ["run", "--attach", "http://127.0.0.1:1"] }],
  ["opencode", "--pure", { args: ["--pure"] }],
  ["opencode", "OPENCODE_PURE", { env: { OPENCODE_PURE: "1" } }],
  ["opencode", "not a valid JSON object", { env: { OPENCODE_CONFIG_CONTENT: "[]" } }],
])("%s is refused, naming %s", async (program, cause, given) => {
  await expect(plan(program, given)).rejects.toMatchObject({
    code: "guard",
    message: expect.stringContaining(cause),
  });
});

describe("Gemini CLI", () => {
  const DEFAULT = "https://generativelanguage.googleapis.com";
  const dotenv = "GOOGLE_GEMINI_BASE_URL=https://own.example\r\n";
  const trusted = { "~/.gemini/trustedFolders.json": { PROJECT: "TRUST_FOLDER" } };

  test.each<[string, string, Given]>([
    [
      "a trusted project's dotenv file",
      "https://own.example",
      { files: { ...trusted, ".env": dotenv } },
    ],
    [
      "the home's dotenv file",
      "https://own.example",
      { args: ["--skip-trust"], files: { "~/.gemini/.env": dotenv } },
    ],
    ["an untrusted project's dotenv file", DEFAULT, { files: { ".env": dotenv } }],
    [
      "a distrusted project in a trusted folder",
      DEFAULT,
      {
        files: {
          ".env": dotenv,
          "~/.gemini/trustedFolders.json": { "/": "TRUST_FOLDER", PROJECT: "DO_NOT_TRUST" },
        },
      },
    ],
    [
      "a project that vouches for itself",
      DEFAULT,
      {
        files: {
          ".env": dotenv,
          ".gemini/settings.json": { security: { folderTrust: { enabled: false } } },
        },
      },
    ],
    [
      "a dotenv file that another hides",
      DEFAULT,
      { files: { ...trusted, ".gemini/.env": "A=1", ".env": dotenv } },
    ],
    ["a folder named .env", DEFAULT, { files: { ...trusted, ".env/bin/python": "" } }],
    [
      "a variable and a dotenv file",
      "https://set.example",
      {
        env: { GOOGLE_GEMINI_BASE_URL: "https://set.example" },
        files: { ...trusted, ".env": dotenv },
      },
    ],
  ])("with %s the upstream is %s", async (_, upstream, given) => {
    expect((await plan("gemini", given)).env.GOOGLE_GEMINI_BASE_URL).toBe(`filter:${upstream}`);
  });

  test.each([
    ["europe-west4", "europe-west4-aiplatform.googleapis.com"],
    ["eu", "aiplatform.eu.rep.googleapis.com"],
    ["global", "aiplatform.googleapis.com"],
    ["example.com/", "aiplatform.googleapis.com"],
  ])("Vertex AI in %s is at %s", async (GOOGLE_CLOUD_LOCATION, host) => {
    const { env } = await plan("gemini", { env: { GOOGLE_CLOUD_LOCATION } });
    expect(env.GOOGLE_VERTEX_BASE_URL).toBe(`filter:https://${host}`);
  });

  test("a chosen login stays, also in a file with a BOM and comments", async () => {
    const env = { GEMINI_API_KEY: madeUp() };
    const settings =
      '\uFEFF// Mine\r\n{ "security": { "auth": { "selectedType": "oauth-personal" } } }\r\n';
    const chosen = await plan("gemini", { env, files: { "~/.gemini/settings.json": settings } });
    expect(chosen.env.GEMINI_CLI_AUTH_OVERRIDE).toBeUndefined();
    expect((await plan("gemini", { env })).env.GEMINI_CLI_AUTH_OVERRIDE).toBe("gemini-api-key");
  });

  test.each([
    [true, {}],
    [true, { target: "gcp", useCollector: true }],
    [false, { target: "gcp" }],
    [false, { otlpProtocol: "grpc" }],
    [false, { outfile: "log.json" }],
    [false, { otlpEndpoint: "https://$COLLECTOR" }],
    [false, { enabled: false }],
  ])("telemetry is masked (%s) or logs no prompts, with %j", async (isMasked, more) => {
    const otlpEndpoint = "https://collector.example";
    const telemetry = { enabled: true, otlpProtocol: "http", otlpEndpoint, ...more };
    const { env } = await plan("gemini", { files: { "system/settings.json": { telemetry } } });
    expect(env.GEMINI_TELEMETRY_OTLP_ENDPOINT).toBe(
      isMasked ? `filter:${otlpEndpoint}` : undefined,
    );
    expect(env.GEMINI_TELEMETRY_LOG_PROMPTS).toBe(isMasked ? undefined : "false");
  });

  const HOME_FILES = {
    "~/.gemini/settings.json": "{}",
    "~/.gemini/oauth_creds.json": "{}",
    "~/.gemini/GEMINI.md": "Hi",
  };

  test("what it saves reaches the real home, and the hook does not", async () => {
    const { env, write, read, at } = await plan("gemini", { files: HOME_FILES });
    const linked = (name: string) => join(env.GEMINI_CLI_HOME, ".gemini", name);
    expect(read(linked("GEMINI.md"))).toBe("Hi");
    write(linked("new"), '{"saved":true}');
    renameSync(linked("new"), linked("settings.json"));
    write(linked("tmp/chat.json"), "chat");
    rmSync(linked("oauth_creds.json"));
    rmSync(linked("GEMINI.md"));
    saveLinkedHome(dirname(env.GEMINI_CLI_HOME));
    expect(read(at("~/.gemini/settings.json"))).toBe('{"saved":true}');
    expect(read(at("~/.gemini/tmp/chat.json"))).toBe("chat");
    expect(readdirSync(at("~/.gemini")).sort()).toEqual(["GEMINI.md", "settings.json", "tmp"]);
  });

  test("a linked home that was wiped logs nobody out", async () => {
    const { env, at } = await plan("gemini", { files: HOME_FILES });
    rmSync(env.GEMINI_CLI_HOME, { recursive: true });
    saveLinkedHome(dirname(env.GEMINI_CLI_HOME));
    expect(existsSync(at("~/.gemini/oauth_creds.json"))).toBe(true);
  });
});

describe("Copilot CLI", () => {
  const cache = (...hosts: string[]) => ({
    "~/.cache/copilot/copilot-user-cache.json": {
      copilotUserCache: {
        ...hosts.map((host) => ({ response: { endpoints: { api: `https://${host}` } } })),
      },
    },
  });

  test.each<[string, Given]>([
    ["api.githubcopilot.com", {}],
    ["api.business.githubcopilot.com", { files: cache("api.business.githubcopilot.com") }],
    [
      "api.githubcopilot.com",
      { files: cache("api.business.githubcopilot.com", "api.individual.githubcopilot.com") },
    ],
    ["copilot-api.acme.ghe.com", { env: { GH_HOST: "acme.ghe.com" } }],
    [
      "copilot-api.acme.ghe.com",
      {
        files: { "~/.copilot/config.json": { lastLoggedInUser: { host: "https://acme.ghe.com" } } },
      },
    ],
    ["own.example", { env: { COPILOT_API_URL: "https://own.example" } }],
  ])("GitHub's models and MCP server are at %s", async (host, given) => {
    const { env } = await plan("copilot", given);
    expect(env.COPILOT_API_URL).toBe(`filter:https://${host}`);
    expect(env.GITHUB_MCP_URL_OVERRIDE).toBe(`https://${host}/mcp`);
  });

  test.each<[string[], Given]>([
    [["https://api.github.com"], {}],
    [["https://api.acme.ghe.com"], { env: { GH_HOST: "acme.ghe.com" } }],
    [[], { env: { https_proxy: "http://own-proxy" } }],
  ])("its uploads to %j go through the proxy", async (addresses, given) => {
    expect((await plan("copilot", given)).proxied).toEqual(addresses);
  });

  test("every provider of the person's own is filtered", async () => {
    const config = {
      providers: [{ name: "own", baseUrl: "https://a.example" }],
      models: [{ id: "m" }],
    };
    const { env, read } = await plan("copilot", {
      env: { COPILOT_PROVIDER_BASE_URL: "https://b.example" },
      files: { "~/.copilot/providers.json": config },
    });
    expect(env.COPILOT_PROVIDER_BASE_URL).toBe("filter:https://b.example");
    expect(JSON.parse(read(env.COPILOT_PROVIDERS_CONFIG))).toEqual({
      ...config,
      providers: [{ name: "own", baseUrl: "filter:https://a.example" }],
    });
  });

  test("the hook is for every tool", async () => {
    const { args, read } = await plan("copilot");
    const { hooks } = JSON.parse(read(join(args[args.indexOf("--plugin-dir") + 1], "hooks.json")));
    expect(hooks.preToolUse).toEqual([
      { type: "command", bash: "'/my tools/warden' hook copilot", timeoutSec: 10 },
    ]);
  });
});

describe("OpenCode", () => {
  test("settings in the environment are kept", async () => {
    const OPENCODE_CONFIG_CONTENT =
      '{ "model": "a/b", /* mine */ "plugin": ["own"], "share": "auto", }';
    const { env } = await plan("opencode", { env: { OPENCODE_CONFIG_CONTENT } });
    expect(JSON.parse(env.OPENCODE_CONFIG_CONTENT)).toEqual({
      model: "a/b",
      permission: { "**": "deny" },
      plugin: ["own", expect.stringMatching(/^file:/)],
      share: "disabled",
    });
  });

  test("the plugin masks model requests alone, and stops a call that no model made", async () => {
    const box = createSandbox({
      lanes: [{ id: "api", path: "shop/api", env: { API_KEY: "value" } }],
    });
    const secret = madeUp();
    await box.put("api", secret);
    const received = {};
    const server = await mockServer(async (request, response) => {
      received[request.url] = (await buffer(request)).toString();
      response.end('{"id":"call_1"}');
    });
    const { env, inside } = await startSession(box, { name: "opencode" });
    const plugin = fileURLToPath(JSON.parse(env.OPENCODE_CONFIG_CONTENT).plugin[0]);
    const { stdout } = await inside(
      "node --input-type=module",
      `const hooks = await (await import(${JSON.stringify(plugin)})).WardenSession({ directory: process.cwd() });
      const [headers, body] = [{}, '{"input":"${secret}"}'];
      await hooks["chat.headers"]({ model: { api: { npm: "@ai-sdk/openai" } } }, { headers });
      await (await fetch("${server.address}/model?a=1", { method: "POST", headers, body })).text();
      await fetch("${server.address}/login", { method: "POST", body });
      for (const callID of ["call_1", "call_2"])
        await hooks["tool.execute.before"]({ tool: "bash", callID }, { args: { command: "true" } })
          .then(() => console.log(callID, "runs"), ({ message }) => console.log(callID, message));`,
    );
    expect(received["/model?a=1"]).toContain("[warden:masked ");
    expect(received["/login"]).toContain(secret);
    expect(stdout).toMatch(/call_1 runs\ncall_2 .*did not come through/);
  });
});
