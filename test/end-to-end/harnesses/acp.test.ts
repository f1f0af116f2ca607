// Each harness as the agent of an editor.
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { madeUp } from "../../support/sandbox.js";
import { driver as claude } from "./drivers/claude.js";
import { driver as copilot } from "./drivers/copilot.js";
import { driver as gemini, userSettings } from "./drivers/gemini.js";
import { driver as opencode } from "./drivers/opencode.js";
import { startEditor } from "./support/acp.js";
import { saveVariables } from "./support/agent-commands.js";
import { programPath } from "./support/install.js";
import { proxyTo } from "./support/internet.js";
import { createProject, type Driver, type Project } from "./support/leaks.js";
import { FINAL_TEXT, scriptedModel, type Step } from "./support/model.js";

interface Agent {
  driver: Driver;
  /** What the editor is set up to start. */
  launch(project: Project): { command: string[]; env?: Record<string, string> };
}

const inSession = (driver: Driver, ...args: string[]): Agent => ({
  driver,
  launch: (project) => ({ command: project.command(args) }),
});

const GEMINI = inSession(gemini, "--acp", "--model", "gemini-2.5-flash");
const OWN_MODES = [GEMINI, inSession(copilot, "--acp"), inSession(opencode, "acp")];

const CLAUDE_ADAPTER: Agent = {
  driver: claude,
  launch({ write, path }) {
    write("../wrapper", '#!/bin/sh\nexec warden session -- claude "$@"\n');
    chmodSync(path("../wrapper"), 0o700);
    const env = { CLAUDE_CODE_EXECUTABLE: path("../wrapper") };
    return { command: [programPath("claude-agent-acp")], env };
  },
};

/** A project with a stored value in app.conf, open in an editor. */
async function edit({ driver, launch }: Agent, plan: (project: Project) => Step[]) {
  const project = await createProject(driver.program);
  project.write("app.conf", `key: ${project.stored}\nport: 1\n`);
  const model = await scriptedModel(driver.protocol, plan(project));
  const { command, env } = launch(project);
  const login = driver.prepare(project, model.address, "go").env;
  const editor = await startEditor(project, command, { env: { ...login, ...env } });
  return { project, model, editor };
}

function expectMarker(model: { received(): string }, secret: string) {
  expect(model.received().includes(secret)).toBe(false);
  expect(model.received()).toContain("key: [warden:masked ");
}

describe.each([...OWN_MODES, CLAUDE_ADAPTER])("$driver.program", (agent) => {
  const { shell } = agent.driver.tools;

  test("is masked, has its hook, and prints only messages", async () => {
    const commands = ["cat app.conf", "warden check", "echo '[warden:masked KEY]' > written"];
    const { project, model, editor } = await edit(agent, () => commands.map(shell));
    const prompt = await editor.open();
    expect(await prompt()).toContain("warden: this could write");
    expect((await editor.close()).stray).toEqual([]);
    expectMarker(model, project.stored);
    expect(model.received()).toContain("confirmed a tool call 2 time");
    expect(existsSync(project.path("written"))).toBe(false);
  });
});

test.each(OWN_MODES)(
  "one $driver.program masks the dotenv values of two projects",
  async (agent) => {
    const steps: Step[] = [];
    const { project, model, editor } = await edit(agent, () => steps);
    for (const name of ["project", "other"]) {
      const secret = madeUp();
      const variable = `${name.toUpperCase()}_KEY`;
      project.write(`../${name}/.env`, `${variable}=${secret}\n`);
      // Nothing here marks the value as a secret, so only the dotenv file can teach it.
      project.write(`../${name}/notes.txt`, `${name} has ${secret}\n`);
      // The gap is the turn with which the model ends.
      steps.push(agent.driver.tools.shell("cat notes.txt"), undefined);
      const prompt = await editor.open(project.path(`../${name}`));
      expect(await prompt()).toContain(FINAL_TEXT);
      expect(model.received().includes(secret)).toBe(false);
      expect(model.received()).toContain(`${name} has [warden:masked `);
    }
  },
);

