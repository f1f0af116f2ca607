import { mkdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "../../catalog/support.js";
import { createSandbox } from "../../support/sandbox.js";

test("with no server address it picks the local store, says so, and points editors at the schema", async () => {
  const sandbox = createSandbox();
  const { exitCode, stderr } = await sandbox.person(["init"]);
  expect([exitCode, stderr]).toEqual([0, expect.stringMatching(/local store.*no server address/)]);
  const text = sandbox.read("catalog.yaml");
  expect(parse(text)).toMatchObject({ name: "project", store: "local", lanes: [] });
  const schema = /^# yaml-language-server: \$schema=(.*)/.exec(text)[1];
  expect(sandbox.read(schema)).toBe(readFileSync("catalog.schema.json", "utf8"));
  expect((await sandbox.person(["catalog", "lint"])).exitCode).toBe(0);
});

test.each(["BAO_ADDR", "VAULT_ADDR", "BAO_AGENT_ADDR", "VAULT_AGENT_ADDR"])(
  "%s picks the server, and stays out of the file",
  async (name) => {
    const sandbox = createSandbox(undefined, { [name]: "http://address.invalid" });
    expect((await sandbox.person(["init"])).stderr).toContain(name);
    expect(parse(sandbox.read("catalog.yaml")).store).toBe("openbao");
    expect(sandbox.read("catalog.yaml")).not.toContain("address.invalid");
  },
);

test.each([
  ["My Café (2)", "my-cafe-2"],
  ["店", "project"],
  ["007", "007"],
])("the folder %s gives the name %s", async (folder, name) => {
  const sandbox = createSandbox();
  mkdirSync(sandbox.path(folder));
  await sandbox.person(["init"], { cwd: sandbox.path(folder) });
  expect(parse(sandbox.read(`${folder}/catalog.yaml`)).name).toBe(name);
});

test("it never overwrites", async () => {
  const sandbox = createSandbox();
  sandbox.write("catalog.yaml", "kind: Component\n");
  expect(await sandbox.person(["init"])).toMatchObject({
    exitCode: 8,
    stderr: expect.stringContaining("already exists"),
  });
  expect(sandbox.read("catalog.yaml")).toBe("kind: Component\n");
});

test("another tool's catalog.schema.json stays, and editors are not pointed at it", async () => {
  const sandbox = createSandbox();
  sandbox.write("catalog.schema.json", '{ "title": "products" }');
  expect((await sandbox.person(["init"])).stderr).toContain("with warden.schema.json");
  expect(sandbox.read("catalog.schema.json")).toBe('{ "title": "products" }');
  expect(sandbox.read("catalog.yaml")).toContain("$schema=./warden.schema.json\n");
  expect(sandbox.read("warden.schema.json")).toBe(readFileSync("catalog.schema.json", "utf8"));
});
