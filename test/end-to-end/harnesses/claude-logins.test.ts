// The logins, providers and company settings that go through the session's proxy.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { madeUp } from "../../support/sandbox.js";
import { findAwsCli, onPath } from "../../support/tools.js";
import { driver } from "./drivers/claude.js";
import { anthropic } from "./support/anthropic.js";
import { bedrock } from "./support/bedrock.js";
import { proxyTo } from "./support/internet.js";
import { createProject } from "./support/leaks.js";
import { withSystemFiles } from "./support/managed.js";
import { FINAL_TEXT, type Protocol, scriptedModel, sendJson, type Step } from "./support/model.js";

const { shell, read, edit } = driver.tools;
const DAY_MS = 86_400_000;

/** Behind a company's proxy, `hosts` are a model that takes these steps and then prints the stored secret. */
async function setUp(protocol: Protocol, hosts: string[], steps: Step[] = []) {
  const project = await createProject("claude");
  project.write("app.conf", `key: ${project.stored}\n`);
  const model = await scriptedModel(protocol, [...steps, shell("cat app.conf")]);
  const { trust, variables } = await proxyTo(model, project, hosts);
  const { args } = driver.prepare(project, "", "go");
  const outward = {
    ...trust,
    ...variables,
    AWS_EC2_METADATA_DISABLED: "true",
    CLAUDE_CODE_MAX_RETRIES: "0",
  };
  const run = (env = {}, options = {}) =>
    project.start(args, { ...options, env: { ...outward, ...env } });
  const write = (file: string, data: string | object) =>
    project.write(
      file.replace("~", project.home),
      typeof data === "string" ? data : JSON.stringify(data),
    );
  const expectMasked = async (env = {}, options = {}) => {
    const result = await run(env, options);
    expect(result.all).toContain(FINAL_TEXT);
    expect(model.received().includes(project.stored)).toBe(false);
    expect(model.received()).toContain("key: [warden:masked");
    return result;
  };
  return { project, model, outward, run, write, expectMasked };
}

/** Answers these paths itself. */
const withPaths =
  (answers: Record<string, object>, protocol = anthropic): Protocol =>
  (request, response, next) => {
    const answer = answers[request.url.replace(/\?.*/, "")];
    return answer ? sendJson(response, answer) : protocol(request, response, next);
  };

describe.each(["team", "enterprise"])("a login of the plan %s", (subscriptionType) => {
  async function logIn(settings: object, steps: Step[] = [], expiresAt = Date.now() + DAY_MS) {
    const [accessToken, refreshToken, renewed] = [madeUp(), madeUp(), madeUp()];
    const scopes = ["user:inference", "user:profile"];
    const protocol = withPaths({
      "/api/claude_code/settings": { uuid: crypto.randomUUID(), checksum: "sha256:0", settings },
      "/v1/oauth/token": {
        access_token: renewed,
        refresh_token: madeUp(),
        expires_in: 3600,
        scope: scopes.join(" "),
      },
    });
    const all = await setUp(protocol, ["api.anthropic.com", "platform.claude.com"], steps);
    const claudeAiOauth = { accessToken, refreshToken, expiresAt, scopes, subscriptionType };
    all.write("~/.claude/.credentials.json", { claudeAiOauth });
    return { ...all, refreshToken, renewed };
  }

  test("is masked, obeys its organisation, and is renewed untouched", async () => {
    const policy = { permissions: { deny: ["Bash(touch *)"] } };
    const { project, model, refreshToken, renewed, expectMasked } = await logIn(
      policy,
      [shell("touch forbidden")],
      1,
    );
    await expectMasked();
    expect(existsSync(project.path("forbidden"))).toBe(false);
    const sent = (path: string) => model.requests.findLast(({ url }) => url.startsWith(path));
    expect(sent("/v1/oauth/token").body).toContain(refreshToken);
    expect(sent("/v1/messages").headers.authorization).toBe(`Bearer ${renewed}`);
    expect(sent("/v1/messages").body).not.toContain("cch=");
  });

  test.runIf(subscriptionType === "team")(
    "stops when fetched settings lead past the proxy",
    async () => {
      const { model, run } = await logIn({ env: { NO_PROXY: "*" } });
      const first = await run();
      const second = await run();
      expect(first.all).toContain("a setting has changed NO_PROXY");
      expect(second.all).toMatch(/NO_PROXY/);
      expect(model.requests.filter(({ url }) => url.startsWith("/v1/messages"))).toEqual([]);
    },
  );
});

