import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../../support/server.js";
import { filteredSession } from "../../session/support.js";

/** What a command gets of these variables. */
async function received(box, names: string[], ...flags: string[]) {
  const script = `printf '%s,' ${names.map((name) => `"$${name}"`).join(" ")} > got`;
  const { exitCode, stderr } = await box.person(["run", ...flags, "--", "sh", "-c", script]);
  return { exitCode, stderr, values: box.read("got").split(",").slice(0, -1) };
}

/** Someone else with the same checkout and server, and another home folder. */
function teammateOf(box, env = {}) {
  const other = createSandbox(undefined, env);
  other.pull = () => ["catalog.yaml", ".env"].forEach((file) => other.write(file, box.read(file)));
  other.pull();
  return other;
}

describeWithServer("a personal lane on a server's catalog", (server) => {
  async function imported() {
    const box = await serverSandbox(server, { lanes: [] });
    const shared = madeUp();
    const own = madeUp();
    const only = madeUp();
    const { mount } = box;
    box.write(".env", `DB_PASS=${shared}\n`);
    box.write(".env.local", `DB_PASS=${own}\nMY_TOKEN=${only}\n`);
    const log = await server.audited(async () => {
      expect(await box.person(["import", "--remove", "--mount", mount])).toMatchObject({
        exitCode: 0,
      });
    });
    return { box, shared, own, only, log, teammate: teammateOf(box, server.env()) };
  }

  test("stays with its owner, and a teammate runs without it", async () => {
    const { box, shared, own, only, log, teammate } = await imported();
    expect(JSON.stringify(log)).not.toContain("env-local");
    expect(await received(box, ["DB_PASS", "MY_TOKEN"])).toEqual({
      exitCode: 0,
      stderr: "",
      values: [own, only],
    });
    expect(await received(teammate, ["DB_PASS", "MY_TOKEN"])).toEqual({
      exitCode: 0,
      stderr: expect.stringMatching(/^warden: you have no value of your own for MY_TOKEN;.*\n?$/),
      values: [shared, ""],
    });
    expect((await teammate.person(["check"])).exitCode).toBe(0);

    const hers = madeUp();
    expect((await teammate.person(["set"], { input: hers })).exitCode).toBe(0);
    expect((await received(teammate, ["MY_TOKEN"])).values).toEqual([hers]);
    expect((await received(box, ["MY_TOKEN"])).values).toEqual([only]);
    expect((await box.person(["policy", "render"])).stdout).not.toContain("env-local");
  });

  test("set shares a new name unless it is local, and one command shares a personal value", async () => {
    const { box, only, teammate } = await imported();
    const forAll = madeUp();
    const forMe = madeUp();
    await box.person(["set", "NEW_KEY"], { input: forAll });
    await box.person(["set", "OWN_KEY", "--local"], { input: forMe });
    expect((await box.agent(["set", "MY_TOKEN", "--share"])).exitCode).toBe(EXIT.refused);
    expect((await box.person(["set", "MY_TOKEN", "--share"])).exitCode).toBe(0);
    teammate.pull();
    const rotated = await teammate.person(["set", "DB_PASS", "--generate", "--json"]);
    expect(JSON.parse(rotated.stdout).lane).toBe("env");
    const names = ["NEW_KEY", "OWN_KEY", "MY_TOKEN"];
    expect((await received(teammate, names)).values).toEqual([forAll, "", only]);
    expect((await received(box, names)).values).toEqual([forAll, forMe, only]);
  });

  test("an agent's change waits on its owner's machine, and a session and taint know the lane", async () => {
    const { box, only, teammate } = await imported();
    const changed = madeUp();
    const queued = await box.agent(["set", "MY_TOKEN", "--message", "the token was renewed"], {
      input: changed,
    });
    expect(queued.exitCode).toBe(EXIT.queued);
    const waiting = async (who) =>
      JSON.parse((await who.person(["review", "list", "--json"])).stdout);
    expect(await waiting(teammate)).toEqual([]);
    expect((await box.person(["review", "approve", (await waiting(box))[0].id])).exitCode).toBe(0);
    expect((await received(box, ["MY_TOKEN"])).values).toEqual([changed]);
    expect(await (await filteredSession(box)).seen(only)).toBe("[warden:masked MY_TOKEN]");
    await box.person(["taint", "env-local", "--mark"]);
    expect((await box.person(["taint"])).stdout).toMatch(/env-local +tainted/);
  });

  test("what 0.2.0 put on the server opens, takes no more, and comes home by the command that check gives", async () => {
    const lanes = [
      {
        id: "env-local",
        dotenv: ".env.local",
        path: "shop/env-local",
        env: { MY_TOKEN: "MY_TOKEN" },
      },
    ];
    const box = await serverSandbox(server, { lanes });
    const own = madeUp();
    const path = `${box.mount}/data/shop/env-local`;
    await server.api("POST", path, { data: { MY_TOKEN: own } });
    box.write(".env", "");
    expect((await received(box, ["MY_TOKEN"])).values).toEqual([own]);
    expect((await box.person(["set", "MY_TOKEN"], { input: madeUp() })).exitCode).toBe(EXIT.guard);

    const [, command] = /`warden (set .*?)`/.exec((await box.person(["check"])).stdout);
    expect((await box.agent(command.split(" "))).exitCode).toBe(EXIT.refused);
    const before = teammateOf(box, server.env());
    expect((await box.person(command.split(" "))).exitCode).toBe(0);
    expect((await received(box, ["MY_TOKEN"])).values).toEqual([own]);
    expect(await received(before, ["MY_TOKEN"])).toMatchObject({ exitCode: 0, values: [""] });
  });
});

test("on the local store, a variable that an agent adds is named to a teammate, and not required", async () => {
  const box = createSandbox({ writes: "open", lanes: [] });
  const shared = madeUp();
  box.write(".env", `DB_PASS=${shared}\n`);
  await box.person(["import", "--remove"]);
  const added = await box.agent([
    "set",
    "SESSION_KEY",
    "--generate",
    "--message",
    "for signing cookies",
  ]);
  expect(added.exitCode).toBe(0);
  const teammate = teammateOf(box);
  await teammate.person(["set", "DB_PASS"], { input: shared });
  expect(await received(teammate, ["DB_PASS"])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("SESSION_KEY"),
  });
});
