// What a session does for every harness, besides masking the leaks.
import { chmodSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { MARKER_NOTE } from "../../../../src/harness/routes/marker-note.js";
import { proxyTo } from "./internet.js";
import { converse, createProject, type Driver, type Project } from "./leaks.js";
import { FINAL_TEXT, scriptedModel } from "./model.js";
import { openTerminal } from "./terminal.js";

/** The driver, with more variables and flags. `address` is the scripted model's. */
export function varied(
  driver: Driver,
  change: (
    project: Project,
    address: string,
  ) => { args?: string[]; env?: Record<string, string | undefined> } | void,
): Driver {
  return {
    ...driver,
    prepare(project, address, prompt) {
      const { args, env } = driver.prepare(project, address, prompt);
      const more = change(project as Project, address) || {};
      return {
        args: [...args, ...(more.args ?? [])],
        env: { ...env, ...more.env } as Record<string, string>,
      };
    },
  };
}

/** The agent prints a stored value, and the scripted model must get its marker. */
export async function expectMasked(driver: Driver, project?: Project) {
  project ??= await createProject(driver.program);
  project.write("app.conf", `key: ${project.stored}\n`);
  const { model, result } = await converse(driver, project, {
    steps: [driver.tools.shell("cat app.conf")],
  });
  expect(result.all).toContain(FINAL_TEXT);
  expect(model.received().includes(project.stored)).toBe(false);
  expect(model.received()).toContain("key: [warden:masked ");
  return { project, model, result };
}

/** Puts a script before the harness, whose `prelude` undoes the route. The hook must then stop the call. */
export async function expectBypassStopped(driver: Driver, prelude: (address: string) => string) {
  const project = await createProject(driver.program);
  const wrapped = varied(driver, (_, address) => {
    const script = `#!/bin/sh\n${prelude(address)}\nPATH='${project.env.PATH}' exec ${driver.program} "$@"\n`;
    project.write(`wrapper/${driver.program}`, script);
    chmodSync(project.path(`wrapper/${driver.program}`), 0o755);
    return { env: { PATH: `${project.path("wrapper")}:${project.env.PATH}` } };
  });
  const { model, result } = await converse(wrapped, project, {
    steps: [driver.tools.shell("touch ran")],
  });
  expect(model.received()).toContain("did not come through warden's filter");
  expect(result.all).toContain("left the filter's route");
  expect(existsSync(project.path("ran"))).toBe(false);
}

export function testSession(driver: Driver) {
  const { shell, read, edit, write } = driver.tools;

  test("ordinary calls are confirmed and run, and warden works inside", async () => {
    const project = await createProject(driver.program);
    const file = project.path("notes.txt");
    const steps = [
      write(file, "one\n"),
      read(file),
      edit(file, "one", "twö"),
      shell(`warden access api --exec -- sh -c 'printf %s "$API_KEY" > delivered'`),
      shell("warden check"),
    ];
    const { model } = await converse(driver, project, { steps });
    expect(project.read("notes.txt")).toBe("twö\n");
    expect(project.read("delivered")).toBe(project.stored);
    expect(model.received()).toContain("confirmed a tool call 5 time");
  });
}

/** What every route adds to a conversation, besides the filter. */
export function testPrompts(driver: Driver) {
  test("prompts: the model is told what a marker is", async () => {
    const { model } = await converse(driver, await createProject(driver.program));
    expect(model.received()).toContain(MARKER_NOTE);
  });

  test.each([false, true])(
    "prompts: one that the hook cannot confirm is not sent (setup's hook: %s)",
    async (isSetUp) => {
      const project = await createProject(driver.program);
      const model = await scriptedModel(driver.protocol);
      const { args, env } = driver.prepare(project, model.address, "go");
      if (isSetUp) await project.person(["setup", "--user", "--harness", driver.program]);
      // The hook finds a session that has ended, or a pin that has moved.
      const fault = isSetUp
        ? { WARDEN_SESSION: "ended" }
        : { WARDEN_NESTED_PINS: '{"HOME":"elsewhere"}' };
      const trust =
        isSetUp && driver.program === "codex" ? ["--dangerously-bypass-hook-trust"] : [];
      const { all } = await project.start([...args, ...trust], {
        session: !isSetUp,
        env: { ...env, ...fault },
      });
      expect(all).toMatch(/warden: stopped, since|UserPromptSubmit Blocked/);
      expect(model.received().trim()).toBe("");
    },
  );
}

/** The harness keeps its default addresses, which an inherited proxy leads to the scripted model. */
export async function expectMaskedAt(hosts: string[], driver: Driver) {
  const project = await createProject(driver.program);
  project.write("app.conf", `key: ${project.stored}\n`);
  const model = await scriptedModel(driver.protocol, [driver.tools.shell("cat app.conf")]);
  const { plain, trust, variables } = await proxyTo(model, project, hosts);
  const { args, env } = driver.prepare(project, "", "go");
  const result = await project.start(args, { env: { ...env, ...trust, ...variables } });
  expect(result.all).toContain(FINAL_TEXT);
  expect(plain).toEqual([]);
  expect(model.received().includes(project.stored)).toBe(false);
  expect(model.received()).toContain("key: [warden:masked ");
  return model;
}

/** The full-screen interface, started with a prompt by these arguments. */
export async function expectMaskedInTerminal(driver: Driver, args: string[]) {
  const project = await createProject(driver.program);
  project.write("app.conf", `key: ${project.stored}\n`);
  const steps = ["cat app.conf", "warden check"].map(driver.tools.shell);
  const model = await scriptedModel(driver.protocol, steps);
  const { env } = driver.prepare(project, model.address, "go");
  const terminal = openTerminal(project, ["warden", "session", "--", driver.program, ...args], env);
  await expect.poll(model.received, { timeout: 40_000 }).toContain("confirmed a tool call 2 time");
  await terminal.close();
  expect(model.received().includes(project.stored)).toBe(false);
  expect(model.received()).toContain("key: [warden:masked ");
}
