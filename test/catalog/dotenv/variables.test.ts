import { cpSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { lanesIn } from "../support.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeEachStore } from "../../support/server.js";
import { idIn, WHY } from "../../broker/write/support.js";
import { atTerminal, projectWith } from "./support.js";

describeEachStore("everyday work", (sandboxFor) => {
  async function imported() {
    const key = madeUp();
    const sandbox = await sandboxFor({ lanes: [] });
    const box = projectWith({ ".env": `PORT=3000\nOLD_KEY=${key}\n` }, sandbox);
    await box.person(["import", "--remove", "--mount", sandbox.mount]);
    const waiting = async () => JSON.parse((await box.person(["review", "list", "--json"])).stdout);
    return { ...box, key, waiting };
  }

  test("a person sets and unsets with no message and no catalog edit", async () => {
    const box = await imported();
    const added = madeUp();
    const changed = madeUp();
    expect((await box.person(["set", "NEW_KEY"], { input: `${added}\n` })).exitCode).toBe(0);
    await box.person(["set", "OLD_KEY"], { input: changed });
    await box.person(["set", "LOG_LEVEL"], { input: "debug" });
    expect(await box.seen(["NEW_KEY", "OLD_KEY"])).toEqual([added, changed]);
    expect((await box.agent(["run", "--", "printenv", "LOG_LEVEL"])).stdout).toBe("debug\n");
    expect((await box.person(["set", "NEW_KEY"])).stderr).toContain("warden unset");
    for (const name of ["OLD_KEY", "NEW_KEY", "LOG_LEVEL"])
      expect((await box.person(["unset", name])).exitCode).toBe(0);
    expect([await box.seen(["OLD_KEY"]), box.read(".env")]).toEqual([["unset"], "PORT=3000\n"]);
    expect((await box.person(["unset", "OLD_KEY"])).exitCode).toBe(EXIT.missing);
    expect((await box.person(["check"])).stdout).toMatch(/ok +lane +env|env +ok/);
    await box.person(["set", "AGAIN", "--generate"]);
    expect((await box.seen(["AGAIN"]))[0]).toMatch(/^[\da-f]{64}$/);
  });

  test("a slip in a name is pointed out, and so is a variable that a rollback leaves empty", async () => {
    const box = await imported();
    const slip = await box.person(["set", "OLD_KYE", "--generate"]);
    expect(slip.stderr).toContain("OLD_KYE is new to env, and OLD_KEY keeps its value");
    const { stderr } = await box.person(["rollback", "env", ...WHY]);
    const advice = /warden (unset .*)/.exec(stderr)[1].split(" ");
    expect(await box.person(advice)).toMatchObject({ exitCode: 0 });
    expect(await box.seen(["OLD_KEY"])).toEqual([box.key]);
  });

  test("a rollback to an exposed version still names what to replace", async () => {
    const box = await imported();
    await box.person(["set", "OTHER_KEY", "--generate"]);
    box.write("log", `${box.key}\n`);
    await box.person(["set", "OTHER_KEY", "--generate"]);
    await box.person(["scan", "--mark", "log"]);
    await box.person(["rollback", "env", ...WHY]);
    const [taint] = JSON.parse((await box.person(["taint", "--json"])).stdout);
    expect(taint).toMatchObject({ state: "tainted", exposed_fields: ["OLD_KEY"] });
  });

  test("an agent's changes wait, and each applies, catalog and all, whatever the order", async () => {
    const box = await imported();
    await box.person(["set", "LOG_LEVEL"], { input: "debug" });
    expect((await box.agent(["set", "NEW_KEY", "--generate"])).exitCode).toBe(EXIT.guard);
    const added = madeUp();
    const queued = [
      await box.agent(["set", "NEW_KEY", ...WHY], { input: added }),
      await box.agent(["set", "LOG_LEVEL", ...WHY], { input: "warn" }),
      await box.agent(["unset", "OLD_KEY", ...WHY]),
    ];
    expect(queued.map(({ exitCode }) => exitCode)).toEqual([EXIT.queued, EXIT.queued, EXIT.queued]);
    expect(queued[0].stderr).toContain("is queued: NEW_KEY is a change to env");
    expect(await box.seen(["NEW_KEY", "OLD_KEY"])).toEqual(["unset", box.key]);
    expect((await box.person(["review", "show", idIn(queued[1])])).stdout).toMatch(
      /LOG_LEVEL +debug +warn/,
    );
    expect((await box.person(["review", "show", idIn(queued[0])])).stdout).not.toContain(added);
    expect(await box.person(["review", "approve", ...queued.map(idIn).toReversed()])).toMatchObject(
      {
        exitCode: 0,
      },
    );
    expect(await box.seen(["NEW_KEY", "LOG_LEVEL", "OLD_KEY"])).toEqual([added, "warn", "unset"]);
  });

  test("an agent requests a key, and the person is asked for it with the reason", async () => {
    const box = await imported();
    const ask = (name) => box.agent(["request", name, "--message", "for the checkout page"]);
    const asked = await ask("STRIPE_KEY");
    expect([asked.exitCode, asked.stderr]).toEqual([
      EXIT.queued,
      expect.stringMatching(/tell the user[^]*warden set/),
    ]);
    await ask("STRIPE_KEY");
    await ask("OTHER_KEY");
    const [first, second, ...others] = await box.waiting();
    expect([first, others]).toMatchObject([
      { lane: "env", agent: "test-agent", id: expect.any(String) },
      [],
    ]);
    expect(await box.seen(["OLD_KEY"])).toEqual([box.key]);
    expect((await box.agent(["set"])).exitCode).toBe(EXIT.refused);
    expect((await box.person(["set"])).stderr).toMatch(/warden set STRIPE_KEY --lane env/);
    expect((await box.person(["review", "reject", second.id])).exitCode).toBe(0);

    const value = madeUp();
    const { exitCode, screen } = await atTerminal(box, ["set"], [["(hidden)", value]]);
    expect([exitCode, screen.includes(value), await box.waiting()]).toEqual([0, false, []]);
    expect(screen).toContain("test-agent asks: for the checkout page");
    expect(await box.seen(["STRIPE_KEY"])).toEqual([value]);
  });
});

test("a value for one environment never lands in a shared lane, and lanes are made as needed", async () => {
  const box = projectWith({});
  const dev = madeUp();
  const prod = madeUp();
  const test = madeUp();
  await box.person(["set", "KEY", "--env", "production"], { input: prod });
  await box.person(["set", "KEY"], { input: dev });
  await box.person(["set", "SHARED"], { input: dev });
  await box.agent(["request", "KEY", "--env", "test", "--message", "for the tests"]);
  expect((await box.person(["set"], { input: test })).exitCode).toBe(0);
  const inEach = await Promise.all([box.seen(["KEY"], ["--env", "development"])]);
  for (const name of ["production", "test"])
    inEach.push(await box.seen(["KEY", "SHARED"], ["--env", name]));
  expect(inEach).toEqual([[dev], [prod, dev], [test, dev]]);
  expect((await box.person(["unset", "SHARED", "--env", "test"])).stderr).toContain("--lane env");
  expect(
    (await box.agent(["set", "KEY", "--env", "production", "--generate", ...WHY])).exitCode,
  ).toBe(EXIT.refused);
  await box.person(["set", "SHARED", "--env", "development", "--generate"]);
  expect(await box.seen(["SHARED"], ["--env", "test"])).toEqual([dev]);
});

test("a plain value of a secret variable is readable only while it is plain", async () => {
  const box = projectWith({ ".env": "DB_HOST=db\n", ".env.test": `DB_HOST=${madeUp()}\n` });
  await box.person(["import", "--remove"]);
  const printed = async (env) =>
    (await box.agent(["run", "--env", "development", "--", "printenv", "DB_HOST"], { env })).stdout;
  const masked = "[warden:masked DB_HOST]\n";
  expect([
    await printed(),
    await printed({ DB_HOST: "other" }),
    await printed({ DB_HOST: madeUp() }),
  ]).toEqual(["db\n", "other\n", masked]);
  await box.person(["set", "DB_HOST", "--generate"]);
  expect(await printed()).toBe(masked);
});

test("an agent's new layer is a change to the lanes that it overrides", async () => {
  const dev = madeUp();
  const prod = madeUp();
  const box = projectWith({
    ".env": `KEY=${dev}\n`,
    ".env.test": "",
    ".env.production": `KEY=${prod}\n`,
  });
  await box.person(["import", "--remove"]);
  expect((await box.agent(["set", "KEY", "--env", "test", "--generate", ...WHY])).exitCode).toBe(
    EXIT.queued,
  );
  for (const name of [".env.production.local", ".env.local"]) {
    box.write(name, `KEY=${madeUp()}\n`);
    expect((await box.agent(["import", name, "--remove"])).exitCode).toBe(EXIT.queued);
    box.write(name, "");
  }
  expect([
    await box.seen(["KEY"], ["--env", "test"]),
    await box.seen(["KEY"], ["--env", "production"]),
  ]).toEqual([[dev], [prod]]);
});

test.each([
  ["set", "KEY=VALUE"],
  ["set", "KEY", "VALUE"],
  ["request", "KEY=VALUE", ...WHY],
])("a value typed as an argument is refused, and not repeated (%s %s)", async (...words) => {
  const box = projectWith({});
  const value = madeUp();
  const { exitCode, stderr } = await box.person(words.map((word) => word.replace("VALUE", value)));
  expect([exitCode, stderr.includes(value), await lanesIn(box)]).toEqual([EXIT.usage, false, []]);
});

test("a teammate with the catalog alone is asked for each value, and may skip one", async () => {
  const first = projectWith({
    ".env": `A_KEY=${madeUp()}\nB_KEY=${madeUp()}\n`,
    "api/.env": `C_KEY=${madeUp()}\n`,
  });
  await first.person(["import", "--remove"]);
  const mate = projectWith({ "catalog.yaml": first.read("catalog.yaml") });
  const a = madeUp();
  const b = madeUp();
  const answers = [
    ["A_KEY for env (hidden)", a],
    ["B_KEY for env (hidden)", b],
    ["C_KEY for api-env (hidden)", ""],
  ];
  expect(await atTerminal(mate, ["set"], answers)).toMatchObject({
    exitCode: EXIT.missing,
    screen: expect.stringContaining("skipped: C_KEY"),
  });
  expect(await mate.seen(["A_KEY", "B_KEY"])).toEqual([a, b]);
});

test("projects of one name keep apart, and keep their values when moved or cloned", async () => {
  const box = projectWith({ "one/app/x": "", "two/app/x": "" }, createSandbox());
  const inFolder = (folder) => ({ cwd: box.path(folder) });
  for (const folder of ["one/app", "two/app"]) {
    await box.person(["init"], inFolder(folder));
    await box.person(
      ["catalog", "add", "--id", "npm", "--path", "ci/npm", "--env", "TOKEN=token"],
      inFolder(folder),
    );
    await box.person(["put", "npm", ...WHY], { ...inFolder(folder), input: `token-of-${folder}` });
    if (folder === "one/app") await box.person(["taint", "npm", "--mark"], inFolder(folder));
  }
  renameSync(box.path("one/app"), box.path("moved"));
  cpSync(box.path("two/app"), box.path("clone"), { recursive: true });
  expect(await box.seen(["TOKEN"], ["npm"], inFolder("moved"))).toEqual(["token-of-one/app"]);
  expect(await box.seen(["TOKEN"], ["npm"], inFolder("clone"))).toEqual(["token-of-two/app"]);
  expect((await box.person(["taint"], inFolder("moved"))).stdout).toContain("tainted");
  expect((await box.person(["taint"], inFolder("clone"))).exitCode).toBe(0);
});

test("at a monorepo's top, a new variable is sent to the apps' folders", async () => {
  const box = projectWith({
    "apps/api/.env": `A_KEY=${madeUp()}\n`,
    "apps/web/.env": `B_KEY=${madeUp()}\n`,
  });
  const refusal = { exitCode: EXIT.usage, stderr: expect.stringContaining("apps/api, apps/web") };
  expect(await box.person(["set", "SENTRY_DSN", "--generate"])).toMatchObject(refusal);
  await box.person(["import", "--remove"]);
  expect(await box.agent(["request", "SENTRY_DSN", ...WHY])).toMatchObject(refusal);
  box.write(".env", "");
  expect((await box.agent(["request", "SENTRY_DSN", ...WHY])).exitCode).toBe(EXIT.queued);
});
