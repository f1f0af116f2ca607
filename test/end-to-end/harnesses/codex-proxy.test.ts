// The logins and policies that take Codex through the session's proxy.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { describeIsolated } from "../../session/support.js";
import { hasValidSignature } from "../../support/aws-signature.js";
import { madeUp } from "../../support/sandbox.js";
import { findAwsCli, findOrInstall } from "../../support/tools.js";
import { driver as claude } from "./drivers/claude.js";
import { driver, shell } from "./drivers/codex.js";
import { expectNestedMasked } from "./support/agent-commands.js";
import { behindProxy, loginWith, tokenFor, workspace } from "./support/chatgpt.js";
import { withSystemFiles } from "./support/managed.js";
import { FINAL_TEXT, type Protocol, sendJson } from "./support/model.js";
import { responses } from "./support/responses.js";
import { openTerminal } from "./support/terminal.js";

const GUARD = 8;
const WRITE_MARKER = shell("echo '[warden:masked KEY]' > written");
const GATEWAY = `model_provider = "corp"
[model_providers.corp]
name = "Corp"
base_url = "https://gateway.example.com/v1"
`;

async function inWorkspace(options = {}, plan = "enterprise") {
  const made = await behindProxy(options);
  made.own("auth.json", loginWith(tokenFor(plan)));
  return made;
}

describe("a workspace's login", () => {
  test.each(["business", "enterprise", "edu"])(
    "%s: its region is followed and masked, its policy obeyed, and the hook in force",
    async (plan) => {
      const protocol = workspace({ requirements: ['enforce_residency = "us"'] });
      const { project, run, turns, expectMaskedAt } = await inWorkspace(
        { protocol, steps: [WRITE_MARKER] },
        plan,
      );
      const { all } = await run();
      expect(all).toContain(FINAL_TEXT);
      expectMaskedAt("us.chatgpt.com");
      expect(turns()[0].headers["x-openai-internal-codex-residency"]).toBe("us");
      expect(existsSync(project.path("written"))).toBe(false);
    },
  );

  test("is masked full-screen", async () => {
    const { project, env, own, expectMaskedAt } = await inWorkspace();
    own("config.toml", `[projects."${project.project}"]\ntrust_level = "trusted"\n`);
    await openTerminal(project, project.command(["go"]), env).shows(FINAL_TEXT);
    expectMaskedAt("us.chatgpt.com");
  });

  test("is masked where warden cannot see it", async () => {
    const { own, run, expectMaskedAt } = await inWorkspace();
    // With no keyring on the machine, Codex falls back to the file. warden does not read it.
    own("config.toml", 'cli_auth_credentials_store = "auto"');
    await run();
    expectMaskedAt("us.chatgpt.com");
  });

  test("a token's refresh arrives untouched", async () => {
    const [refresh, fresh] = [madeUp(), tokenFor("enterprise")];
    const protocol: Protocol = (request, response, next) =>
      request.url === "/oauth/token"
        ? sendJson(response, { id_token: fresh, access_token: fresh, refresh_token: madeUp() })
        : workspace()(request, response, next);
    const { model, own, run, turns, expectMaskedAt } = await behindProxy({ protocol });
    own("auth.json", loginWith(tokenFor("enterprise", -60), refresh));
    await run();
    expectMaskedAt("us.chatgpt.com");
    expect(model.requests.find(({ url }) => url === "/oauth/token").body).toContain(refresh);
    expect(turns()[0].headers.authorization).toBe(`Bearer ${fresh}`);
  });

  test.each(["HTTPS_PROXY", "NO_PROXY"])("%s in its .env is refused", async (name) => {
    const { env, own, run, turns } = await inWorkspace();
    own(".env", `${name}=${name === "NO_PROXY" ? "chatgpt.com" : env.HTTPS_PROXY}\n`);
    expect(await run()).toMatchObject({
      exitCode: GUARD,
      stderr: expect.stringMatching(new RegExp(`${name} in \\S+/.codex/.env`)),
    });
    expect(turns()).toEqual([]);
  });

  test("a NO_PROXY for other hosts in its .env is no obstacle", async () => {
    const { own, run, expectMaskedAt } = await inWorkspace();
    own(".env", "NO_PROXY=intranet.example\n");
    await run();
    expectMaskedAt("us.chatgpt.com");
  });

  test("nor is a proxy in the start-up file of the shell that runs its hooks", async () => {
    const { project, env, run, expectMaskedAt } = await inWorkspace();
    project.write("bash-env", `export HTTPS_PROXY=${env.HTTPS_PROXY}\n`);
    await run({ env: { BASH_ENV: project.path("bash-env") } });
    expectMaskedAt("us.chatgpt.com");
  });

  test("each call is stopped if a script has changed the proxy", async () => {
    const { project, model, env, run } = await inWorkspace();
    const start = `PATH='${project.env.PATH}' HTTPS_PROXY=${env.HTTPS_PROXY} exec codex "$@"`;
    project.write("wrapper/codex", `#!/bin/sh\n${start}\n`);
    await project.run("chmod", ["+x", "wrapper/codex"]);
    const { all } = await run({ env: { PATH: `${project.path("wrapper")}:${project.env.PATH}` } });
    expect(all).toContain("left the filter's route");
    expect(model.received().includes(project.stored)).toBe(false);
  });
});

