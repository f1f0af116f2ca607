import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { type Given, refusal, requestFor } from "./route-request.js";
import { planCodex } from "../../src/harness/codex/route.js";

describe("Codex", () => {
  function plan(given: Given = {}) {
    const route = planCodex(requestFor(given).request);
    const ours = route.args.filter(
      (arg, at) => route.args[at - 1] === "-c" && /^\w+=["{]/.test(arg),
    );
    const rest = route.args.slice(route.args.lastIndexOf(ours.at(-1)) + 1);
    return { ...route, rest, config: parse(ours.join("\n")) };
  }
  const CONFIG = "~/.codex/config.toml";
  const AUTH = "~/.codex/auth.json";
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
      "a workspace's own choice",
      { files: { [CONFIG]: 'openai_base_url = "eu"', ...chatgpt("enterprise") } },
      "eu",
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
  ])("takes the upstream from %s", (_, given, upstream) => {
    const { config, notes } = plan(given);
    expect(config.openai_base_url).toBe(`filter:${upstream}`);
    expect(notes).toEqual([]);
  });

  test("says which upstream it assumes when it finds no login", () => {
    expect(plan().notes).toEqual([expect.stringContaining("found no login")]);
  });

  test("pins every provider, also one that is not selected", () => {
    const files = {
      [CONFIG]: '[model_providers."a.b"]\nbase_url = "one"\n[model_providers.c]\nbase_url = "two"',
    };
    expect(plan({ files }).config).toMatchObject({
      model_provider: "openai",
      model_providers: { "a.b": { base_url: "filter:one" }, c: { base_url: "filter:two" } },
      feedback: { enabled: false },
    });
  });

  test("folds in the person's overrides of what it pins, and leaves the others in place", () => {
    const args = [
      "exec",
      "-c",
      "hooks.PreToolUse=[{hooks=[]}]",
      "-c",
      "model=o3",
      "-cfeatures.apps=false",
      "go",
    ];
    const { config, rest } = plan({ args });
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

  test.each([[[]], [["--no-daemon"]]])("passes --no-daemon once, given %j", (args) => {
    expect(plan({ args }).args.filter((arg) => arg === "--no-daemon")).toHaveLength(1);
  });

  test("hands the session's variables to shells and local MCP servers, and no others", () => {
    const toml = '[mcp_servers.local]\ncommand = "x"\n[mcp_servers.web]\nurl = "y"';
    const { config } = plan({ env: { OTHER: "1", PATH: "/bin" }, files: { [CONFIG]: toml } });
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
    ["amazon-bedrock", { files: { [CONFIG]: 'model_provider = "amazon-bedrock"' } }],
    ["region", { files: chatgpt("enterprise") }],
    [
      "NO_PROXY",
      { env: { http_proxy: "proxy" }, files: { "~/.codex/.env": "\uFEFFNO_PROXY=corp\r\n" } },
    ],
    [
      "openai_base_url",
      { files: { "/etc/codex/managed_config.toml": 'openai_base_url = "corp"' } },
    ],
    ["features.hooks", { files: { "/etc/codex/requirements.toml": "features.hooks = false" } }],
    [
      "allow_managed_hooks_only",
      { files: { "/etc/codex/requirements.toml": "allow_managed_hooks_only = true" } },
    ],
    ["config.toml:2: invalid TOML", { files: { [CONFIG]: "a = 1\nb = oops" } }],
    ["auth.json is not a valid JSON object", { files: { [AUTH]: "{" } }],
  ])("refuses, naming %s", (words, given) => {
    expect(() => plan(given)).toThrow(refusal(words));
  });

  test.each<[string, Given]>([
    ["a refused word as the prompt of exec", { args: ["exec", "queue"] }],
    ["another program's -c", { args: ["sandbox", "sh", "-c", "echo a=b"] }],
    ["a NO_PROXY in its .env with no proxy", { files: { "~/.codex/.env": "NO_PROXY=corp" } }],
    [
      "a policy about other things",
      { files: { "/etc/codex/requirements.toml": "features.apps = false" } },
    ],
  ])("accepts %s", (_, given) => {
    expect(plan(given).rest).toEqual(given.args ?? []);
  });
});
