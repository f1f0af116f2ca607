import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../../support/server.js";
import { findOrInstall } from "../../support/tools.js";
import { projectWith } from "./support.js";

const age = findOrInstall(["age"], "age=1.3.1");
const base = madeUp();
const other = madeUp();
const prod = madeUp();

async function tainted() {
  const box = projectWith({
    ".env": `A_KEY=${base}\nB_KEY=${other}\n`,
    ".env.production": `A_KEY=${prod}\n`,
  });
  await box.person(["import", "--remove"]);
  await box.person(["taint", "env", "--mark", "--field", "B_KEY"]);
  return box;
}

async function expectWhole(box) {
  expect(await box.seen(["A_KEY", "B_KEY"], ["--env", "production"])).toEqual([prod, other]);
  expect(JSON.parse((await box.person(["taint", "--json"])).stdout)).toMatchObject([
    { lane: "env", state: "tainted", detail: expect.stringContaining("to replace: B_KEY;") },
    { lane: "env-production", state: "clean" },
  ]);
  expect((await box.agent(["run", "--env", "production", "--", "true"])).exitCode).toBe(
    EXIT.refused,
  );
}

test("a passphrase carries lanes, values and taint to a machine with an empty catalog", async () => {
  const box = await tainted();
  const laptop = projectWith({});
  const file = laptop.path("backup.age");
  expect((await box.agent(["export", "--out", file], { input: "open sesame" })).exitCode).toBe(
    EXIT.refused,
  );
  expect((await box.agent(["export", "--dotenv"])).exitCode).toBe(EXIT.refused);
  expect((await box.person(["export", "--out", file])).stderr).toContain("no passphrase");
  expect(
    (await box.person(["export", "env-production", "--out", file], { input: "open sesame\n" }))
      .exitCode,
  ).toBe(0);
  expect((await box.person(["export", "--out", file], { input: "open sesame" })).stderr).toContain(
    "already exists",
  );
  expect(readFileSync(file).includes(base)).toBe(false);
  expect((await laptop.person(["import", file], { input: "wrong" })).stderr).toContain(
    "does not open the file",
  );
  expect(await laptop.person(["import", file], { input: "open sesame" })).toMatchObject({
    exitCode: 0,
  });
  await expectWhole(laptop);
  await laptop.person(["export", "--dotenv"]);
  expect(laptop.read(".env")).toBe(`A_KEY=${base}\nB_KEY=${other}\n`);
});

async function sealedForKey(box) {
  await box.run(`${age}-keygen`, ["-o", "key.txt"]);
  const [recipient] = /age1\w+/.exec(box.read("key.txt"));
  expect((await box.person(["export", "--out", "team.age", "--to", recipient])).exitCode).toBe(0);
  return { recipient, open: [box.path("team.age"), "--identity", box.path("key.txt")] };
}

test.skipIf(!age && !process.env.CI)(
  "the real age opens it, and a teammate's own value gives way only when told",
  async () => {
    const box = await tainted();
    const { recipient, open } = await sealedForKey(box);
    const { stdout } = await box.run(age, ["-d", "-i", "key.txt", "team.age"]);
    expect(JSON.parse(stdout).lanes[1].fields).toEqual([["A_KEY", prod, false]]);
    await box.run(age, ["-a", "-r", recipient, "-o", "team.age"], { input: stdout });

    const mate = projectWith({ "catalog.yaml": box.read("catalog.yaml") });
    await mate.person(["set", "A_KEY", "--generate"]);
    expect(await mate.person(["import", ...open])).toMatchObject({
      exitCode: EXIT.conflict,
      stderr: expect.stringContaining("--replace"),
    });
    expect((await mate.person(["import", ...open, "--replace"])).exitCode).toBe(0);
    expect(mate.read("catalog.yaml")).toBe(box.read("catalog.yaml"));
    await expectWhole(mate);
    expect(
      (await box.person(["export", "--out", "other.age", "--to", "ssh-ed25519 AAAA"])).stderr,
    ).toContain("not an age recipient");
  },
);

describeWithServer("to a server", (server) => {
  test.skipIf(!age && !process.env.CI)("a local store moves whole", async () => {
    const box = await tainted();
    const { open } = await sealedForKey(box);
    const moved = projectWith({}, await serverSandbox(server, { lanes: [] }));
    moved.write("catalog.yaml", box.read("catalog.yaml").replace("store: local", "store: openbao"));
    expect(await moved.person(["import", ...open])).toMatchObject({ exitCode: 0 });
    await expectWhole(moved);
  });
});

test("a catalog cannot have an export write to a file that is no dotenv file", async () => {
  const box = createSandbox({
    lanes: [{ id: "env", dotenv: ".env", path: "env", env: { A: "a" } }],
  });
  await box.put("env", madeUp());
  symlinkSync("../home/.bashrc", box.path(".env"));
  expect([
    (await box.person(["export", "--dotenv"])).exitCode,
    existsSync(box.path("../home/.bashrc")),
  ]).toEqual([EXIT.usage, false]);
});

test.skipIf(!age && !process.env.CI)(
  "personal values are named or left out, and a replaced one can come back",
  async () => {
    const box = projectWith({
      ".env": `A_KEY=${base}\n`,
      ".env.local": `MY_KEY=${other}\n`,
      ".env.test": `A_KEY=${prod}\n`,
    });
    await box.person(["import", "--remove"]);
    const { recipient, open } = await sealedForKey(box);
    const seal = (...flags) =>
      box.person(["export", "--out", "team.age", "--force", "--to", recipient, ...flags]);
    const mate = projectWith({});
    const own = madeUp();
    expect((await seal("--without-local")).stderr).not.toContain("env-local");
    expect((await mate.person(["import", ...open])).exitCode).toBe(0);
    await mate.person(["set", "MY_KEY"], { input: own });
    await mate.person(["import", ...open, "--replace"]);
    expect(await mate.seen(["A_KEY", "MY_KEY"], ["--env", "test"])).toEqual([prod, own]);

    expect((await seal()).stderr).toMatch(/your own values.*env-local\n.*--without-local/);
    expect((await mate.person(["import", ...open, "--replace"])).stderr).toMatch(
      /replaced the stored value of MY_KEY\n.*warden rollback env-local --to 1 --message/,
    );
  },
);

test("undo leaves what an agent imported, and a deleted lane's export says how to restore it", async () => {
  const box = projectWith(
    { ".env": `A_KEY=${base}\n` },
    createSandbox({ lanes: [], writes: "open" }),
  );
  const undo = async () =>
    (await box.person(["undo", "--agent", "claude", "--since", "1h"])).stdout;
  const asAgent = (args) => box.person(args, { env: { WARDEN_AGENT_ID: "claude" } });
  await asAgent(["import", "--remove"]);
  expect(await undo()).toMatch(/leave alone: an import.*export --dotenv/);
  await asAgent(["set", "A_KEY", "--generate", "--message", "imported from .env"]);
  expect(await undo()).toContain("restore v1; what it imported stays");

  await box.person(["delete", "env", "--message", "no longer needed"]);
  const { exitCode, stderr } = await box.person(["export", "--dotenv"]);
  expect(exitCode).toBe(EXIT.missing);
  await box.person([
    "rollback",
    "env",
    "--message",
    /rollback env --message "(.*)"/.exec(stderr)[1],
  ]);
  await box.person(["export", "--dotenv"]);
  expect(box.read(".env")).toBe(`A_KEY=${base}\n`);
});