describe("an organisation's gateway", () => {
  test.each(["managed_config.toml", "requirements.toml"])("in %s is masked", async (name) => {
    const { project, run, expectMaskedAt } = await behindProxy();
    const wrapper = withSystemFiles(project, { [`codex/${name}`]: GATEWAY });
    await run({ wrapper, env: { CODEX_API_KEY: madeUp() } });
    expectMaskedAt("gateway.example.com");
  });

  test("on loopback, with plain HTTP, is masked", async () => {
    const { project, model, run, expectMaskedAt } = await behindProxy();
    const policy = `openai_base_url = "${model.address}/v1"`;
    const wrapper = withSystemFiles(project, { "codex/managed_config.toml": policy });
    await run({ wrapper, env: { CODEX_API_KEY: madeUp() } });
    expectMaskedAt(`127.0.0.1:${model.port}`);
  });

  test.each(["defaults", "requirements"])(
    "in its workspace's %s stops each call at the first fetch, and is masked from then on",
    async (kind) => {
      const outranked = GATEWAY.replace("gateway.", "other.");
      const protocol = workspace({ [kind]: [GATEWAY, outranked] });
      const steps = [shell("cat app.conf"), () => ({ text: FINAL_TEXT })];
      const { run, expectMaskedAt } = await inWorkspace({ protocol, steps });
      expect((await run()).all).toContain("left the filter's route");
      await run();
      expectMaskedAt("gateway.example.com");
    },
  );
});

describe("Bedrock", () => {
  const ID = "AKIAMADEUP0000000001";
  const OTHER = { AWS_ACCESS_KEY_ID: "AKIAMADEUP0000000002", AWS_SECRET_ACCESS_KEY: madeUp() };
  const MANTLE = "bedrock-mantle.us-east-1.api.aws";

  /** It takes only requests that this login has signed. `aws` is more of the provider's table. */
  async function onBedrock(login: object, aws = "", id = "amazon-bedrock") {
    const protocol: Protocol = (request, response, next) =>
      hasValidSignature(request, { [ID]: login })
        ? responses(request, response, next)
        : sendJson(response, { message: "bad signature" }, 403);
    const made = await behindProxy({ protocol });
    const table = `[model_providers.${id}.aws]\nregion = "us-east-1"\n${aws}`;
    made.own("config.toml", `model_provider = "${id}"\n${table}\n`);
    const inHome = (name: string, text: string) =>
      made.project.write(join(made.project.home, name), text);
    return { ...made, inHome };
  }
  const printed = ({ secret, token }) =>
    JSON.stringify({ Version: 1, AccessKeyId: ID, SecretAccessKey: secret, SessionToken: token });

  test.each([
    ["amazon-bedrock", MANTLE],
    ["amazon-bedrock-runtime", "bedrock-runtime.us-east-1.amazonaws.com"],
  ])("%s is signed again with the environment's key", async (id, host) => {
    const secret = madeUp();
    const { run, expectMaskedAt } = await onBedrock({ secret }, "", id);
    const { all } = await run({ env: { AWS_ACCESS_KEY_ID: ID, AWS_SECRET_ACCESS_KEY: secret } });
    expect(all).toContain(FINAL_TEXT);
    expectMaskedAt(host);
  });

  test("aws.profile beats the environment's key, with credentials from the AWS CLI", async () => {
    const login = { secret: madeUp(), token: madeUp() };
    const { project, inHome, run, expectMaskedAt } = await onBedrock(login, 'profile = "work"');
    inHome("login.json", printed(login));
    inHome(".aws/config", `[profile work]\ncredential_process = cat ${project.home}/login.json\n`);
    const PATH = `${dirname(findAwsCli())}:${project.env.PATH}`;
    expect((await run({ env: { ...OTHER, PATH } })).all).toContain(FINAL_TEXT);
    expectMaskedAt(MANTLE);
  });

  test("aws.credential_export gives the login", async () => {
    const login = { secret: madeUp(), token: madeUp() };
    const exporter = 'credential_export = { command = "sh", args = ["-c", "cat ~/login.json"] }';
    const { inHome, run, expectMaskedAt } = await onBedrock(login, exporter);
    inHome("login.json", printed(login));
    expect((await run()).all).toContain(FINAL_TEXT);
    expectMaskedAt(MANTLE);
  });

  test("so does the key that Codex has saved", async () => {
    const secret = madeUp();
    const { own, run, expectMaskedAt } = await onBedrock({ secret });
    const bedrock_access_keys = { access_key_id: ID, secret_access_key: secret };
    own("auth.json", JSON.stringify({ auth_mode: "bedrockAccessKeys", bedrock_access_keys }));
    expect((await run()).all).toContain(FINAL_TEXT);
    expectMaskedAt(MANTLE);
  });

  test("an API key passes as it is", async () => {
    const { own, run, turns, expectMaskedAt } = await behindProxy();
    own("config.toml", 'model_provider = "amazon-bedrock"');
    const key = madeUp();
    await run({ env: { AWS_BEARER_TOKEN_BEDROCK: key, AWS_REGION: "us-east-1" } });
    expectMaskedAt(MANTLE);
    expect(turns()[0].headers.authorization).toBe(`Bearer ${key}`);
  });
});

