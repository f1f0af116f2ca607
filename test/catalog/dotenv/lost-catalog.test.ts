import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeEachStore } from "../../support/server.js";
import { projectWith } from "./support.js";

const KEY = madeUp();
const TEST_KEY = madeUp();
const OWN = madeUp();
const LATER = madeUp();
const FILES = {
  ".env": `KEY=${KEY}\n`,
  ".env.test": `KEY=${TEST_KEY}\n`,
  ".env.local": `OWN=${OWN}\n`,
};
const DEV = ["--env", "development"];

describeEachStore("a lost catalog", (sandboxFor) => {
  async function lost() {
    const box = projectWith(FILES, await sandboxFor({ lanes: [] }));
    const lose = () => rmSync(box.path("catalog.yaml"));
    const args = ["import", "--remove", "--mount", box.mount];
    lose();
    await box.person(args);
    await box.person(["set", "LATER", "--lane", "env"], { input: LATER });
    lose();
    return { ...box, args, lose };
  }

  test("fails run and check until a person finds its values again", async () => {
    const box = await lost();
    expect((await box.person(["run", "--", "true"])).stderr).toContain("warden import");
    expect((await box.agent(box.args)).exitCode).toBe(EXIT.refused);
    expect((await box.person(["check"])).stdout).toMatch(/fail .*\.env says that warden has KEY/);
    for (let losses = 0; losses < 2; losses++) {
      expect(await box.person(box.args)).toMatchObject({ exitCode: 0 });
      expect(await box.seen(["KEY", "OWN", "LATER"], DEV)).toEqual([KEY, OWN, LATER]);
      expect(await box.seen(["KEY"], ["--env", "test"])).toEqual([TEST_KEY]);
      expect((await box.person(["check"])).stdout).not.toContain("says that");
      box.lose();
    }
  });

  test("gets back the values of files that went with it", async () => {
    const box = await lost();
    for (const file of [".env.test", ".env.local"]) rmSync(box.path(file));
    expect((await box.person(box.args)).stderr).toContain(".env.test is gone");
    expect(await box.seen(["KEY"], ["--env", "test"])).toEqual([TEST_KEY]);
    expect(await box.seen(["KEY", "OWN"], DEV)).toEqual([KEY, OWN]);
  });

  test("is not made good by the empty lane that 0.2.0 imported in its place", async () => {
    const box = await lost();
    box.setCatalog({
      project: undefined,
      lanes: [{ id: "env", dotenv: ".env", path: "new-12345678/env" }],
    });
    expect((await box.person(["run", "--", "true"])).exitCode).toBe(EXIT.missing);
    expect((await box.person(["check"])).exitCode).toBe(EXIT.finding);
    await box.person(box.args);
    expect(await box.seen(["KEY"], DEV)).toEqual([KEY]);
  });

  test("is out of reach of its comments in another folder, until a person names the old one", async () => {
    const box = await lost();
    const cwd = join(box.root, "moved");
    renameSync(box.project, cwd);
    expect((await box.person(box.args, { cwd })).exitCode).toBe(EXIT.missing);
    expect((await box.person(["run", "--", "true"], { cwd })).exitCode).not.toBe(0);
    const named = [...box.args, "--moved-from", box.project];
    expect((await box.agent(named, { cwd })).exitCode).toBe(EXIT.refused);
    await box.person(named, { cwd });
    expect(await box.seen(["KEY"], DEV, { cwd })).toEqual([KEY]);
  });
});

test("the lanes of --split come back, with their taint", async () => {
  const box = projectWith({ ".env": `A_KEY=${KEY}\nB_KEY=${OWN}\n` }, createSandbox());
  await box.person(["import", "--remove", "--split"]);
  await box.person(["taint", "--mark", "a-key", "--message", "pasted in a chat"]);
  rmSync(box.path("catalog.yaml"));
  await box.person(["import"]);
  expect(await box.seen(["A_KEY", "B_KEY"])).toEqual([KEY, OWN]);
  expect((await box.person(["taint"])).stdout).toMatch(/a-key +tainted/);
});

test("a variable that only another branch has is named, and stops nothing", async () => {
  const box = projectWith({ ".env": `KEY=${KEY}\n` });
  await box.person(["import", "--remove"]);
  const before = box.read("catalog.yaml");
  box.write(".env", `${box.read(".env")}OWN=${OWN}\n`);
  await box.person(["import", "--remove"]);
  box.write("catalog.yaml", before);
  expect(await box.person(["run", "--", "true"])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("warden has OWN"),
  });
  await box.person(["import"]);
  expect(await box.seen(["OWN"])).toEqual([OWN]);
});