describe("Gemini CLI, which runs no hook before a tool here", () => {
  const { shell, write } = gemini.tools;

  test("an edit keeps a value, and one that would lose it is dropped", async () => {
    const marker = () => /key: (\[warden:masked [^\]]+\])/.exec(model.received())[1];
    const { project, model, editor } = await edit(GEMINI, ({ path }) => [
      shell("cat app.conf"),
      () => write(path("app.conf"), `key: ${marker()}\nport: 2\n`),
      () => write(path("app.conf"), "key: [warden:masked OTHER]\n"),
    ]);
    const prompt = await editor.open();
    expect(await prompt()).toContain("warden: this edit cannot keep");
    expect(project.read("app.conf")).toBe(`key: ${project.stored}\nport: 2\n`);
    expect(await prompt("go on")).toContain(FINAL_TEXT);
    expectMarker(model, project.stored);
    expect(model.received()).not.toContain("warden-calls");
  });

  test.each([
    ["gemini-api-key", "generativelanguage.googleapis.com", {}],
    [
      "oauth-personal",
      "cloudcode-pa.googleapis.com",
      { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: madeUp() },
    ],
  ])("a new user is asked to log in, and %s is filtered", async (methodId, host, login) => {
    const project = await createProject("gemini");
    project.write("app.conf", `key: ${project.stored}\n`);
    project.write(join(project.home, ".gemini/settings.json"), userSettings());
    const model = await scriptedModel(gemini.protocol, ["cat app.conf", "warden check"].map(shell));
    const { trust, variables } = await proxyTo(model, project, [host]);
    const env = { ...trust, ...variables, ...login };
    const editor = await startEditor(project, GEMINI.launch(project).command, { env });
    await expect(editor.open()).rejects.toThrow("API key is missing");
    await editor.request("authenticate", { methodId, _meta: { "api-key": madeUp() } });
    const prompt = await editor.open();
    expect(await prompt()).toContain(FINAL_TEXT);
    expectMarker(model, project.stored);
    expect(model.received()).toContain("confirmed a tool call 2 time");
  });

  /** The editor logs in to a gateway, which the person may have named. */
  async function throughGateway(host: string | undefined, isNamed: boolean, methodId = "gateway") {
    const project = await createProject("gemini");
    project.write("app.conf", `key: ${project.stored}\n`);
    const steps = ["cat app.conf", saveVariables(project)].map(shell);
    const model = await scriptedModel(gemini.protocol, steps);
    const internet = host && (await proxyTo(model, project, [host]));
    const baseUrl = host ? `https://${host}` : model.address;
    const env = {
      ...gemini.prepare(project, "", "go").env,
      ...internet?.trust,
      ...internet?.variables,
    };
    const session = ["warden", "session", ...(isNamed ? ["--gateway", baseUrl] : []), "--"];
    const command = [...session, "gemini", "--acp", "--model", "gemini-2.5-flash"];
    const editor = await startEditor(project, command, { env });
    await editor.request("authenticate", { methodId, _meta: { gateway: { baseUrl } } });
    const prompt = await editor.open();
    return { project, model, env, shown: await prompt(), ...(await editor.close()) };
  }

  test.each(["gateway.example", undefined])(
    "an editor's gateway that was named is filtered, and commands get their proxy back (host: %s)",
    async (host) => {
      const { project, model, env, shown } = await throughGateway(host, true);
      expect(shown).toContain(FINAL_TEXT);
      expectMarker(model, project.stored);
      expect(JSON.parse(project.read("variables.json")).HTTPS_PROXY).toBe(env.HTTPS_PROXY);
    },
  );

  test("a gateway that was not named gets no request", async () => {
    const { model, shown } = await throughGateway(undefined, false);
    expect(shown).toContain("warden session --gateway URL");
    expect(model.requests).toEqual([]);
  });

  test("no tool runs for an address that the editor adds to another login", async () => {
    const { model, shown, stderr } = await throughGateway(undefined, false, "gemini-api-key");
    expect(shown).toContain("warden session --gateway URL");
    expect(stderr).toContain("left the filter's route");
    expect(model.received()).not.toContain("functionResponse");
  });
});
