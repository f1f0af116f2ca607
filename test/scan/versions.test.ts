import { expect, test } from "vitest";
import { boundedSandbox } from "../support/bounded.js";
import { madeUp } from "../support/sandbox.js";
import { describeEachStore, describeWithServer, serverSandbox } from "../support/server.js";

const WHY = ["--message", "changed by a test"];
const lanes = [{ id: "api", path: "api", env: { TOKEN: "token" } }];
const jsonOf = async (run, ...args: string[]) =>
  JSON.parse((await run([...args, "--json"])).stdout);

describeEachStore("scanning earlier versions", (sandboxFor) => {
  test("an old version is found and marked, and a rollback to it is tainted", async () => {
    const { person, put, write } = await sandboxFor({ lanes });
    const old = madeUp();
    for (const value of [old, madeUp()]) await put("api", value);
    write("a.log", `\n${old}`);
    expect(await jsonOf(person, "scan", "a.log", "--mark")).toEqual([
      { lane: "api", file: "a.log", line: 2, field: "token", version: 1, versions: [1] },
    ]);
    expect(await jsonOf(person, "taint")).toMatchObject([
      { state: "rotated", exposed_version: 1, exposed_readable: true },
    ]);
    await person(["rollback", "api", ...WHY]);
    expect(await jsonOf(person, "taint")).toMatchObject([{ state: "tainted", current_version: 3 }]);
  });

  test("a piece of a token is found though an earlier version holds the token among other text", async () => {
    const { person, put, write } = await sandboxFor({ lanes });
    const token = "Zk3vQ9xLm2Pw7RtY5bNc8HdJ4sGf6TaE";
    for (const value of [`Bearer ${token}`, token]) await put("api", value);
    write("a.log", `cut short: ${token.slice(4, 24)}...`);
    expect(await jsonOf(person, "scan", "a.log")).toMatchObject([{ version: 2, versions: [1, 2] }]);
  });

  test("a value that versions share is one hit, though some lack a field and the current one is deleted", async () => {
    const { person, put, write } = await sandboxFor({
      lanes: [{ ...lanes[0], env: { TOKEN: "token", KEY: "key" } }],
    });
    const token = madeUp();
    await put("api", token, "--field", "token");
    for (const key of [madeUp(), madeUp()]) await put("api", key, "--field", "key");
    expect((await person(["delete", "api", ...WHY])).exitCode).toBe(0);
    write("a.log", token);
    const { stdout } = await person(["scan", "a.log", "--mark"]);
    expect(stdout).toMatch(/^LANE +FILE +LINE +FIELD +VERSION\napi +a.log +1 +token +1-2\n$/);
    await person(["rollback", "api", "--to", "1", ...WHY]);
    expect(await jsonOf(person, "taint")).toMatchObject([{ state: "tainted", current_version: 4 }]);
  });
});

describeWithServer("scanning earlier versions with a limited token", (server) => {
  test("a bounded agent finds and marks an old version", async () => {
    const old = madeUp();
    const { bounded, put, write } = await boundedSandbox(
      server,
      { lanes },
      { api: { token: old } },
    );
    await put("api", madeUp());
    write("a.log", old);
    expect(await jsonOf(bounded, "scan", "a.log", "--mark")).toMatchObject([{ version: 1 }]);
    expect(await jsonOf(bounded, "taint")).toMatchObject([
      { state: "rotated", exposed_version: 1 },
    ]);
  });

  test("a lane with one version needs no metadata", async () => {
    const { person, put, write, mount } = await serverSandbox(server, { lanes });
    await put("api", madeUp());
    const policy = `path "${mount}/data/*" { capabilities = ["read"] }`;
    await server.api("PUT", `sys/policies/acl/scan-${mount}`, { policy });
    const env = { VAULT_TOKEN: await server.createToken([`scan-${mount}`]) };
    write("a.log", "nothing here");
    expect((await person(["scan", "a.log"], { env })).exitCode).toBe(0);
  });

  test("without metadata the current version is searched, and what cannot be marked is not overwritten", async () => {
    const { person, put, write, read, mount } = await serverSandbox(server, {
      lanes: [...lanes, { id: "open", path: "open", env: { OPEN: "token" } }],
    });
    const current = madeUp();
    const open = madeUp();
    for (const value of [madeUp(), current]) await put("api", value);
    await put("open", open);
    const policy = `path "${mount}/data/*" { capabilities = ["read"] }
      path "${mount}/metadata/open" { capabilities = ["read", "patch"] }`;
    await server.api("PUT", `sys/policies/acl/scan-${mount}`, { policy });
    const env = { VAULT_TOKEN: await server.createToken([`scan-${mount}`]) };
    write("a.log", `${current} ${open}`);
    const { stdout, stderr, exitCode } = await person(["scan", "a.log", "--redact"], { env });
    expect(stdout).toMatch(/api +a.log +1 +token +2/);
    expect(stderr).toContain("could not read the earlier versions of lane api");
    expect(stderr).toContain("left a hit in a.log: its taint could not be recorded");
    expect(read("a.log")).toBe(`${current} ${"".padEnd(open.length, "xWARDENx")}`);
    expect(exitCode).toBe(9);
  });
});