describe("Bedrock", () => {
  const HOSTS = [
    "bedrock-runtime.us-east-1.amazonaws.com",
    "bedrock-mantle.us-east-1.api.aws",
    "portal.sso.us-east-1.amazonaws.com",
  ];
  const ON = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "us-east-1" };
  const id = "AKIAMADEUPFORTESTS00";
  const secret = madeUp();
  const keys = { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret };
  const signed = bedrock({ [id]: { secret } });

  test("takes the signature of a key in the environment, and an edit keeps its value", async () => {
    let file = "";
    const line = "key: [warden:masked API_KEY]";
    const steps = [() => read(file), () => edit(file, line, `${line}\nport: 1`)];
    const { project, expectMasked } = await setUp(signed, HOSTS, steps);
    file = project.path("app.conf");
    await expectMasked({ ...ON, ...keys });
    expect(project.read("app.conf")).toBe(`key: ${project.stored}\nport: 1\n`);
  });

  test("refuses a wrong key", async () => {
    const { run } = await setUp(signed, HOSTS);
    const { all } = await run({ ...ON, ...keys, AWS_SECRET_ACCESS_KEY: madeUp() });
    expect(all).toContain("The signature does not match");
  });

  test("takes that of a profile in Claude Code's settings", async () => {
    const { write, expectMasked } = await setUp(signed, HOSTS);
    const profile = (name, key, value) =>
      `[${name}]\r\naws_access_key_id = ${key}\r\naws_secret_access_key = ${value}\r\n`;
    write(
      "~/.aws/credentials",
      profile("default", "AKIAOTHER", madeUp()) + profile("work", id, secret),
    );
    write("~/.claude/settings.json", { env: { ...ON, AWS_PROFILE: "work" } });
    await expectMasked();
  });

  test("takes that of an SSO profile", async () => {
    const logins = {};
    const sso: Protocol = (request, response, next) => {
      if (!request.url.startsWith("/federation/credentials"))
        return bedrock(logins)(request, response, next);
      const accessKeyId = `ASIAMADEUP${Object.keys(logins).length}`;
      const login = (logins[accessKeyId] = { secret: madeUp(), token: madeUp() });
      const roleCredentials = {
        accessKeyId,
        secretAccessKey: login.secret,
        sessionToken: login.token,
        expiration: Date.now() + DAY_MS,
      };
      sendJson(response, { roleCredentials });
    };
    const { project, outward, write, expectMasked } = await setUp(sso, HOSTS);
    const startUrl = "https://company.test/start";
    write(
      "~/.aws/config",
      `[profile work]\nsso_start_url = ${startUrl}\nsso_region = us-east-1\nsso_account_id = 111122223333\nsso_role_name = Developer\n`,
    );
    const expiresAt = new Date(Date.now() + DAY_MS).toISOString().replace(/\.\d+/, "");
    write(`~/.aws/sso/cache/${createHash("sha1").update(startUrl).digest("hex")}.json`, {
      startUrl,
      region: "us-east-1",
      accessToken: madeUp(),
      expiresAt,
    });
    project.install("aws", findAwsCli());
    await expectMasked({ ...ON, AWS_PROFILE: "work", AWS_CA_BUNDLE: outward.SSL_CERT_FILE });
    expect(Object.keys(logins).length).toBeGreaterThan(1);
  });

  test("takes that of awsCredentialExport", async () => {
    const token = madeUp();
    const { project, write, expectMasked } = await setUp(
      bedrock({ [id]: { secret, token } }),
      HOSTS,
    );
    write("~/exported", {
      Credentials: { AccessKeyId: id, SecretAccessKey: secret, SessionToken: token },
    });
    write("~/.claude/settings.json", { awsCredentialExport: `cat ${project.home}/exported` });
    await expectMasked(ON);
  });

  test("takes an API key", async () => {
    const key = madeUp();
    const { expectMasked } = await setUp(bedrock({}, key), HOSTS);
    await expectMasked({ ...ON, AWS_BEARER_TOKEN_BEDROCK: key });
  });

  test("takes a signature for Mantle", async () => {
    const { expectMasked } = await setUp(signed, HOSTS);
    await expectMasked({ CLAUDE_CODE_USE_MANTLE: "1", AWS_REGION: "us-east-1", ...keys });
  });

  test("commands get their variables back, and a nested harness is signed and masked", async () => {
    const nested = "claude -p go --allowedTools Bash --permission-mode manual";
    const steps = [shell(`printenv HTTPS_PROXY SSL_CERT_FILE > seen; ${nested} > answer`)];
    const { project, outward, expectMasked } = await setUp(signed, HOSTS, steps);
    await expectMasked({ ...ON, ...keys });
    expect(project.read("seen")).toBe(`${outward.HTTPS_PROXY}\n${outward.SSL_CERT_FILE}\n`);
    expect(project.read("answer")).toContain(FINAL_TEXT);
  });
});

