import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";

async function setUp() {
  const box = createSandbox({ lanes: [{ id: "api", path: "api", env: { KEY: "key" } }] });
  const value = madeUp();
  await box.put("api", value);
  return { ...box, value };
}

test("--out with --json names the file, and not its value", async () => {
  const box = await setUp();
  const { stdout } = await box.agent(["access", "api", "--out", "key", "--json"]);
  expect(JSON.parse(stdout)).toEqual({ lane: "api", file: box.path("key"), version: 1 });
  expect(box.read("key")).toBe(box.value);
});

test("--out to stderr is a print, which only a person may ask for", async () => {
  const box = await setUp();
  const args = ["access", "api", "--out", "/dev/stderr"];
  const refused = await box.agent(args);
  expect([refused.exitCode, refused.stderr.includes(box.value)]).toEqual([EXIT.refused, false]);
  const { stdout, stderr } = await box.person([...args, "--unsafe-stdout"]);
  expect([stdout, stderr.includes(box.value)]).toEqual(["", true]);
});
