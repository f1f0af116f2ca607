import { expect, test } from "vitest";
import { boundedSandbox } from "../../support/bounded.js";
import { freePort } from "../../support/dev-server.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeWithServer } from "../../support/server.js";

const lane = (id) => ({ id, path: id, env: { KEY: "key" } });

async function failures(call) {
  const { stdout, exitCode } = await call;
  const failed = JSON.parse(stdout).filter(({ status }) => status === "fail");
  expect(exitCode).toBe(failed.length > 0 ? 9 : 0);
  return Object.fromEntries(failed.map(({ check, lane, detail }) => [lane ?? check, detail]));
}

test("on the local store it names the caller and finds an empty lane", async () => {
  const box = createSandbox({ lanes: [lane("full"), lane("empty")] });
  await box.put("full", madeUp());
  expect((await box.agent(["check", "full"])).stdout).toContain("WARDEN_AGENT_ID is set");
  expect(await failures(box.agent(["check", "--json"]))).toEqual({
    empty: expect.stringContaining("nothing is stored"),
  });
});

test("an unreachable server is a finding, which mentions an agent's sandbox", async () => {
  const box = createSandbox(
    { store: "openbao", lanes: [lane("a")] },
    { BAO_ADDR: `http://127.0.0.1:${await freePort()}` },
  );
  expect(await failures(box.agent(["check", "--json"]))).toEqual({
    address: expect.stringContaining("sandbox"),
  });
});

describeWithServer("check", (server) => {
  const setUp = () =>
    boundedSandbox(server, { lanes: [lane("a")] }, { a: { key: madeUp() }, b: { key: madeUp() } });

  test("an agent's token that can read a high lane, or shed the boundary, is a finding", async () => {
    const box = await setUp();
    const check = (token) =>
      failures(box.agent(["check", "--json"], { env: { VAULT_TOKEN: token } }));
    expect(await check(box.token)).toEqual({});
    expect((await check(server.rootToken)).boundary).toContain("root");
    expect(
      (await check(await server.tokenWith(`path "${box.mount}/+/a" { capabilities = ["read"] }`)))
        .a,
    ).toContain("directly");
    await server.api("PUT", "sys/policies/acl/minter", {
      policy: 'path "auth/token/create" { capabilities = ["update"] }',
    });
    expect(
      (await check(await server.createToken(["minter", `warden-agent-${box.name}`]))).boundary,
    ).toContain("child token");
    expect(Object.keys(await check(madeUp()))).toEqual(["token"]);
  });

  test("so is a wildcard, or a right to change a policy or warden's records", async () => {
    const box = await setUp();
    const grants = [
      [`${box.mount}/data/*`, "read", `wildcard ${box.mount}/data/*`],
      [`${box.mount}/data/team/*`, "read", `wildcard ${box.mount}/data/team/*`],
      [`${box.mount}/+/+/+`, "read", `wildcard ${box.mount}/data/+/+`],
      ["sys/policies/acl/*", "delete", "delete the boundary"],
      ["sys/policies/acl/*", "patch", "delete the boundary"],
      [`sys/policies/acl/warden-agent-${box.name}`, "update", "change policies"],
      ["identity/*", "update", "through a group"],
      ["warden-proposals/metadata/_marks/*", "delete", "warden's records"],
    ];
    const token = await box.tokenFor("", ["more"]);
    for (const [path, capability, finding] of grants) {
      await server.api("PUT", "sys/policies/acl/more", {
        policy: `path "${path}" { capabilities = ["${capability}"] }`,
      });
      const found = await failures(box.agent(["check", "--json"], { env: { VAULT_TOKEN: token } }));
      expect(found).toEqual({ boundary: expect.stringContaining(finding) });
    }
  });

  test("the boundary is about every lane, whichever is named", async () => {
    const box = await setUp();
    await server.api("PUT", "sys/policies/acl/b", {
      policy: `path "${box.mount}/data/b" { capabilities = ["read"] }`,
    });
    box.setCatalog({ lanes: [lane("a"), lane("b")] });
    const env = { VAULT_TOKEN: await box.tokenFor("", ["b"]) };
    expect(Object.keys(await failures(box.agent(["check", "a", "--json"], { env })))).toEqual([
      "boundary",
    ]);
  });

  test("discover --check finds a secret that has no lane, and changes nothing", async () => {
    const box = await setUp();
    const before = box.read("catalog.yaml");
    const discover = () => box.person(["catalog", "discover", box.mount, "--check"]);
    expect(await discover()).toMatchObject({ exitCode: 9, stdout: "b: no lane\n" });
    expect(box.read("catalog.yaml")).toBe(before);
    box.setCatalog({ lanes: [lane("a"), lane("b")] });
    expect((await discover()).exitCode).toBe(0);
  });

  test("agrees with a delivery where the token cannot mint, or its role is gone", async () => {
    const box = await setUp();
    const policies = ["agent-high-risk-boundary", `warden-agent-${box.name}`];
    const expectBoth = async (VAULT_TOKEN, cause) => {
      const env = { VAULT_TOKEN };
      expect(await failures(box.agent(["check", "--json"], { env }))).toEqual({
        a: expect.stringContaining(cause),
      });
      expect((await box.agent(["access", "a", "--fingerprint"], { env })).stderr).toContain(cause);
    };
    await expectBoth(await server.createToken(policies, { type: "batch" }), "batch token");
    await expectBoth(await server.createToken(policies, { num_uses: 99 }), "use limit");
    await server.api("DELETE", `auth/token/roles/warden-delivery-${box.name}`);
    await expectBoth(box.token, "role is missing");
  });

  test("a lane without metadata is ok only where it is seen to exist", async () => {
    const old = await server.mountKv(1);
    await server.api("POST", `${old}/dir/there`, { key: madeUp() });
    const kv1 = (id) => ({ ...lane(id), engine: "kv1", mount: old, path: `dir/${id}` });
    const box = await boundedSandbox(server, {
      lanes: [
        kv1("there"),
        kv1("absent"),
        { ...lane("nowhere"), engine: "dynamic", mount: "no-such", path: "creds/x" },
      ],
    });
    const verdicts = async (run) =>
      JSON.parse((await run(["check", "--json"])).stdout).flatMap(({ lane, status }) =>
        lane ? status : [],
      );
    expect(await verdicts(box.person)).toEqual(["ok", "fail", "fail"]);
    expect(await verdicts(box.bounded)).toEqual(["note", "note", "fail"]);
  });

  test("finds a lane that the role does not cover yet, and a deleted version", async () => {
    const box = await setUp();
    box.setCatalog({ lanes: [lane("a"), lane("b")] });
    await server.api("DELETE", `${box.mount}/data/a`);
    expect(await failures(box.bounded(["check", "--json"]))).toEqual({
      a: "version 1 is deleted",
      b: expect.stringContaining("policy apply"),
    });
  });
});
