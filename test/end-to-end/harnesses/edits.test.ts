import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { madeUp } from "../../support/sandbox.js";
import { driver as claude } from "./drivers/claude.js";
import { driver as codex } from "./drivers/codex.js";
import { driver as copilot } from "./drivers/copilot.js";
import { driver as gemini } from "./drivers/gemini.js";
import { driver as opencode, skipInstall } from "./drivers/opencode.js";
import { converse, createProject, type Driver } from "./support/leaks.js";
import { FINAL_TEXT, type Step, type ToolCall } from "./support/model.js";
import { varied } from "./support/scenarios.js";

const KEY = "[warden:masked API_KEY]";
const PASSWORD = "[warden:masked app.conf:password]";
const settings = (key: string, password: string) =>
  `[app]\nkey = ${key}\npassword = ${password}\nport = 3000\n`;

/** The agent reads a file with a stored value and one that only its name gives away, and then takes these steps. */
async function afterReading(driver: Driver, steps: (file: string) => Step[]) {
  const project = await createProject(driver.program);
  const file = project.path("app.conf");
  const password = `${madeUp()}$&`;
  project.write(file, settings(project.stored, password));
  const { model, result } = await converse(driver, project, {
    steps: [driver.tools.read(file), ...steps(file)],
  });
  expect(result.all).toContain(FINAL_TEXT);
  expect([project.stored, password].filter((value) => model.received().includes(value))).toEqual(
    [],
  );
  const text = project
    .read(file)
    .replaceAll(project.stored, "<key>")
    .replaceAll(password, "<password>");
  return { project, text, received: model.received() };
}

describe.each([claude, codex, gemini, copilot, opencode])("$program", (driver) => {
  const { edit, write, shell } = driver.tools;

  test("edits of masked lines land", async () => {
    const { text } = await afterReading(driver, (file) => [
      edit(file, `key = ${KEY}`, `api_key = "${KEY}"`),
      edit(file, `password = ${PASSWORD}`, `db_password = ${PASSWORD}`),
    ]);
    expect(text).toBe('[app]\napi_key = "<key>"\ndb_password = <password>\nport = 3000\n');
  });

  // Copilot's own tool overwrites no file.
  test.skipIf(driver === copilot)("a rewrite of the file lands", async () => {
    const { text } = await afterReading(driver, (file) => [
      write(file, `# tidied\n${settings(KEY, PASSWORD)}`),
    ]);
    expect(text).toBe(`# tidied\n${settings("<key>", "<password>")}`);
  });

  test("a copy is denied with its reason: in the file, in another, and by the shell", async () => {
    const { project, text, received } = await afterReading(driver, (file) => [
      edit(file, `key = ${KEY}`, `key = ${KEY} ${KEY}`),
      write(`${file}.copy`, `key = ${KEY}\n`),
      shell(`echo '${KEY}' > ${file}`),
    ]);
    expect(text).toBe(settings("<key>", "<password>"));
    expect(existsSync(project.path("app.conf.copy"))).toBe(false);
    expect(received).toContain("A value cannot be copied");
    expect(received).toContain("your own edit or patch tool");
  });
});

const PATCH = `*** Begin Patch\n*** Update File: app.conf\n@@\n key = ${KEY}\n+debug = true\n*** End Patch`;
test.each<[string, ToolCall]>([
  ["its own tool", { tool: "apply_patch", input: PATCH }],
  ["a heredoc", { tool: "exec_command", input: { cmd: `apply_patch <<'EOF'\n${PATCH}\nEOF` } }],
])("codex with a model that calls tools directly patches through %s", async (_, call) => {
  const direct: Driver = {
    ...codex,
    tools: {
      ...codex.tools,
      read: (file) => ({ tool: "exec_command", input: { cmd: `cat ${file}` } }),
    },
    prepare(...given) {
      const { args, env } = codex.prepare(...given);
      return { args: [...args, "--model", "gpt-5.5"], env };
    },
  };
  const { text } = await afterReading(direct, () => [call]);
  expect(text).toContain("key = <key>\ndebug = true\n");
});

test("opencode: a command's shell output, which it puts in the model's turn, is masked", async () => {
  const project = await createProject("opencode");
  project.write("app.conf", `key: ${project.stored}\n`);
  project.write(".opencode/commands/look.md", "---\nsubtask: true\n---\nExplain !`cat app.conf`\n");
  skipInstall(project, project.path(".opencode"));
  const { model } = await converse(
    varied(opencode, () => ({ args: ["--command", "look"] })),
    project,
  );
  expect(model.received()).toMatch(/"arguments":"[^\n]*key: \[warden:masked API_KEY\]/);
  expect(model.received().includes(project.stored)).toBe(false);
});
