import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { startSession } from "../../session/support.js";
import { startCluster } from "../../support/cluster.js";
import { appRole, employee, RULES, rulesOn } from "../../support/company.js";
import { apiOf, waitFor } from "../../support/dev-server.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { serverProgram } from "../../support/server.js";
import { API, idIn, json, WHY } from "../../broker/write/support.js";

const LAG_MS = 400;

describe.skipIf(!serverProgram)("through a standby that lags", { timeout: 300_000 }, () => {
  let cluster, standby;
  afterAll(() => cluster?.stop());
  beforeAll(async () => {
    cluster = await startCluster(serverProgram);
    standby = apiOf(cluster.nodes[2].address, cluster.rootToken);
    cluster.lag.ms = LAG_MS;
  }, 180_000);

  const sandbox = (catalog) => ({
    ...createSandbox(
      { store: "openbao", ...catalog },
      { VAULT_ADDR: cluster.nodes[2].address, VAULT_TOKEN: cluster.rootToken },
    ),
    mount: "secret",
    name: catalog.name,
  });
  const succeeds = async (running, exitCode = 0) => {
    const result = await running;
    expect(
      [result.exitCode, /warning/.test(result.stderr)],
      result.command + result.stderr,
    ).toEqual([exitCode, false]);
    return result;
  };
  const onLeader = async (path) => (await cluster.api("GET", `secret/data/${path}`)).data;
  const caughtUp = async () => {
    const mark = madeUp();
    await cluster.api("POST", "secret/data/mark", { data: { mark } });
    await waitFor(
      "the standby",
      async () => (await standby("GET", "secret/data/mark")).data.data.mark === mark,
    );
  };

  test.runIf(serverProgram?.endsWith("bao"))(
    "the standby does answer from an older copy",
    async () => {
      await caughtUp();
      await cluster.api("POST", "secret/data/late", { data: { a: "1" } });
      expect((await standby("GET", "secret/data/late")).status).toBe(404);
    },
  );

  test("catalogs that are applied one after another, or at once, keep all their denies", async () => {
    const boxes = ["one", "two", "three", "four"].map((name) =>
      sandbox({ name, lanes: [{ ...API, id: name, path: name }] }),
    );
    for (const box of boxes.slice(0, 2)) await succeeds(box.person(["policy", "apply"]));
    await Promise.all(boxes.slice(2).map((box) => succeeds(box.person(["policy", "apply"]))));
    await caughtUp();
    for (const box of boxes) await succeeds(box.person(["policy", "verify"]));
    await succeeds(boxes[0].person(["policy", "remove"]));
  });

  test("a person imports, writes, deletes, restores, marks and wraps", async () => {
    const box = sandbox({ name: "person", lanes: [API] });
    const first = madeUp();
    const second = madeUp();
    box.write(".env", `SERVICE_TOKEN=${first}\n`);
    await succeeds(box.person(["import", ".env", "--remove"]));
    for (const input of [first, second])
      await succeeds(box.person(["put", "api", ...WHY], { input }));
    await succeeds(box.person(["delete", "api", ...WHY]));
    await succeeds(box.person(["rollback", "api", ...WHY]));
    expect(await onLeader("api")).toMatchObject({
      data: { token: second },
      metadata: { version: 3 },
    });
    expect(await json(box.person(["history", "api", "--json"]))).toMatchObject([
      { mode: "rollback" },
      { state: "deleted", deleted_by: "tester" },
      { mode: "put" },
    ]);
    expect(await json(succeeds(box.person(["taint", "api", "--mark", "--json"])))).toMatchObject([
      { state: "tainted" },
    ]);
    expect(await json(succeeds(box.person(["taint", "api", "--clear", "--json"])))).toMatchObject([
      { state: "clean" },
    ]);
    const { stdout: input } = await succeeds(box.person(["access", "api", "--wrap"]));
    await succeeds(box.person(["unwrap", "--out", "unwrapped"], { input }));
    expect(box.read("unwrapped")).toBe(second);
  });

  test("an unattended agent delivers, creates and proposes, and two people approve", async () => {
    const locked = { ...API, id: "locked", path: "locked", lock: { approvals: 2 } };
    const leased = {
      id: "leased",
      engine: "dynamic",
      mount: "pki",
      path: "issue/leased",
      params: { common_name: "a" },
      env: { KEY: "private_key" },
    };
    await cluster.api("POST", "sys/mounts/pki", { type: "pki" });
    await cluster.api("POST", "pki/root/generate/internal", {
      common_name: "ca",
      key_type: "ec",
      ttl: "24h",
    });
    await cluster.api("POST", "pki/roles/leased", {
      allow_any_name: true,
      key_type: "ec",
      ttl: "1h",
      generate_lease: true,
    });
    const box = sandbox({
      name: "team",
      lanes: [{ ...API, id: "made", path: "made" }, locked, leased],
    });
    await succeeds(box.person(["policy", "apply"]));
    const env = await appRole(cluster, box, { token_ttl: "6s" });
    const rules = [RULES.everyone, RULES.reviewer, rulesOn("secret")];
    const ann = await employee(cluster, box, "ann", rules);
    const bob = await employee(cluster, box, "bob", rules);
    await caughtUp();

    const { inside } = await startSession(box, { env });
    const agent = (line, exitCode) => succeeds(inside(`warden ${line}`), exitCode);
    await agent(`put made --generate --message "${WHY[1]}"`);
    expect((await agent("access made --exec -- printenv TOKEN")).stdout).toBe(
      "[warden:masked TOKEN]\n",
    );
    await agent("access made --wrap");
    await agent("access leased --exec -- sleep 7");
    expect((await cluster.api("GET", "sys/leases/lookup/pki/issue/leased?list=true")).status).toBe(
      404,
    );
    await agent("check made leased");
    const id = idIn(await agent(`put locked --generate --message "${WHY[1]}"`, EXIT.queued));
    await succeeds(ann.person(["review", "approve", id]), EXIT.queued);
    await succeeds(bob.person(["review", "approve", id]));
    expect((await onLeader("locked")).metadata.custom_metadata.warden_write_1).toMatch(
      /approved=(ann,%20bob|bob,%20ann)/,
    );
    expect((await agent(`review show ${id}`, EXIT.missing)).stderr).toContain("was approved");
    await succeeds(box.person(["undo", "--agent", "agent", "--since", "1h"]), EXIT.queued);
    expect((await onLeader("made")).data).toBeNull();
  });
});
