import { statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type Given, PROXY, refusal, requestFor } from "./route-request.js";
import { planClaude } from "../../src/harness/claude/route.js";
import { managedSettings } from "../../src/harness/setup/managed.js";
import { madeUp } from "../support/sandbox.js";

describe("Claude Code", () => {
  async function plan(given: Given = {}) {
    const { box, request, proxies } = requestFor(given);
    const route = await planClaude(request);
    return { ...route, box, proxies, settings: JSON.parse(box.read(route.args[1])) };
  }
  const base = (ANTHROPIC_BASE_URL: string) => ({ env: { ANTHROPIC_BASE_URL } });
  const USER = "~/.claude/settings.json";
  const PROJECT = ".claude/settings.json";
  const MANAGED = "/etc/claude-code/managed-settings.json";
  const login = (subscriptionType: string) => ({
    "~/.claude/.credentials.json": { claudeAiOauth: { subscriptionType } },
  });
  const telemetry = (OTEL_EXPORTER_OTLP_PROTOCOL: string) => ({
    OTEL_LOG_USER_PROMPTS: "1",
    OTEL_LOGS_EXPORTER: "otlp",
    OTEL_EXPORTER_OTLP_ENDPOINT: "https://collector.test",
    OTEL_EXPORTER_OTLP_PROTOCOL,
  });
  const trusted = { "~/.claude.json": { projects: { PROJECT: { hasTrustDialogAccepted: true } } } };

  test("pins the route in a private file, and not in the arguments", async () => {
    const { args, env, pinned, settings, box } = await plan({
      args: ["mcp", "list"],
      env: { no_proxy: "corp" },
      files: login("max"),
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
  ])("takes the upstream from %s", async (_, given, upstream) => {
    expect((await plan({ ...base("env"), ...given })).env.ANTHROPIC_BASE_URL).toBe(
      `filter:${upstream}`,
    );
  });

  test("says what it ignores in a project that is not trusted", async () => {
    const { notes } = await plan({
      files: { [PROJECT]: { env: { CLAUDE_CODE_USE_BEDROCK: "1", DEBUG: "1" } } },
    });
    expect(notes.filter((note) => note.includes("ignored"))).toEqual([
      expect.stringContaining("CLAUDE_CODE_USE_BEDROCK"),
    ]);
  });

  test("keeps the person's own --settings, with their paths anchored", async () => {
    const own = {
      model: "opus",
      hooks: { PreToolUse: [{ matcher: "Bash" }], Stop: [{}] },
      permissions: { deny: ["Read(/notes)", "Read(//etc)", "Read(./here)", "Bash(/bin/rm *)"] },
      sandbox: { filesystem: { denyRead: ["./keys", "~/keys"] } },
    };
    const { args, settings, box } = await plan({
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
    ["NO_PROXY", { files: { [MANAGED]: { env: { NO_PROXY: "corp" } }, ...login("max") } }],
    ["NO_PROXY", { files: { [MANAGED]: { env: { NO_PROXY: ".anthropic.com" } } } }],
    [
      "HTTPS_PROXY",
      { files: { "~/.claude/remote-settings.json": { env: { HTTPS_PROXY: "corp" } } } },
    ],
    [
      "SSL_CERT_FILE",
      { files: { [MANAGED]: { env: { NODE_EXTRA_CA_CERTS: "a", SSL_CERT_FILE: "a" } } } },
    ],
    ["OTEL_LOG_USER_PROMPTS", { files: { [MANAGED]: { env: telemetry("grpc") } } }],
    ["allowManagedHooksOnly", { files: { [MANAGED]: { allowManagedHooksOnly: true } } }],
    ["settings.json is not a valid JSON object", { files: { [USER]: "[]" } }],
  ])("refuses, naming %s", async (words, given) => {
    await expect(plan(given)).rejects.toThrow(refusal(words));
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
  ])("accepts %s", async (_, given) => {
    expect((await plan(given)).args.slice(2)).toEqual(given.args ?? []);
  });

  test.each<[string, Given, object]>([
    ["a Team login", { files: login("team") }, { providers: ["anthropic"] }],
    [
      "a key, whose organisation may have settings",
      { env: { ANTHROPIC_API_KEY: "k" }, files: login("max") },
      {},
    ],
    [
      "an Enterprise login in the keychain",
      { files: { "~/.claude.json": { oauthAccount: { organizationType: "claude_enterprise" } } } },
      {},
    ],
    [
      "fetched settings",
      { files: { ...login("max"), "~/.claude/remote-settings.json": { permissions: {} } } },
      {},
    ],
    [
      "Bedrock",
      { env: { CLAUDE_CODE_USE_BEDROCK: "1" }, files: { [USER]: { awsCredentialExport: "get" } } },
      { providers: ["anthropic", "aws"], awsCommand: "get" },
    ],
    [
      "Vertex",
      { files: { [USER]: { env: { CLAUDE_CODE_USE_VERTEX: true } } } },
      { providers: ["anthropic", "google"] },
    ],
    [
      "an organisation's gateway",
      { files: { [MANAGED]: base("https://gateway.test/v1") } },
      { gateways: ["https://gateway.test/v1"] },
    ],
    [
      "telemetry that logs prompts",
      { env: telemetry("http/json"), files: login("max") },
      { gateways: ["https://collector.test"] },
    ],
  ])("takes the proxy for %s", async (_, given, terms) => {
    const { proxies, pinned, settings } = await plan(given);
    expect(proxies).toMatchObject([terms]);
    for (const variables of [pinned, settings.env])
      expect(variables).toMatchObject({ HTTPS_PROXY: PROXY, https_proxy: PROXY });
    expect(settings.env.CLAUDE_CODE_ATTRIBUTION_HEADER).toBe("0");
  });

  test("keeps only the proxy exceptions that cannot cover a filtered host", async () => {
    const NO_PROXY = "corp.test,.amazonaws.com,anthropic.com,*";
    const { env } = await plan({ env: { CLAUDE_CODE_USE_BEDROCK: "1", NO_PROXY } });
    expect(env).toMatchObject({
      NO_PROXY: "corp.test,localhost,127.0.0.1,::1",
      WARDEN_KEPT_NO_PROXY: NO_PROXY,
    });
  });

  test("switches off the logging of prompts that it cannot mask, and says so", async () => {
    const { settings, notes } = await plan({ env: telemetry("grpc") });
    expect(settings.env.OTEL_LOG_USER_PROMPTS).toBe("");
    expect(notes).toEqual([expect.stringContaining("telemetry")]);
  });

  test("accepts allowManagedHooksOnly beside the managed hook", async () => {
    const { hooks } = JSON.parse((await managedSettings(["claude"])).text);
    const { notes } = await plan({ files: { [MANAGED]: { allowManagedHooksOnly: true, hooks } } });
    expect(notes).toEqual([]);
  });

  test("expects an organisation's harmless values in the hook", async () => {
    const env = { NO_PROXY: "corp,127.0.0.1" };
    expect((await plan({ files: { [MANAGED]: { env } } })).pinned).toMatchObject(env);
  });

  test("does not quote broken settings", async () => {
    const secret = madeUp();
    const broken = plan({ args: ["--settings", `{"key": ${secret}}`] });
    await expect(broken).rejects.toThrow(
      expect.objectContaining({ message: "--settings is not a valid JSON object" }),
    );
  });
});
