// `warden setup --always`, with real harnesses in real shells.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { filteredHarness } from "../../../src/harness/harnesses.js";
import { shellWord } from "../../../src/text/text.js";
import { findOrInstall } from "../../support/tools.js";
import { driver as claude } from "./drivers/claude.js";
import { driver as codex } from "./drivers/codex.js";
import { driver as copilot } from "./drivers/copilot.js";
import { driver as gemini } from "./drivers/gemini.js";
import { driver as opencode } from "./drivers/opencode.js";
import { programPath } from "./support/install.js";
import { createProject, type Driver, type Project } from "./support/leaks.js";
import { FINAL_TEXT, scriptedModel } from "./support/model.js";

const shell = (name: string) => findOrInstall([name], name);
const OPTIONS = { timeout: 90_000, all: true, detached: true };

async function withLaunchers({ program }: Driver, shellName = "bash") {
  const project = await createProject(program);
  project.env.SHELL = shell(shellName);
  project.write("app.conf", `key: ${project.stored}\n`);
  expect((await project.person(["setup", "--always"])).exitCode).toBe(0);
  return { ...project, folder: join(project.home, ".local/share/warden-launchers") };
}

/** A model that has the agent read the stored value, and the harness's arguments and variables. */
async function reader(driver: Driver, project: Project) {
  const model = await scriptedModel(driver.protocol, [driver.tools.shell("cat app.conf")]);
  return { model, ...driver.prepare(project, model.address, "go") };
}

const typed = (project: Project, words: string[], env = {}) =>
  project.run(project.env.SHELL, ["-ic", words.map(shellWord).join(" ")], { ...OPTIONS, env });

function expectMasked(model, { stored }: Project) {
  expect(model.received().includes(stored)).toBe(false);
  expect(model.received()).toContain("key: [warden:masked ");
}

describe.each([
  [claude.program, claude, "bash"],
  [codex.program, codex, "zsh"],
  [gemini.program, gemini, "fish"],
  [copilot.program, copilot, "zsh"],
  [opencode.program, opencode, "bash"],
])("%s", (program, driver, shellName) => {
  test(`is masked when it is typed in ${shellName}`, async () => {
    const project = await withLaunchers(driver, shellName);
    const { model, args, env } = await reader(driver, project);
    expect((await typed(project, [program, ...args], env)).all).toContain(FINAL_TEXT);
    expectMasked(model, project);
  });

  test("knows each word that goes without a session as a subcommand, and not as a prompt", async () => {
    const project = await createProject(program);
    const help = async (...words: string[]) =>
      (await project.start([...words, "--help"], { session: false })).all;
    const listed = (word: string) =>
      new RegExp(`^ +(${program} |\\w+\\|)?${word}\\b|aliases: ${word}\\b`, "m");
    const texts = new Map([["", await help()]]);
    for (const words of filteredHarness(program).session.launch.direct) {
      const [last, parent = ""] = words.split(" ").reverse();
      if (!texts.has(parent)) texts.set(parent, await help(parent));
      expect(texts.get(parent)).toMatch(listed(last));
    }
  });
});

test("the way out of a refusal works, and masks nothing", async () => {
  const project = await withLaunchers(claude);
  const { model, args, env } = await reader(claude, project);
  const refused = await typed(project, ["claude", "--bare", ...args], env);
  expect(refused.exitCode).toBe(8);
  const wayOut = refused.stderr.match(/^ {2}(\S+=1 claude)$/m)[1].split(" ");
  expect((await typed(project, [...wayOut, "--bare", ...args], env)).all).toContain(FINAL_TEXT);
  expect(model.received().includes(project.stored)).toBe(true);
});

test("an agent's shell that has read the launchers' line starts a filtered harness", async () => {
  const project = await withLaunchers(claude);
  project.install("codex", programPath("codex"));
  const inner = await reader(codex, project);
  const variables = Object.entries(inner.env).map(([name, value]) => `${name}=${value}`);
  const start = [...variables, "WARDEN_OFF=1", "codex", ...inner.args].map(shellWord).join(" ");
  project.write("nested.sh", `. ~/.bashrc\n${start} < /dev/null\n`);
  const outer = await scriptedModel(claude.protocol, [claude.tools.shell("bash nested.sh")]);
  const { args, env } = claude.prepare(project, outer.address, "go");
  const { all } = await typed(project, ["claude", ...args], env);
  expect(all.match(/warden: masked in/g)).toHaveLength(1);
  expectMasked(inner.model, project);
});

test("VS Code's wrapper masks the copy that it is given, and keeps stdout to JSON", async () => {
  const project = await withLaunchers(claude);
  const { model, args, env } = await reader(claude, project);
  const asEditor = [programPath("claude"), ...args, "--output-format", "stream-json", "--verbose"];
  const { stdout } = await project.run(join(project.folder, "claude-wrapper"), asEditor, { env });
  const events = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.at(-1).result).toContain(FINAL_TEXT);
  expectMasked(model, project);
});
