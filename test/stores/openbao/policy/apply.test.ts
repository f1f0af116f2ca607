import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../../src/model/errors.js";
import { boundedSandbox } from "../../../support/bounded.js";
import { createSandbox, madeUp } from "../../../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../../../support/server.js";

const lane = (id, more = {}) => ({ id, path: id, env: { KEY: "key" }, ...more });
const BOUNDARY = "sys/policies/acl/agent-high-risk-boundary";

test("render is offline, and the order of lanes makes no difference", async () => {
  const lanes = [lane("a"), lane("b", { risk: "low" }), lane("c", { agents: ["ci"] })];
  const [one, two] = await Promise.all(
    [lanes, lanes.toReversed()].map((each) =>
      createSandbox({ store: "openbao", name: "shop", lanes: each }).agent(["policy", "render"]),
    ),
  );
  expect(one.stdout).toBe(two.stdout);
  expect(one.stdout).toContain('path "secret/data/a" { capabilities = ["deny"] }');
  expect(one.stdout).toContain("policy warden-agent-shop-ci");
});

test.each(["a/*", "a/+/b", "{{identity.entity.id}}", "a/../b", 'a"\n}'])(
  "render refuses the path %j",
  async (path) => {
    const result = await createSandbox({ lanes: [lane("a", { path })] }).person([
      "policy",
      "render",
    ]);
    expect([result.exitCode, result.stdout]).toEqual([EXIT.catalog, ""]);
  },
);

test("on the local store, apply records a field as public, as check advises", async () => {
  const box = createSandbox({ lanes: [lane("a")] });
  await box.put("a", "reporting-user");
  box.setCatalog({ lanes: [lane("a", { public: ["key"] })] });
  const printed = async () =>
    (await box.agent(["access", "a", "--exec", "printenv", "KEY"])).stdout;
  expect([await printed(), (await box.agent(["check"])).stdout]).toEqual([
    "[warden:masked KEY]\n",
    expect.stringContaining("policy apply"),
  ]);
  expect((await box.person(["policy", "apply"])).stdout).toBe(
    "record secret/a as high risk, with public fields key\n",
  );
  expect(await printed()).toBe("reporting-user\n");
});

