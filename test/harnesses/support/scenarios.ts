// What a session does for every harness, besides masking the leaks.
import { chmodSync, existsSync } from "node:fs";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { mockServer } from "../../support/mock-server.js";
import { converse, createProject, type Driver, type Project } from "./leaks.js";
import { FINAL_TEXT } from "./model.js";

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
  const { model, result } = await converse(driver, project, { steps: [driver.tools.shell("cat app.conf")] });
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
  const { model, result } = await converse(wrapped, project, { steps: [driver.tools.shell("touch ran")] });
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
    expect(model.received()).toContain("5 tool calls confirmed");
  });

  test("an inherited proxy gets only masked requests", async () => {
    const [urls, bodies] = [[] as string[], [] as string[]];
    let origin = "";
    const proxy = await mockServer(async (incoming, response) => {
      if (!incoming.url.startsWith("http://model.invalid")) return void response.writeHead(502).end();
      const body = await buffer(incoming);
      urls.push(incoming.url);
      bodies.push(body.toString());
      const { method, headers } = incoming;
      const url = incoming.url.replace("http://model.invalid", origin);
      request(url, { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      ).end(body);
    });
    const proxied: Driver = {
      ...driver,
      prepare(project, address, prompt) {
        origin = address;
        const { args, env } = driver.prepare(project, "http://model.invalid", prompt);
        return { args, env: { ...env, HTTP_PROXY: proxy.address, HTTPS_PROXY: proxy.address } };
      },
    };
    const { project } = await expectMasked(proxied);
    expect(urls.length).toBeGreaterThan(1);
    expect(bodies.join().includes(project.stored)).toBe(false);
  });
}
