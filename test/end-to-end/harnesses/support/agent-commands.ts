// What the agent's own commands get in a session: their variables back, and a filter for each harness among them.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { shellWord } from "../../../../src/text/text.js";
import { programPath } from "./install.js";
import { createProject, type Driver, type Project } from "./leaks.js";
import { FINAL_TEXT, scriptedModel } from "./model.js";

const ROUTED =
  /proxy$|BASE_URL|ENDPOINT|^(GEMINI_CLI_(HOME|AUTH)|OPENCODE_(CONFIG|PURE|EXP)|(CLAUDE_CODE_)?(USE|DISABLE)_|WARDEN_KEPT|OWN_)/i;

/** A command that saves the variables that a route could change, as `variables.json`. */
export function saveVariables(project: Project) {
  const variables = `Object.entries(process.env).filter(([name]) => ${ROUTED}.test(name))`;
  project.write("variables.cjs", `console.log(JSON.stringify(Object.fromEntries(${variables})))`);
  return "node variables.cjs > variables.json";
}

/** Those variables in a command of the agent's, without a session and then within one. */
export async function variablesOfCommands(driver: Driver, { isolate = false } = {}) {
  const project = await createProject(driver.program);
  const found: Record<string, string>[] = [];
  for (const session of [[], ["warden", "session", ...(isolate ? ["--isolate"] : []), "--"]]) {
    project.write("variables.json", "");
    const model = await scriptedModel(driver.protocol, [
      driver.tools.shell(saveVariables(project)),
    ]);
    const { args, env } = driver.prepare(project, model.address, "go");
    const proxies = {
      HTTPS_PROXY: "http://me:made-up@127.0.0.1:1",
      no_proxy: "example.com, 127.0.0.1",
    };
    // Isolation sets this one for every command.
    const noDaemon = isolate && { CLAUDE_CODE_DISABLE_AGENT_VIEW: "1" };
    const options = { session: false, wrapper: session, env: { ...proxies, ...noDaemon, ...env } };
    const { all } = await project.start(args, options);
    expect(all).toContain(FINAL_TEXT);
    found.push(JSON.parse(project.read("variables.json").replaceAll(model.address, "MODEL")));
  }
  return { without: found[0], within: found[1] };
}

export async function expectVariablesBack(driver: Driver, options = {}) {
  const { without, within } = await variablesOfCommands(driver, options);
  expect(within).toEqual(without);
  return within;
}

/** The agent of `outer` starts `inner`, after the words of `prefix`. That one reads a stored value. */
export async function expectNestedMasked(
  outer: Driver,
  inner: Driver,
  { prefix = "", isolate = false } = {},
) {
  const project = await createProject(outer.program);
  if (inner.program !== outer.program) project.install(inner.program, programPath(inner.program));
  project.write("app.conf", `key: ${project.stored}\n`);
  const innerModel = await scriptedModel(inner.protocol, [
    inner.tools.shell("echo '[warden:masked KEY]' > written"),
    inner.tools.shell("cat app.conf"),
    inner.tools.shell(saveVariables(project)),
  ]);
  const startInner = () => {
    const { args, env } = inner.prepare(project, innerModel.address, "go");
    const variables = Object.entries(env).map(
      ([name, value]) => `export ${name}=${shellWord(value)}\n`,
    );
    const command = [inner.program, ...args].map(shellWord).join(" ");
    project.write(
      "nested.sh",
      `${variables.join("")}${prefix} ${command} < /dev/null > nested.log 2>&1\n`,
    );
    return outer.tools.shell("sh nested.sh");
  };
  const outerModel = await scriptedModel(outer.protocol, [startInner]);
  const { args, env } = outer.prepare(project, outerModel.address, "go");
  const wrapper = ["warden", "session", ...(isolate ? ["--isolate"] : []), "--"];
  const { all } = await project.start(args, { env, session: false, wrapper });
  expect(project.read("nested.log")).toContain(FINAL_TEXT);
  expect(all).not.toContain("left the filter's route");
  expect(innerModel.received().includes(project.stored)).toBe(false);
  expect(innerModel.received()).toContain("key: [warden:masked ");
  expect(existsSync(project.path("written"))).toBe(false);
  expect(project.read("variables.json")).not.toMatch(/\/[\da-f]{32}\//);
}

export function testNesting(driver: Driver, other: Driver) {
  test.each([driver, other])(
    "nested: a $program that the agent starts is filtered, and has its hook",
    (inner) => expectNestedMasked(driver, inner),
  );
}
