import { expect, test } from "vitest";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeEachStore, describeWithServer, serverSandbox } from "../../support/server.js";

const lanes = [{ id: "db", owner: "data", path: "db", env: { PASSWORD: "password", KEY: "key" } }];

async function setUp(sandbox) {
  const box = await sandbox;
  const password = madeUp();
  await box.put("db", password, "--field", "password");
  await box.put("db", madeUp(), "--field", "key");
  const report = async (options = {}) => {
    const { stdout, exitCode } = await box.agent(["taint", "--json"], options);
    return { ...JSON.parse(stdout)[0], exitCode };
  };
  return { ...box, password, report };
}

test("on the local store, a value made of plain words is also kept out of a mark's message", async () => {
  const box = await setUp(createSandbox({ lanes }));
  await box.put("db", "correct horse battery staple", "--field", "key", "--force");
  await box.put("db", madeUp(), "--field", "key");
  await box.agent(["taint", "db", "--mark", "--message", "saw correct horse battery staple"]);
  expect((await box.person(["taint"])).stdout).toMatch(/tainted .*; \[removed\]$/m);
});

describeEachStore("taint", (sandboxFor) => {
  test("a mark is kept, and a value in its message is not", async () => {
    const box = await setUp(sandboxFor({ lanes }));
    const marked = await box.agent([
      "taint",
      "db",
      "--mark",
      "--message",
      `saw "${box.password}" in CI`,
    ]);
    expect(marked.exitCode).toBe(0);
    expect(marked.stdout + marked.stderr).not.toContain(box.password);
    expect((await box.person(["taint"])).stdout).toMatch(/tainted .*; saw "\[removed\]" in CI$/m);
  });

  test("follows the value: rotated only once put has seen it replaced", async () => {
    const box = await setUp(sandboxFor({ lanes }));
    expect(await box.report()).toMatchObject({
      lane: "db",
      state: "clean",
      exitCode: 0,
      current_version: 2,
    });
    await box.agent(["taint", "db", "--mark", "--field", "password"]);
    expect(await box.report()).toMatchObject({
      state: "tainted",
      exitCode: 9,
      exposed_version: 2,
      exposed_readable: true,
    });
    await box.put("db", madeUp(), "--field", "key");
    expect(await box.report()).toMatchObject({
      state: "tainted",
      detail: expect.stringContaining("to replace: password;"),
    });
    await box.put("db", madeUp(), "--field", "password");
    expect(await box.report()).toMatchObject({ state: "rotated", exitCode: 0 });
    await box.put("db", `postgres://u:${box.password}@db`, "--field", "key");
    expect((await box.report()).state).toBe("tainted");
  });

  test("a second mark does not forget the first", async () => {
    const box = await setUp(sandboxFor({ lanes }));
    await box.agent(["taint", "db", "--mark", "--field", "password", "--version", "1"]);
    await box.agent(["taint", "db", "--mark", "--field", "key"]);
    await box.put("db", madeUp(), "--field", "key");
    expect((await box.report()).state).toBe("tainted");
    expect((await box.agent(["taint", "db", "--mark", "--version", "9"])).exitCode).toBe(6);
  });

  test("only a person clears", async () => {
    const box = await setUp(sandboxFor({ lanes }));
    await box.agent(["taint", "db", "--mark"]);
    expect((await box.agent(["taint", "db", "--clear"])).exitCode).toBe(7);
    expect((await box.person(["taint"])).stdout).toMatch(/db +tainted +data +\d+s/);
    await box.person(["taint", "db", "--clear"]);
    expect((await box.report()).state).toBe("clean");
  });
});

describeWithServer("taint on a server", (server) => {
  test("a newer version from elsewhere is unconfirmed", async () => {
    const box = await setUp(serverSandbox(server, { lanes }));
    await box.agent(["taint", "db", "--mark"]);
    await server.api("POST", `${box.mount}/data/db`, {
      data: { password: madeUp(), key: madeUp() },
    });
    await server.api("POST", `${box.mount}/destroy/db`, { versions: [2] });
    expect(await box.report()).toMatchObject({
      state: "unconfirmed",
      exitCode: 9,
      exposed_readable: false,
    });
  });

  test.each([
    { exposed_at: "2030-01-01T00:00:00Z" },
    { exposed_version: "1" },
    { exposed_at: "then", exposed_version: "1" },
  ])("the incomplete mark %j is tainted", async (mark) => {
    const box = await setUp(serverSandbox(server, { lanes }));
    await server.api("PATCH", `${box.mount}/metadata/db`, { custom_metadata: mark });
    expect((await box.report()).state).toBe("tainted");
  });

  test("a mark of one field narrows neither an incomplete mark nor a later one from elsewhere", async () => {
    const markOne = (box) => box.agent(["taint", "db", "--mark", "--field", "key"]);
    const markWith = (mark) => (box) =>
      server.api("PATCH", `${box.mount}/metadata/db`, { custom_metadata: mark });
    for (const steps of [
      [markWith({ exposed_version: "2" }), markOne],
      [markOne, markWith({ exposed_version: "2", exposed_at: "2030-01-01T00:00:00Z" })],
    ]) {
      const box = await setUp(serverSandbox(server, { lanes }));
      for (const step of steps) await step(box);
      await box.put("db", madeUp(), "--field", "key");
      expect((await box.report()).state).toBe("tainted");
    }
  });

  test("a lane on the wrong KV version is unknown, and takes no write", async () => {
    const box = await serverSandbox(server, {
      lanes: [{ ...lanes[0], mount: await server.mountKv(1) }],
    });
    expect((await box.agent(["taint"])).stdout).toMatch(/unknown .* not on a kv2 engine/);
    await expect(box.put("db", madeUp(), "--field", "key")).rejects.toThrow("not on a kv2 engine");
  });

  test("a lane that the token cannot see is unknown", async () => {
    const box = await setUp(serverSandbox(server, { lanes }));
    expect(
      await box.report({ env: { VAULT_TOKEN: await server.createToken(["default"]) } }),
    ).toMatchObject({
      state: "unknown",
      exitCode: 9,
    });
  });

  test("a value in a message that another tool wrote is kept from an agent", async () => {
    const box = await setUp(serverSandbox(server, { lanes }));
    await box.agent(["taint", "db", "--mark"]);
    const custom_metadata = { exposed_message: `saw ${box.password}` };
    await server.api("PATCH", `${box.mount}/metadata/db`, { custom_metadata });
    expect((await box.report()).detail).toMatch(/; saw \[removed\]$/);
    expect((await box.agent(["audit", "--digest", "--json"])).stdout).toContain("saw [removed]");
  });

  test("marking keeps other metadata, also for a token that may update but not patch", async () => {
    const box = await setUp(serverSandbox(server, { lanes }));
    await server.api("PATCH", `${box.mount}/metadata/db`, {
      max_versions: 7,
      custom_metadata: { team: "data" },
    });
    const env = {
      VAULT_TOKEN: await server.tokenWith(
        `path "${box.mount}/metadata/*" { capabilities = ["read", "update"] }`,
      ),
    };
    expect(
      (await box.person(["taint", "db", "--mark", "--message", "in a\nlog"], { env })).exitCode,
    ).toBe(0);
    expect((await server.api("GET", `${box.mount}/metadata/db`)).data).toMatchObject({
      max_versions: 7,
      custom_metadata: { team: "data", exposed_version: "2" },
    });
  });
});
