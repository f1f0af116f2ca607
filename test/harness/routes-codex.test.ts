import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { type Given, PROXY, refusal, requestFor } from "./route-request.js";
import { planCodex } from "../../src/harness/codex/route.js";

describe("Codex", async () => {
  /** With an API key, unless the files have another login. */
  async function plan(given: Given = {}) {
    const files = { [AUTH]: { OPENAI_API_KEY: "made-up" }, ...given.files };
    const { request, proxies } = requestFor({ ...given, files });
    const route = await planCodex(request);
    const ours = route.args.filter(
      (arg, at) => route.args[at - 1] === "-c" && /^\w+=["{]/.test(arg),
    );
    const rest = route.args.slice(route.args.lastIndexOf(ours.at(-1)) + 1);
    return { ...route, proxies, rest, config: parse(ours.join("\n")) };
  }
  const CONFIG = "~/.codex/config.toml";
  const AUTH = "~/.codex/auth.json";
  const REQUIREMENTS = "/etc/codex/requirements.toml";
  const MANAGED = "/etc/codex/managed_config.toml";
  const GRPC = 'otel.exporter.otlp-grpc.endpoint = "https://collector"';
  const fetched = (contents: string) => ({
    "~/.codex/cloud-config-bundle-cache.json": {
      signed_payload: { bundle: { requirements_toml: { enterprise_managed: [{ contents }] } } },
    },
  });
  const chatgpt = (chatgpt_plan_type: string) => {
    const claims = Buffer.from(
      JSON.stringify({ "https://api.openai.com/auth": { chatgpt_plan_type } }),
    );
    return { [AUTH]: { tokens: { id_token: `e30.${claims.toString("base64url")}.c2ln` } } };
  };

  test.each<[string, Given, string]>([
    [
      "a key's login",
      { files: { [AUTH]: { OPENAI_API_KEY: "made-up" } } },
      "https://api.openai.com/v1",
    ],
    [
      "CODEX_API_KEY",
      { env: { CODEX_API_KEY: "made-up" }, files: chatgpt("plus") },
      "https://api.openai.com/v1",
    ],
    ["a ChatGPT login", { files: chatgpt("plus") }, "https://chatgpt.com/backend-api/codex"],
    [
      "a file with a BOM and CRLF",
      { files: { [CONFIG]: '\uFEFFopenai_base_url = "user"\r\n' } },
      "user",
    ],
    [
      "the settings, with no login",
      { files: { [CONFIG]: 'openai_base_url = "own"', [AUTH]: {} } },
      "own",
    ],
    [
      "a personal login, whatever an earlier workspace required",
      { files: { ...chatgpt("pro"), ...fetched("allow_managed_hooks_only = true") } },
      "https://chatgpt.com/backend-api/codex",
    ],
    [
      "a profile",
      { args: ["-pwork"], files: { "~/.codex/work.config.toml": 'openai_base_url = "work"' } },
      "work",
    ],
    [
      "a flag",
      {
        args: ["exec", "--config=openai_base_url=flag"],
        files: { [CONFIG]: 'openai_base_url = "user"' },
      },
      "flag",
    ],
  ])("takes the upstream from %s", async (_, given, upstream) => {
    const { config, notes } = await plan(given);
    expect(config.openai_base_url).toBe(`filter:${upstream}`);
    expect(notes).toEqual([]);
  });

  test.each<[string, Given, string[]]>([
    ["a Business login", { files: chatgpt("team") }, []],
    ["a plan that is new to warden", { files: chatgpt("finserv") }, []],
    ["no visible login", { files: { [AUTH]: {} } }, []],
    ["the keyring", { files: { [CONFIG]: 'cli_auth_credentials_store = "keyring"' } }, []],
    ["an access token", { env: { CODEX_ACCESS_TOKEN: "made-up" } }, []],
    ["Bedrock", { args: ["-c", "model_provider=amazon-bedrock"] }, []],
    ["a server", { args: ["app-server", "--listen=stdio://"] }, []],
    [
      "a workspace with its own address",
      { files: { [CONFIG]: 'openai_base_url = "https://eu"', ...chatgpt("enterprise") } },
      ["https://eu"],
    ],
    [
      "a managed gateway",
      { files: { [MANAGED]: 'openai_base_url = "https://corp"' } },
      ["https://corp"],
    ],
    [
      "a damaged copy of a workspace's policy",
      { files: { ...chatgpt("edu"), "~/.codex/cloud-config-bundle-cache.json": "{" } },
      [],
    ],
  ])("goes by the proxy for %s", async (_, given, gateways) => {
    const { config, env, proxies } = await plan(given);
    expect(proxies).toMatchObject([{ gateways }]);
    expect(env.HTTPS_PROXY).toBe(PROXY);
    expect(config).not.toHaveProperty("openai_base_url");
    expect(config).not.toHaveProperty("model_provider");
    expect(config.feedback).toEqual({ enabled: false });
  });

  test("keeps the system's proxy from beating the session's", async () => {
    const files = { [CONFIG]: "features.respect_system_proxy = true", ...chatgpt("edu") };
    const { config, notes } = await plan({ files });
    expect(config.features.respect_system_proxy).toBe(false);
    expect(notes).toEqual([expect.stringContaining("respect_system_proxy")]);
  });

  test("switches off telemetry over gRPC, and says so", async () => {
    const { config, notes } = await plan({ files: { [CONFIG]: GRPC } });
    expect(config.otel).toEqual({ exporter: "none", trace_exporter: "none" });
    expect(notes).toEqual([expect.stringContaining("otel export is off")]);
  });

  test("pins every provider, also one that is not selected", async () => {
    const files = {
      [CONFIG]: '[model_providers."a.b"]\nbase_url = "one"\n[model_providers.c]\nbase_url = "two"',
    };
    expect((await plan({ files })).config).toMatchObject({
      model_provider: "openai",
      model_providers: { "a.b": { base_url: "filter:one" }, c: { base_url: "filter:two" } },
      feedback: { enabled: false },
    });
  });

  test("folds in the person's overrides of what it pins, and leaves the others in place", async () => {
    const args = [
      "exec",
      "-c",
      "hooks.PreToolUse=[{hooks=[]}]",
      "-c",
      "model=o3",
      "-cfeatures.apps=false",
      "go",
    ];
    const { config, rest } = await plan({ args });
    expect(rest).toEqual(["exec", "-c", "model=o3", "go"]);
    expect(config.features).toEqual({ apps: false, hooks: true });
    expect(config.hooks.PreToolUse).toMatchObject([
      { hooks: [] },
      { hooks: [{ command: "'/my tools/warden' hook" }] },
    ]);
    expect(Object.keys(config.hooks.state)).toEqual([
      expect.stringMatching(/:pre_tool_use:1:0$/),
      expect.stringMatching(/:user_prompt_submit:0:0$/),
    ]);
  });

  test.each([[[]], [["--no-daemon"]]])("passes --no-daemon once, given %j", async (args) => {
    expect((await plan({ args })).args.filter((arg) => arg === "--no-daemon")).toHaveLength(1);
  });

  test("hands the session's variables to shells and local MCP servers, and no others", async () => {
    const toml = '[mcp_servers.local]\ncommand = "x"\n[mcp_servers.web]\nurl = "y"';
    const { config } = await plan({ env: { OTHER: "1", PATH: "/bin" }, files: { [CONFIG]: toml } });
    expect(config.shell_environment_policy).toEqual({
      set: { WARDEN_SESSION: "id", PATH: "/shims:/bin" },
      exclude: ["NO_PROXY"],
    });
    expect(config.mcp_servers).toEqual({ local: { env: { WARDEN_SESSION: "id" } } });
  });

  test.each<[string, Given]>([
    ["--remote", { args: ["resume", "--remote", "unix://"] }],
    ["--oss", { args: ["--oss"] }],
    ["queue", { args: ["-m", "o3", "--search", "queue"] }],
    ["--disable hooks", { args: ["--disable", "hooks"] }],
    ["app-server daemon", { args: ["app-server", "daemon", "start"] }],
    ["app-server proxy", { args: ["app-server", "--analytics-default-enabled", "proxy"] }],
    ["--listen", { args: ["app-server", "--listen", "unix://"] }],
    ["--remote-control", { args: ["app-server", "--remote-control"] }],
    [
      "gcp",
      { files: { [CONFIG]: 'model_provider = "gcp"\nmodel_providers.gcp.project_id = "a"' } },
    ],
    ["https_proxy", { files: { "~/.codex/.env": "https_proxy=corp", ...chatgpt("edu") } }],
    [
      "HTTP_PROXY",
      { files: { "~/.codex/.env": "HTTP_PROXY=corp", [MANAGED]: 'openai_base_url = "http://a"' } },
    ],
    ["otel.exporter", { files: { [REQUIREMENTS]: GRPC } }],
    [
      "allow_managed_hooks_only in",
      { files: { ...chatgpt("edu"), ...fetched("allow_managed_hooks_only = true") } },
    ],
    [
      "NO_PROXY",
      { env: { http_proxy: "proxy" }, files: { "~/.codex/.env": "\uFEFFNO_PROXY=corp\r\n" } },
    ],
    ["features.hooks", { files: { [REQUIREMENTS]: "features.hooks = false" } }],
    ["allow_managed_hooks_only", { files: { [REQUIREMENTS]: "allow_managed_hooks_only = true" } }],
    ["config.toml:2: invalid TOML", { files: { [CONFIG]: "a = 1\nb = oops" } }],
    ["auth.json is not a valid JSON object", { files: { [AUTH]: "{" } }],
  ])("refuses, naming %s", async (words, given) => {
    await expect(plan(given)).rejects.toThrow(refusal(words));
  });

  test.each<[string, Given]>([
    ["a refused word as the prompt of exec", { args: ["exec", "queue"] }],
    ["another program's -c", { args: ["sandbox", "sh", "-c", "echo a=b"] }],
    [
      "an HTTP_PROXY in its .env with no plain gateway",
      { files: { "~/.codex/.env": "HTTP_PROXY=corp", ...chatgpt("edu") } },
    ],
    ["a NO_PROXY in its .env with no proxy", { files: { "~/.codex/.env": "NO_PROXY=corp" } }],
    ["a policy about other things", { files: { [REQUIREMENTS]: "features.apps = false" } }],
  ])("accepts %s", async (_, given) => {
    expect((await plan(given)).rest).toEqual(given.args ?? []);
  });
});