describeWithServer("policy apply", (server) => {
  const read = async (box, path, token) =>
    (await server.api("GET", `${box.mount}/data/${path}`, undefined, token)).status;
  const readerOfAll = async () => {
    await server.api("PUT", "sys/policies/acl/reader", {
      policy: 'path "*" { capabilities = ["read"] }',
    });
    return server.createToken(["reader", "agent-high-risk-boundary"]);
  };

  test("a dry run shows new grants and changes nothing; applying twice changes nothing more", async () => {
    const box = await serverSandbox(server, { name: "dry", lanes: [lane("a")] });
    expect((await box.agent(["policy", "apply"])).exitCode).toBe(7);
    expect((await box.person(["policy", "apply", "--dry-run"])).stdout).toContain(
      `newly reach:\n  ${box.mount}/a: by masked delivery`,
    );
    expect((await box.person(["policy", "verify"])).exitCode).toBe(9);
    expect((await box.person(["policy", "apply"])).stdout).toMatch(
      /token_policies=agent-high-risk-boundary,warden-agent-dry\n$/,
    );
    const log = await server.audited(async () =>
      expect((await box.person(["policy", "apply"])).stdout).toMatch(/^No changes/),
    );
    expect(new Set(log.map(({ request }) => request.operation))).toEqual(new Set(["read", "list"]));
    expect((await box.person(["policy", "verify"])).exitCode).toBe(0);
  });

  test("verify finds a loosened role or policy, and apply restores it", async () => {
    const box = await boundedSandbox(server, { lanes: [lane("a")] });
    const loosenings = [
      () =>
        server.api("POST", `auth/token/roles/warden-delivery-${box.name}`, {
          token_num_uses: 0,
          allowed_policies_glob: ["*"],
        }),
      () => server.api("DELETE", `auth/token/roles/warden-mark-${box.name}`),
      async () =>
        server.api("PUT", BOUNDARY, {
          policy: (await server.api("GET", BOUNDARY)).data.policy.replace(
            `${box.mount}/data/a"`,
            'x"',
          ),
        }),
    ];
    for (const loosen of loosenings) {
      await loosen();
      const policy = async (step) => (await box.person(["policy", step])).exitCode;
      expect(await policy("verify")).toBe(EXIT.finding);
      expect(await policy("apply")).toBe(0);
      expect(await policy("verify")).toBe(0);
    }
  });

  test("a token that can only read policies and roles finds no drift", async () => {
    const box = await boundedSandbox(server, { lanes: [lane("a")] });
    const rules = ["sys/policies/acl/*", "auth/token/roles/*"].map(
      (path) => `path "${path}" { capabilities = ["read", "list"] }`,
    );
    expect(
      (
        await box.person(["policy", "verify"], {
          env: { VAULT_TOKEN: await server.tokenWith(rules.join("\n")) },
        })
      ).exitCode,
    ).toBe(0);
  });

  test("leaves a policy that it did not write, unless forced", async () => {
    const policy = 'path "theirs" { capabilities = ["read"] }';
    await server.api("PUT", "sys/policies/acl/warden-agent-taken", { policy });
    const box = await serverSandbox(server, { name: "taken", lanes: [lane("a")] });
    expect((await box.person(["policy", "apply"])).exitCode).toBe(8);
    expect((await server.api("GET", "sys/policies/acl/warden-agent-taken")).data.policy).toBe(
      policy,
    );
    expect((await box.person(["policy", "apply", "--force"])).exitCode).toBe(0);
  });

  test("one catalog neither drops another's denies nor reaches its secrets", async () => {
    const first = await boundedSandbox(server, { lanes: [lane("a")] }, { a: { key: madeUp() } });
    const second = await boundedSandbox(server, {
      lanes: [lane("b"), lane("theirs", { mount: first.mount, path: "a", risk: "low" })],
    });
    expect(second.applied.stdout).toContain(`held by catalog ${first.name}`);
    expect(await read(first, "a", await readerOfAll())).toBe(403);
    expect((await second.bounded(["access", "theirs", "--fingerprint"])).exitCode).toBe(5);
    for (const box of [first, second])
      expect((await box.person(["policy", "verify"])).exitCode).toBe(0);
    const namesake = await serverSandbox(server, { name: first.name, lanes: [lane("other")] });
    expect((await namesake.person(["policy", "apply"])).exitCode).toBe(8);
  });

  test("catalogs that are applied at the same time all keep their denies", async () => {
    const boxes = await Promise.all(
      [1, 2, 3].map((n) => serverSandbox(server, { name: `race${n}`, lanes: [lane("a")] })),
    );
    await Promise.all(boxes.map((box) => box.person(["policy", "apply"])));
    const token = await readerOfAll();
    for (const box of boxes) expect(await read(box, "a", token)).toBe(403);
  });

  test("a removed lane loses its grant and keeps its deny, until pruned", async () => {
    const box = await boundedSandbox(
      server,
      { lanes: [lane("a"), lane("b", { agents: ["ci"] })] },
      { a: { key: "1" }, b: { key: "2" } },
    );
    const reader = await readerOfAll();
    const ci = await box.tokenFor("-ci");
    box.setCatalog({ lanes: [lane("a")] });
    await box.person(["policy", "apply"]);
    const { auth } = await server.api(
      "POST",
      `auth/token/create/warden-delivery-${box.name}-ci`,
      {},
      ci,
    );
    expect([await read(box, "b", auth.client_token), await read(box, "b", reader)]).toEqual([
      403, 403,
    ]);
    await box.person(["policy", "apply", "--prune"]);
    expect([await read(box, "a", reader), await read(box, "b", reader)]).toEqual([403, 200]);
  });

  test("catalog text stays text in HCL", async () => {
    const path = 'a" { capabilities = ["read"] } path "b\\ <mount> $& ключ';
    const box = await boundedSandbox(
      server,
      { lanes: [lane("odd", { path })] },
      { [encodeURIComponent(path)]: { key: madeUp() } },
    );
    expect(await read(box, encodeURIComponent(path), await readerOfAll())).toBe(403);
    expect((await box.bounded(["access", "odd", "--fingerprint"])).exitCode).toBe(0);
    expect((await box.person(["policy", "verify"])).exitCode).toBe(0);
  });

  test("the server accepts each template as it is shipped", async () => {
    for (const file of readdirSync("policies").filter((name) => name.endsWith(".hcl"))) {
      const { status } = await server.api("PUT", "sys/policies/acl/by-hand", {
        policy: readFileSync(`policies/${file}`, "utf8"),
      });
      expect([file, status]).toEqual([file, 204]);
    }
  });
});