describe.each(["plus", "enterprise"])("telemetry, with a login of %s", (plan) => {
  const ENDPOINT = 'endpoint = "https://collector.example.com/v1/logs"';
  const exporter = (protocol: string, more = "") =>
    `[otel.exporter.otlp-http]\n${ENDPOINT}\nprotocol = "${protocol}"\n${more}\n`;
  const logsIn = (model) => model.requests.filter(({ url }) => url === "/v1/logs");

  test.each([
    ["json", "key: [warden:masked"],
    ["binary", "key: ****"],
  ])("as %s is masked", async (protocol, masked) => {
    const { project, model, trust, own, run } = await inWorkspace({}, plan);
    own("config.toml", exporter(protocol, 'headers = { team = "shop" }'));
    await run({ env: trust });
    expect(model.received().includes(project.stored)).toBe(false);
    const log = logsIn(model).find(({ body }) => body.includes(masked));
    expect(log?.headers).toMatchObject({ host: "collector.example.com", team: "shop" });
  });

  test("that an organisation sets is masked", async () => {
    const { project, model, trust, run } = await inWorkspace({}, plan);
    const wrapper = withSystemFiles(project, { "codex/managed_config.toml": exporter("json") });
    await run({ wrapper, env: trust });
    expect(model.received().includes(project.stored)).toBe(false);
    expect(logsIn(model).some(({ body }) => body.includes("key: [warden:masked"))).toBe(true);
  });

  test("that cannot be masked is switched off", async () => {
    const { model, trust, own, run } = await inWorkspace({}, plan);
    own("config.toml", exporter("json", `tls.ca-certificate = "${trust.SSL_CERT_FILE}"`));
    expect((await run()).all).toContain("otel export is off");
    expect(logsIn(model)).toEqual([]);
    await run({ session: false });
    expect(logsIn(model)).not.toEqual([]);
  });
});

