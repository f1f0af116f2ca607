import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filledIn } from "../../detect/labelled.js";
import { filtered } from "../../session/support.js";
import { createSandbox } from "../../support/sandbox.js";

const [FIXTURE, OTHER] = [0, 1].map((seed) => filledIn("ghp_<alnum:36>", seed));
const MARKER = /^\[warden:masked /;

test("a fixture's values pass in a running session and in later ones, until the word is taken back", async () => {
  const box = createSandbox();
  box.write("test/keys.json", JSON.stringify({ sample: FIXTURE }));
  const seen = await filtered(box);
  expect(await seen(FIXTURE)).toMatch(MARKER);
  expect(await box.person(["allow", "test/keys.json"])).toMatchObject({ exitCode: 0 });
  expect(await seen(`again ${FIXTURE}`)).toBe(`again ${FIXTURE}`);
  expect((await box.person(["allow", "--list"])).stdout).toBe(`${box.path("test/keys.json")}\n`);

  box.write("test/keys.json", JSON.stringify({ sample: FIXTURE, added: OTHER }));
  const later = await filtered(box);
  expect(await later(FIXTURE)).toBe(FIXTURE);
  expect(await later(OTHER)).toMatch(MARKER);
  expect(await box.person(["allow", "--remove", "test/keys.json"])).toMatchObject({ exitCode: 0 });
  expect(await later(`${FIXTURE} once more`)).toMatch(MARKER);
});

test("an allowed variable stays in its file, which an agent may then read", async () => {
  const box = createSandbox();
  const text = `MAP_TILES_KEY=${filledIn("<alnum:24>")}\n`;
  box.write(".env", text);
  const input = JSON.stringify({
    tool_name: "Bash",
    tool_input: { command: "cat .env" },
    cwd: box.project,
  });
  const hook = async () => (await box.agent(["hook", "claude"], { input })).stdout;
  expect(await hook()).toContain("warden allow");
  await box.person(["allow", "MAP_TILES_KEY"]);
  expect(await hook()).not.toContain("deny");
  await box.person(["import", "--remove"]);
  expect(box.read(".env")).toBe(text);
});

test("one value comes from stdin, and the list keeps nothing of it", async () => {
  const box = createSandbox();
  const { stdout, stderr } = await box.person(["allow"], { input: `${FIXTURE}\n` });
  const list = readFileSync(join(box.home, ".config/warden/allowed.jsonl"), "utf8");
  expect(stdout + stderr + list).not.toContain(FIXTURE.slice(4, 14));
  expect(await (await filtered(box))(FIXTURE)).toBe(FIXTURE);
});

test("a value in the store stays a secret", async () => {
  const box = createSandbox();
  box.write(".env", `API_KEY=${FIXTURE}\n`);
  await box.person(["import", "--remove"]);
  expect((await box.person(["allow", "API_KEY"])).stderr).toContain(
    "import --remove --public API_KEY",
  );
  await box.person(["allow"], { input: FIXTURE });
  expect(await (await filtered(box))(FIXTURE)).toMatch(MARKER);
});

test("an agent allows nothing, by the command or by another machine's list", async () => {
  const box = createSandbox();
  const other = createSandbox();
  box.write("keys.json", JSON.stringify({ sample: FIXTURE }));
  expect(await box.agent(["allow", "keys.json"])).toMatchObject({ exitCode: 7 });
  await box.person(["allow"], { input: OTHER });
  await other.person(["allow"], { input: FIXTURE });
  const list = ({ home }) => join(home, ".config/warden/allowed.jsonl");
  writeFileSync(list(box), readFileSync(list(other)));
  expect(await (await filtered(box))(FIXTURE)).toMatch(MARKER);
});

test.each([
  [["allow", FIXTURE], 2, "neither a file nor a variable"],
  [["allow", "ABSENT"], 6, "finds no secret in ABSENT"],
  [["allow", "--remove", "ABSENT"], 2, "--list"],
])("bad input is named, and no value is repeated (%#)", async (args, exitCode, message) => {
  const result = await createSandbox().person(args);
  expect(result).toMatchObject({ exitCode, stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toContain(FIXTURE);
});
