import { expect, test } from "vitest";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { filtered } from "../../session/support.js";

test("values that the local store held only between two requests", async () => {
  const box = createSandbox();
  const succeed = async (args: string[], input = "") => {
    const { exitCode, stderr } = await box.person(args, { input });
    expect(exitCode, stderr).toBe(0);
  };
  const [imported, atStart, replaced, latest, removed] = Array.from({ length: 5 }, () => madeUp());
  box.write(".env", `API_KEY=${imported}\n`);
  await succeed(["import", "--remove"]);
  await succeed(["set", "API_KEY"], atStart);
  const seen = await filtered(box);
  await succeed(["set", "API_KEY"], replaced);
  await succeed(["set", "API_KEY"], latest);
  await succeed(["set", "OTHER_KEY"], removed);
  await succeed(["unset", "OTHER_KEY"]);
  for (const value of [atStart, replaced, latest])
    expect(await seen(value)).toBe("[warden:masked API_KEY]");
  expect(await seen(removed)).toMatch(/^\[warden:masked /);
});

test("a value that a dotenv file held only between two requests", async () => {
  const box = createSandbox();
  box.write("apps/web/index.js", "");
  const seen = await filtered(box);
  const values = [madeUp(), madeUp()];
  for (const value of values) {
    box.write("apps/web/.env", `API_KEY=${value}\n`);
    await box.run("sleep", ["1"]);
  }
  for (const value of values) expect(await seen(value)).toBe("[warden:masked API_KEY]");
});

test("a dotenv file that is written just before a request", async () => {
  const box = createSandbox();
  const seen = await filtered(box);
  for (let round = 0; round < 60; round++) {
    const value = madeUp();
    box.write(`apps/${round % 10}/${round % 3 ? "" : "deep/"}.env`, `API_KEY=${value}\n`);
    expect(await seen(value)).toBe("[warden:masked API_KEY]");
  }
});