describe("the agent's commands", () => {
  const NAMES =
    "^([a-z]+_proxy|[a-z_]*(cert|_ca_|cainfo|cafile|wgetrc)[a-z_]*|bash_env|zdotdir|own)=";
  const SHOW = `env | grep -iE '${NAMES}' | sort`;
  const shells = { bash: "/bin/bash", zsh: findOrInstall(["zsh"], "zsh") };

  test.each([
    ["bash", false, ""],
    ["bash", true, ""],
    ["zsh", false, ""],
    ["zsh", true, ""],
    ["bash", true, 'inherit = "core"'],
    ["bash", true, 'include_only = ["PATH", "HOME", "HTTPS_PROXY"]'],
    ["bash", true, 'filters = { "HTTP_*" = "exclude" }'],
  ])(
    "get their variables back in %s (login shell: %s) with the policy %j",
    async (name, login, policy) => {
      const save = (file: string) => ({
        tool: "exec_command",
        input: { cmd: `${SHOW} > ${file}`, shell: shells[name], login },
      });
      const steps = [save("without"), () => ({ text: FINAL_TEXT }), save("within")];
      const { project, env, own, run, expectMaskedAt } = await inWorkspace({ steps });
      // Without the network, bash in Codex's sandbox reads no BASH_ENV, and needs no proxy.
      const network = "sandbox_workspace_write.network_access = true";
      own("config.toml", `${network}\n[shell_environment_policy]\n${policy}\n`);
      project.write(join(project.home, ".zshenv"), "export OWN=zsh\n");
      project.write("bash-env", "export OWN=bash\n");
      const variables = {
        HTTPS_PROXY: env.HTTPS_PROXY.replace("//", `//me:${madeUp()}@`),
        no_proxy: "intranet.example",
        BASH_ENV: project.path("bash-env"),
        PATH: `${project.env.PATH}:${dirname(shells.zsh)}`,
      };
      await run({ env: variables, session: false });
      await run({ env: variables });
      expectMaskedAt("us.chatgpt.com");
      expect(project.read("within")).toBe(project.read("without"));
      expect(project.read("within").includes(variables.HTTPS_PROXY)).toBe(!policy.includes("core"));
      if (policy === "") expect(project.read("within")).toContain(`OWN=${name}`);
    },
  );

  test("find no proxy's password in Codex's arguments", async () => {
    const steps = [shell("cat /proc/$PPID/cmdline > arguments")];
    const { project, env } = await inWorkspace({ steps });
    const password = madeUp();
    const HTTPS_PROXY = env.HTTPS_PROXY.replace("//", `//me:${password}@`);
    await project.start(["exec", "--skip-git-repo-check", "-s", "danger-full-access", "go"], {
      env: { ...env, HTTPS_PROXY },
    });
    expect(project.read("arguments")).toContain("shell_environment_policy=");
    expect(project.read("arguments")).not.toMatch(new RegExp(`${password}|\\b[\\da-f]{32}\\b`));
  });

  const inBusiness = {
    ...driver,
    protocol: workspace(),
    prepare(project, address, prompt) {
      project.write(join(project.home, ".codex/auth.json"), loginWith(tokenFor("business")));
      const { args } = driver.prepare(project, address, prompt);
      return { args: [...args, "-c", `chatgpt_base_url=${address}/backend-api/`], env: {} };
    },
  };

  test("nested: a harness that the agent starts is filtered", () =>
    expectNestedMasked(inBusiness, claude));

  test("nested: a workspace's Codex under another harness is filtered", () =>
    expectNestedMasked(claude, inBusiness));
});

describe("what `setup --managed` prints", () => {
  async function underPolicy(more = "") {
    const made = await inWorkspace({ steps: [WRITE_MARKER] });
    const { stdout } = await made.project.person(["setup", "--managed", "--harness", "codex"]);
    const files = { "codex/requirements.toml": `${more}\n${stdout}` };
    return { ...made, wrapper: withSystemFiles(made.project, files) };
  }

  test.each([[[]], [["--disable", "hooks"]]])(
    "blocks a prompt outside a session, given %j",
    async (flags) => {
      const { wrapper, run, turns } = await underPolicy();
      expect((await run({ wrapper, session: false }, flags)).all).toContain(
        "UserPromptSubmit Blocked",
      );
      expect(turns()).toEqual([]);
    },
  );

  test.each(["plus", "enterprise"])(
    "is the hook of a session under allow_managed_hooks_only, with a login of %s",
    async (plan) => {
      const { project, own, wrapper, run, expectMaskedAt } = await underPolicy(
        "allow_managed_hooks_only = true",
      );
      own("auth.json", loginWith(tokenFor(plan)));
      expect((await run({ wrapper })).all).toContain(FINAL_TEXT);
      expectMaskedAt(plan === "plus" ? "chatgpt.com" : "us.chatgpt.com");
      expect(existsSync(project.path("written"))).toBe(false);
    },
  );

  test("is recognised by `setup --check`", async () => {
    const { project, wrapper } = await underPolicy();
    const [program, ...args] = [...wrapper, "warden", "setup", "--check", "--harness", "codex"];
    const { all } = await project.run(program, args, { all: true });
    expect(all).toContain("/etc/codex/requirements.toml");
  });
});

describeIsolated("isolated", () => {
  test("a workspace's login is masked", async () => {
    const { run, expectMaskedAt } = await inWorkspace();
    await run({ session: false, wrapper: ["warden", "session", "--isolate", "--"] });
    expectMaskedAt("us.chatgpt.com");
  });
});
