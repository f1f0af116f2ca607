import { expect, test } from "vitest";
import { EXIT } from "../../../../src/model/errors.js";
import { boundedSandbox } from "../../../support/bounded.js";
import { madeUp } from "../../../support/sandbox.js";
import { describeWithServer } from "../../../support/server.js";

const value = madeUp();
const high = {
  id: "high",
  path: "prod/db",
  env: { PASSWORD: "password", DB_USER: "user" },
  public: ["user"],
};
const lanes = [
  high,
  { id: "low", risk: "low", path: "dev/key", env: { KEY: "key" } },
  { id: "ci", path: "ci/key", env: { KEY: "key" }, agents: ["ci"] },
  { id: "draft", risk: "low", status: "draft", path: "new/key", env: { KEY: "key" } },
];
const values = {
  "prod/db": { password: value, user: "reporting-user" },
  "dev/key": { key: "low-value" },
  "ci/key": { key: value },
  "new/key": { key: value },
};
const printBoth = ["--exec", "--", "printenv", "PASSWORD", "DB_USER"];

describeWithServer("a bounded token", (server) => {
  const setUp = () => boundedSandbox(server, { lanes }, values);

  test("gets 403 from the server's own CLI, and still delivers through warden", async () => {
    const box = await setUp();
    const direct = await box.run(
      server.program,
      ["kv", "get", "-field=password", `${box.mount}/prod/db`],
      {
        env: { VAULT_TOKEN: box.token },
      },
    );
    expect([direct.stdout, direct.stderr]).toEqual(["", expect.stringContaining("403")]);
    expect((await box.bounded(["access", "high", ...printBoth])).stdout).toBe(
      "[warden:masked PASSWORD]\nreporting-user\n",
    );
    expect((await box.bounded(["access", "low"])).stdout).toBe("low-value");
    for (const mode of [["--fingerprint"], ["--wrap"], ["--out", "file"]]) {
      expect((await box.bounded(["access", "high", ...mode])).exitCode).toBe(0);
    }
  });

  test("stays bounded beside a broad grant", async () => {
    const box = await setUp();
    const all = '{ capabilities = ["create", "read", "update", "patch", "delete", "list"] }';
    await server.api("PUT", "sys/policies/acl/broad", {
      policy: ["*", `${box.mount}/*`, "auth/token/*"]
        .map((path) => `path "${path}" ${all}`)
        .join("\n"),
    });
    const token = await box.tokenFor("", ["broad"]);
    const attempts = [
      ["GET", `${box.mount}/data/prod/db?version=1`],
      ["GET", `${box.mount}/subkeys/prod/db`],
      ["GET", `${box.mount}/data/new/key`],
      ["POST", `${box.mount}/data/prod/db`, { data: { a: "b" } }],
      ["POST", `${box.mount}/destroy/prod/db`, { versions: [1] }],
      ["POST", `${box.mount}/delete/prod/db`, { versions: [1] }],
      ["DELETE", `${box.mount}/metadata/prod/db`],
      ["POST", "auth/token/create", { policies: ["broad"] }],
      ["POST", "auth/token/create-orphan", { policies: ["broad"] }],
      ["POST", `auth/token/create/warden-delivery-${box.name}-ci`, {}],
      ["GET", "warden-proposals/metadata?list=true"],
    ];
    for (const [method, path, body] of attempts)
      expect([path, (await server.api(method, path, body, token)).status]).toEqual([path, 403]);
    box.setCatalog({ lanes: [{ ...high, public: ["user", "password"] }] });
    expect(
      (await box.bounded(["access", "high", ...printBoth], { env: { VAULT_TOKEN: token } })).stdout,
    ).not.toContain(value);
  });

  test("mints an orphan that reads once, within 30 seconds, and only its class's lanes", async () => {
    const box = await setUp();
    const mint = async () =>
      (await server.api("POST", `auth/token/create/warden-delivery-${box.name}`, {}, box.token))
        .auth;
    const minted = await mint();
    expect(minted).toMatchObject({
      orphan: true,
      num_uses: 1,
      lease_duration: 30,
      renewable: false,
    });
    const read = async (path, { client_token }) =>
      (await server.api("GET", `${box.mount}/data/${path}`, undefined, client_token)).status;
    expect([await read("prod/db", minted), await read("prod/db", minted)]).toEqual([200, 403]);
    expect([await read("ci/key", await mint()), await read("new/key", await mint())]).toEqual([
      403, 403,
    ]);
  });

  test("reaches a class's lane only with that class's token, whatever the caller claims", async () => {
    const box = await setUp();
    const access = async (env) =>
      (await box.bounded(["access", "ci", "--exec", "--", "true"], { env })).exitCode;
    expect(await access({})).toBe(7);
    expect(await access({ WARDEN_AGENT_CLASS: "ci" })).toBe(5);
    expect(await access({ WARDEN_AGENT_CLASS: "ci", VAULT_TOKEN: await box.tokenFor("-ci") })).toBe(
      0,
    );
  });

  test("prints nothing after the catalog is edited or the agent's id is unset", async () => {
    const box = await setUp();
    const unmarked = (args) => box.person(args, { env: { VAULT_TOKEN: box.token } });
    expect((await unmarked(["access", "high", "--unsafe-stdout"])).exitCode).toBe(5);
    expect((await unmarked(["access", "high", "--no-mask", ...printBoth])).exitCode).toBe(5);
    expect((await unmarked(["access", "high", ...printBoth])).stdout).toBe(
      "[warden:masked PASSWORD]\nreporting-user\n",
    );
    box.setCatalog({ lanes: [{ ...high, risk: "low", public: ["user", "password"] }] });
    await server.api("PATCH", `${box.mount}/metadata/prod/db`, {
      custom_metadata: { warden_risk: null, warden_public: "password" },
    });
    expect((await box.bounded(["access", "high", "--field", "password"])).exitCode).toBe(5);
    expect((await box.bounded(["access", "high", ...printBoth])).stdout).toBe(
      "[warden:masked PASSWORD]\nreporting-user\n",
    );
  });

  test("leaves no denied request in the server's log, and the read names the agent", async () => {
    const box = await setUp();
    const log = await server.audited(() =>
      box.bounded(["access", "high", "low", "--exec", "--", "true"]),
    );
    expect(log.filter(({ error }) => error)).toEqual([]);
    const read = log.find(({ request }) => request.path.endsWith("data/prod/db"));
    const mint = log.find(({ request }) => request.path.startsWith("auth/token/create/"));
    expect(read.auth.metadata.agent).toBe("test-agent");
    expect(mint.response.auth.accessor).toBe(read.auth.accessor);
  });

  test("marks taint through its role, which cannot change the secret's settings", async () => {
    const box = await setUp();
    expect((await box.bounded(["taint", "high", "--mark"])).exitCode).toBe(0);
    expect((await box.bounded(["taint", "high"])).stdout).toContain("tainted");
    const { auth } = await server.api(
      "POST",
      `auth/token/create/warden-mark-${box.name}`,
      {},
      box.token,
    );
    expect(
      (
        await server.api(
          "PATCH",
          `${box.mount}/metadata/prod/db`,
          { max_versions: 1 },
          auth.client_token,
        )
      ).status,
    ).toBe(403);
  });

  test("the metadata policy marks, reports and clears, and reads no value", async () => {
    const box = await setUp();
    const env = { VAULT_TOKEN: await server.createToken([`warden-metadata-${box.name}`]) };
    const run = async (...args) => (await box.person(args, { env })).exitCode;
    expect(await run("taint", "high", "--mark")).toBe(0);
    expect(await run("taint")).toBe(EXIT.finding);
    expect(await run("taint", "high", "--clear")).toBe(0);
    expect(await run("taint")).toBe(0);
    expect(await run("access", "low")).toBe(EXIT.denied);
  });

  test("check and taint read no data", async () => {
    const box = await setUp();
    const log = await server.audited(async () => {
      for (const command of ["check", "taint"]) {
        expect((await box.bounded([command])).exitCode).toBe(0);
        expect((await box.person([command])).exitCode).toBe(0);
      }
    });
    const onMount = log
      .map(({ request }) => request.path)
      .filter((path) => path.startsWith(box.mount));
    expect(new Set(onMount.map((path) => path.split("/")[1]))).toEqual(
      new Set(["metadata", "subkeys"]),
    );
  });

  test("reports on a large catalog through a role that reads only metadata, and misses no lane", async () => {
    const many = Array.from({ length: 80 }, (_, at) => ({
      id: `l${at}`,
      path: `l${at}`,
      env: { KEY: "key" },
    }));
    const box = await boundedSandbox(
      server,
      { lanes: [...many, lanes[2]] },
      { l79: { key: value }, "ci/key": { key: value } },
    );
    await box.person(["taint", "l79", "ci", "--mark"]);
    const log = await server.audited(async () => {
      const reports = JSON.parse((await box.bounded(["taint", "--json"])).stdout);
      expect(
        reports
          .filter(({ state }) => state !== "clean")
          .map(({ lane, state }) => `${lane} ${state}`),
      ).toEqual(["l79 tainted", "ci tainted"]);
    });
    expect(log.find(({ request }) => request.path.endsWith("/l79")).auth.policies).toEqual([
      `warden-report-${box.name}`,
    ]);
    const { auth } = await server.api(
      "POST",
      `auth/token/create/warden-report-${box.name}`,
      {},
      box.token,
    );
    expect(
      (await server.api("GET", `${box.mount}/data/l79`, undefined, auth.client_token)).status,
    ).toBe(403);
  });

  test("reports in full where 0.2.0 shared the report among four roles, and apply removes the extra ones", async () => {
    const many = Array.from({ length: 24 }, (_, at) => ({
      id: `l${at}`,
      path: `l${at}`,
      env: { KEY: "key" },
    }));
    const box = await boundedSandbox(
      server,
      { lanes: many },
      { l0: { key: value }, l23: { key: value } },
    );
    await box.person(["taint", "l0", "l23", "--mark"]);
    const [first, ...extra] = ["", "2", "3", "4"].map((n) => `warden-report${n}-${box.name}`);
    const policyOf = async (name) =>
      (await server.api("GET", `sys/policies/acl/${name}`)).data.policy;
    const [header] = (await policyOf(first)).split("\n");
    let agentPolicy = await policyOf(`warden-agent-${box.name}`);
    for (const [share, name] of [first, ...extra].entries()) {
      const rules = many
        .filter((_, at) => at % 4 === share)
        .map(({ path }) => `path "${box.mount}/metadata/${path}" { capabilities = ["read"] }`);
      await server.api("PUT", `sys/policies/acl/${name}`, {
        policy: [header, ...rules].join("\n"),
      });
      await server.api("POST", `auth/token/roles/${name}`, {
        orphan: true,
        allowed_policies: [name],
      });
      if (name !== first)
        agentPolicy += `path "auth/token/create/${name}" { capabilities = ["update"] }\n`;
    }
    await server.api("PUT", `sys/policies/acl/warden-agent-${box.name}`, { policy: agentPolicy });

    const reports = JSON.parse((await box.bounded(["taint", "--json"])).stdout);
    expect(reports.filter(({ state }) => state !== "clean")).toMatchObject([
      { lane: "l0", state: "tainted" },
      { lane: "l23", state: "tainted" },
    ]);

    const { stdout } = await box.person(["policy", "apply"]);
    for (const name of extra) {
      expect(stdout).toContain(`delete policy ${name}\n`);
      expect(stdout).toContain(`delete role ${name}\n`);
    }
    expect((await box.person(["policy", "verify"])).exitCode).toBe(0);
  });

  test("works on KV v1 and on a mount with slashes", async () => {
    const old = await server.mountKv(1);
    const nested = await server.mountKv(2, "team/a/kv");
    await fetch(`${server.address}/v1/${old}/app`, {
      method: "POST",
      headers: { "X-Vault-Token": server.rootToken },
      body: '{"n":12345678901234567890123}',
    });
    await server.api("POST", `${nested}/data/app`, { data: { key: value } });
    const box = await boundedSandbox(server, {
      lanes: [
        { id: "old", engine: "kv1", mount: old, path: "app", env: { N: "n" } },
        { id: "nested", mount: nested, path: "app", env: { KEY: "key" } },
      ],
    });
    await box.bounded([
      "access",
      "old",
      "nested",
      "--exec",
      "--",
      "sh",
      "-c",
      'echo "$N $KEY" > seen',
    ]);
    expect(box.read("seen")).toBe(`12345678901234567890123 ${value}\n`);
    expect((await server.api("GET", `${old}/app`, undefined, box.token)).status).toBe(403);
  });
});