test("Vertex is masked, and its token is renewed untouched", async () => {
  const [refresh_token, access_token] = [madeUp(), madeUp()];
  const vertex: Protocol = (request, response, next) =>
    anthropic(
      { ...request, url: request.url.replace(/.*:streamRawPredict/, "/messages") },
      response,
      next,
    );
  const protocol = withPaths(
    { "/token": { access_token, expires_in: 3600, token_type: "Bearer" } },
    vertex,
  );
  const hosts = ["us-east5-aiplatform.googleapis.com", "oauth2.googleapis.com"];
  const { project, model, write, expectMasked } = await setUp(protocol, hosts);
  write("~/adc.json", {
    type: "authorized_user",
    client_id: "test",
    client_secret: madeUp(),
    refresh_token,
  });
  await expectMasked({
    CLAUDE_CODE_USE_VERTEX: "1",
    CLOUD_ML_REGION: "us-east5",
    ANTHROPIC_VERTEX_PROJECT_ID: "shop",
    GOOGLE_APPLICATION_CREDENTIALS: `${project.home}/adc.json`,
  });
  expect(model.requests.find(({ url }) => url === "/token").body).toContain(refresh_token);
  expect(model.requests.at(-1).headers.authorization).toBe(`Bearer ${access_token}`);
});

test.runIf(onPath("bwrap") && onPath("socat"))(
  "a sandboxed command still reaches the model's host",
  async () => {
    const call = shell("curl -sS https://api.anthropic.com/app");
    const protocol = withPaths({ "/app": { answer: "for the app" } });
    const { model, write, expectMasked } = await setUp(protocol, ["api.anthropic.com"], [call]);
    const network = { allowedDomains: ["api.anthropic.com"] };
    write("~/.claude/settings.json", {
      sandbox: { enabled: true, failIfUnavailable: true, network },
    });
    await expectMasked({ ANTHROPIC_API_KEY: madeUp() });
    expect(model.received()).toContain("for the app");
  },
);

test("Foundry is masked", async () => {
  const { expectMasked } = await setUp(anthropic, ["shop.services.ai.azure.com"]);
  await expectMasked({
    CLAUDE_CODE_USE_FOUNDRY: "1",
    ANTHROPIC_FOUNDRY_RESOURCE: "shop",
    ANTHROPIC_FOUNDRY_API_KEY: madeUp(),
  });
});

describe("a company's settings", () => {
  const key = { ANTHROPIC_API_KEY: madeUp() };
  const deploy = (project, settings: object) => ({
    wrapper: withSystemFiles(project, {
      "claude-code/managed-settings.d/company.json": JSON.stringify(settings),
    }),
  });

  test.each(["https", "http"])("may name a gateway, over %s", async (scheme) => {
    const { project, model, expectMasked } = await setUp(anthropic, ["gateway.company.test"]);
    const ANTHROPIC_BASE_URL =
      scheme === "http" ? model.address : "https://gateway.company.test/claude";
    await expectMasked(key, deploy(project, { env: { ANTHROPIC_BASE_URL } }));
  });

  test.each(["http/json", "http/protobuf"])(
    "may log tools' output, which is masked in %s",
    async (protocol) => {
      const hosts = ["api.anthropic.com", "collector.company.test"];
      const { project, model, expectMasked } = await setUp(withPaths({ "/v1/logs": {} }), hosts, [
        () => shell(`echo seen ${project.stored}`),
      ]);
      const env = {
        CLAUDE_CODE_ENABLE_TELEMETRY: "1",
        OTEL_LOGS_EXPORTER: "otlp",
        OTEL_LOG_TOOL_DETAILS: "1",
        OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
        OTEL_EXPORTER_OTLP_ENDPOINT: "https://collector.company.test",
      };
      await expectMasked(key, deploy(project, { env }));
      const logs = model.requests.filter(({ url }) => url === "/v1/logs");
      expect(logs.map(({ body }) => body).join()).toMatch(/echo seen (\[warden:masked|\*{20})/);
    },
  );

  test("may require a session, and allow no other hooks", async () => {
    const steps = [shell("printenv HTTPS_PROXY > seen; warden check")];
    const { project, model, outward, run, expectMasked } = await setUp(
      anthropic,
      ["api.anthropic.com"],
      steps,
    );
    const { stdout } = await project.person(["setup", "--managed", "--harness", "claude"]);
    const company = deploy(project, { ...JSON.parse(stdout), allowManagedHooksOnly: true });

    expect((await run(key, { ...company, session: false })).all).toContain("requires a session");
    expect(model.requests.filter(({ url }) => url.startsWith("/v1/messages"))).toEqual([]);

    await expectMasked(key, company);
    expect(model.received()).toContain("in force for claude");
    expect(model.received()).toContain("stands for a secret that warden hides");
    expect(project.read("seen")).toBe(`${outward.HTTPS_PROXY}\n`);

    const [program, ...words] = company.wrapper;
    const check = await project.run(program, [
      ...words,
      "warden",
      "setup",
      "--check",
      "--harness",
      "claude",
    ]);
    expect(check.stderr).toContain("requires a session for claude, in /etc/claude-code");
    expect(check.stdout).toMatch(/hook .*company.json +current/);
  });
});
