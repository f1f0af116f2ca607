import { statSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { describe, expect, test, vi } from "vitest";
import { planClaude } from "../../src/harness/claude/route.js";
import { planCodex } from "../../src/harness/codex/route.js";
import { createSandbox, madeUp } from "../support/sandbox.js";

// An organisation's files are at fixed paths, which a test must neither read nor write.
const system = vi.hoisted(() => ({ root: "" }));
vi.mock("../../src/os/files.js", async (original) => {
  const files = await original<typeof import("../../src/os/files.js")>();
  const moved = (file: string) => (/^\/(etc|Library)\//.test(file) ? system.root + file : file);
  return { ...files, readIfPresent: (file: string) => files.readIfPresent(moved(file)) };
});

type Files = Record<string, string | object>;
type Given = { args?: string[]; env?: Record<string, string>; files?: Files };

/** In names and contents, `~` is the home folder and PROJECT the project's. */
function requestFor({ args = [], env = {}, files = {} }: Given) {
  const box = createSandbox();
  system.root = box.root;
  for (const [name, content] of Object.entries(files)) {
    const text = typeof content === "string" ? content : JSON.stringify(content);
    box.write(
      name.replace(/^\//, `${box.root}/`).replace("~", box.home),
      text.replaceAll("PROJECT", box.project),
    );
  }
  const request = {
    args,
    env: { HOME: box.home, WARDEN_SESSION: "id", ...env },
    cwd: box.project,
    folder: box.temp,
    hook: ["/my tools/warden", "hook"],
    shims: "/shims",
    filtered: (upstream: string) => `filter:${upstream}`,
  };
  return { box, request };
}

const refusal = (words: string) =>
  expect.objectContaining({ code: "guard", message: expect.stringContaining(words) });

describe("Claude Code", () => {
  function plan(given: Given = {}) {
    const { box, request } = requestFor(given);
    const route = planClaude(request);
    return { ...route, box, settings: JSON.parse(box.read(route.args[1])) };
  }
  const base = (ANTHROPIC_BASE_URL: string) => ({ env: { ANTHROPIC_BASE_URL } });
  const USER = "~/.claude/settings.json";
  const PROJECT = ".claude/settings.json";
  const MANAGED = "/etc/claude-code/managed-settings.json";
  const trusted = { "~/.claude.json": { projects: { PROJECT: { hasTrustDialogAccepted: true } } } };

  test("pins the route in a private file, and not in the arguments", () => {
    const { args, env, pinned, settings, box } = plan({
      args: ["mcp", "list"],
      env: { no_proxy: "corp" },
    });
    expect(args).toEqual(["--settings", join(box.temp, "claude-settings.json"), "mcp", "list"]);
    expect(statSync(args[1]).mode & 0o777).toBe(0o600);
    const route = {
      ANTHROPIC_BASE_URL: "filter:https://api.anthropic.com",
      NO_PROXY: "corp,127.0.0.1",
      CLAUDE_CODE_USE_BEDROCK: "",
    };
    for (const variables of [env, pinned, settings.env]) expect(variables).toMatchObject(route);
    const hook = [{ matcher: "*", hooks: [{ command: "'/my tools/warden' hook" }] }];
    expect(settings).toMatchObject({
      disableAllHooks: false,
      hooks: { PreToolUse: hook, UserPromptSubmit: hook },
    });
  });

  test.each<[string, Given, string]>([
    ["the environment", {}, "env"],
    ["user settings", { files: { [USER]: base("user") } }, "user"],
    [
      "settings with a BOM and CRLF",
      { files: { [USER]: `\uFEFF${JSON.stringify(base("user"))}\r\n` } },
      "user",
    ],
    ["an empty file", { files: { [USER]: "" } }, "env"],
    [
      "a trusted project",
      { files: { [USER]: base("user"), [PROJECT]: base("project"), ...trusted } },
      "project",
    ],
    ["any project with -p", { args: ["-p"], files: { [PROJECT]: base("project") } }, "project"],
    ["no project that is not trusted", { files: { [PROJECT]: base("project") } }, "env"],
    [
      "only the chosen sources",
      { args: ["--setting-sources=project"], files: { [USER]: base("user") } },
      "env",
    ],
    [
      "the last --settings",
      { args: ["--settings", "{}", `--settings=${JSON.stringify(base("flag"))}`] },
      "flag",
    ],
  ])("takes the upstream from %s", (_, given, upstream) => {
    expect(plan({ ...base("env"), ...given }).env.ANTHROPIC_BASE_URL).toBe(`filter:${upstream}`);
  });

  test("says what it ignores in a project that is not trusted", () => {
    const { notes } = plan({
      files: { [PROJECT]: { env: { CLAUDE_CODE_USE_BEDROCK: "1", DEBUG: "1" } } },
    });
    expect(notes.filter((note) => note.includes("ignored"))).toEqual([
      expect.stringContaining("CLAUDE_CODE_USE_BEDROCK"),
    ]);
  });

  test("keeps the person's own --settings, with their paths anchored", () => {
    const own = {
      model: "opus",
      hooks: { PreToolUse: [{ matcher: "Bash" }], Stop: [{}] },
      permissions: { deny: ["Read(/notes)", "Read(//etc)", "Read(./here)", "Bash(/bin/rm *)"] },
      sandbox: { filesystem: { denyRead: ["./keys", "~/keys"] } },
    };
    const { args, settings, box } = plan({
      args: ["--settings", "conf/own.json", "go"],
      files: { "conf/own.json": own },
    });
    expect(args.slice(2)).toEqual(["go"]);
    expect(settings).toMatchObject({
      model: "opus",
      hooks: { PreToolUse: [{ matcher: "Bash" }, { matcher: "*" }], Stop: [{}] },
      permissions: { deny: own.permissions.deny.with(0, `Read(/${box.project}/conf/notes)`) },
      sandbox: { filesystem: { denyRead: [box.path("conf/keys"), "~/keys"] } },
    });
  });

  test.each<[string, Given]>([
    ["--bare", { args: ["-p", "--bare"] }],
    ["--cloud", { args: ["--cloud=fix it"] }],
    ["attach", { args: ["--model", "opus", "--verbose", "attach", "1"] }],
    ["CLAUDE_CODE_USE_BEDROCK", { env: { CLAUDE_CODE_USE_BEDROCK: "1" } }],
    ["CLAUDE_CODE_USE_VERTEX", { files: { [USER]: { env: { CLAUDE_CODE_USE_VERTEX: true } } } }],
    ["ANTHROPIC_BASE_URL", { files: { [MANAGED]: base("gateway") } }],
    ["NO_PROXY", { files: { [MANAGED]: { env: { NO_PROXY: "corp" } } } }],
    ["allowManagedHooksOnly", { files: { [MANAGED]: { allowManagedHooksOnly: true } } }],
    [
      "Team or Enterprise",
      { files: { "~/.claude/.credentials.json": { claudeAiOauth: { subscriptionType: "team" } } } },
    ],
    [
      "Team or Enterprise",
      { files: { "~/.claude.json": { oauthAccount: { organizationType: "claude_enterprise" } } } },
    ],
    ["holds some", { files: { "~/.claude/remote-settings.json": { permissions: {} } } }],
    ["settings.json is not a valid JSON object", { files: { [USER]: "[]" } }],
  ])("refuses, naming %s", (words, given) => {
    expect(() => plan(given)).toThrow(refusal(words));
  });

  test.each<[string, Given]>([
    ["a refused word as a value", { args: ["--add-dir", "agents"] }],
    [
      "a refused flag after --",
      { args: ["mcp", "add", "x", "--", "server", "--bare", "--settings"] },
    ],
    ["a provider that is switched off", { env: { CLAUDE_CODE_USE_BEDROCK: "0" } }],
    [
      "a Team login that has a gateway already",
      {
        ...base("https://gateway.test"),
        files: { "~/.claude/.credentials.json": { claudeAiOauth: { subscriptionType: "team" } } },
      },
    ],
  ])("accepts %s", (_, given) => {
    expect(plan(given).args.slice(2)).toEqual(given.args ?? []);
  });

  test("expects an organisation's harmless values in the hook", () => {
    const env = { NO_PROXY: "corp,127.0.0.1" };
    expect(plan({ files: { [MANAGED]: { env } } }).pinned).toMatchObject(env);
  });

  test("does not quote broken settings", () => {
    const secret = madeUp();
    const broken = () => plan({ args: ["--settings", `{"key": ${secret}}`] });
    expect(broken).toThrow(
      expect.objectContaining({ message: "--settings is not a valid JSON object" }),
    );
  });
});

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
