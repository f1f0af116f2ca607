import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { lanesIn, NPM } from "../../catalog/support.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";

const lanes = [
  NPM,
  { id: "vpn", title: "VPN profile", owner: "network", route: "https://wiki.example.com/vpn" },
  {
    id: "maps",
    title: "Maps\u001b[2J",
    risk: "low",
    path: "maps",
    env: { KEY: "key" },
    interim: { owner: "geo", until: "2099-01-01" },
  },
  {
    id: "orders",
    path: "db",
    env: { PGUSER: "user", PGPASSWORD: "password" },
    commands: ["psql"],
    agents: ["ci"],
  },
  { id: "later", path: "later", env: { A: "a" }, status: "draft" },
];
// No server is set, so a command that touched the store would fail.
const offline = () => createSandbox({ store: "openbao", lanes });

test("find prints each hit with what to run", async () => {
  const { agent } = offline();
  expect((await agent(["find", "publish", "this", "pakage"])).stdout).toContain(
    "\n  warden access npm-publish --exec -- COMMAND\n",
  );
  expect((await agent(["find", "vpn"])).stdout).toMatch(/network.*\n.*wiki\.example\.com\/vpn/);
  expect(JSON.parse((await agent(["find", "maps", "--json"])).stdout)).toMatchObject([
    { id: "maps", risk: "low" },
  ]);
});

test("when nothing fits, find says how to propose a lane", async () => {
  const result = await offline().agent(["find", "spotify", "token", "--json"]);
  expect(result).toMatchObject({
    exitCode: 0,
    stdout: "[]\n",
    stderr: expect.stringMatching(/no lane fits.*\n.*warden catalog add/),
  });
});

test("show gives only the commands that would work for this caller", async () => {
  const { agent } = offline();
  const use = async (id, env = {}) =>
    JSON.parse((await agent(["show", id, "--json"], { env })).stdout).use;
  expect(await use("npm-publish")).not.toContain("warden access npm-publish");
  expect(await use("maps")).toContain("warden access maps");
  expect(await use("orders")).toEqual([expect.stringContaining("not granted")]);
  expect(await use("orders", { WARDEN_AGENT_CLASS: "ci" })).toContain(
    "warden access orders --exec -- psql",
  );
  expect(await use("later")).toEqual([expect.stringContaining("review approve later")]);
});

test("a routed lane gives its owner and pointer, and an interim one its intended owner", async () => {
  const { agent } = offline();
  const pointer = expect.stringMatching(/network[^]*wiki\.example\.com\/vpn/);
  expect(await agent(["show", "vpn"])).toMatchObject({ exitCode: 0, stdout: pointer });
  expect(await agent(["access", "vpn"])).toMatchObject({ exitCode: 3, stderr: pointer });
  const { stdout } = await agent(["show", "maps"]);
  expect(stdout).toMatch(/geo, its intended owner, until 2099-01-01/);
  expect(stdout).not.toContain("\u001b");
});

test("an unknown lane gets the nearest", async () => {
  expect(await offline().agent(["show", "npm-pubish"])).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining("did you mean npm-publish?"),
  });
});

test("a missing, broken or oversized catalog is exit 3, with a cause and a next step", async () => {
  const sandbox = createSandbox();
  const value = madeUp();
  const failsWith = async (cause: string) => {
    const { exitCode, stderr } = await sandbox.person(["list"]);
    expect([exitCode, stderr]).toEqual([
      3,
      expect.stringMatching(new RegExp(`^warden: .*${cause}.*\nhint: .*\n$`)),
    ]);
    expect(stderr).not.toContain(value);
  };
  await failsWith("no catalog.yaml");
  sandbox.write("catalog.yaml", `version: 1\nlanes:\n  - id: a: ${value}\n`);
  await failsWith("catalog.yaml:3: ");
  sandbox.write("catalog.yaml", "#".repeat(9 * 1024 * 1024));
  await failsWith("8 MiB");
});

test("an edit to risk counts on the next call, though size and time stay the same", async () => {
  const sandbox = createSandbox();
  for (const risk of ["low ", "high", "low "]) {
    sandbox.write("catalog.yaml", `version: 1\nlanes: [{ id: a, route: x, risk: ${risk} }]\n`);
    utimesSync(sandbox.path("catalog.yaml"), 1000, 1000);
    expect(await lanesIn(sandbox)).toMatchObject([{ risk: risk.trim() }]);
  }
});
