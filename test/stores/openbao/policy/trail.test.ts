import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../../src/model/errors.js";
import { boundedSandbox } from "../../../support/bounded.js";
import { employee, RULES, rulesOn } from "../../../support/company.js";
import { waitFor } from "../../../support/dev-server.js";
import { madeUp } from "../../../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../../../support/server.js";
import { DB, idIn, json, setConfig, status, stored, WHY } from "../../../broker/write/support.js";

const put = (field) => ["put", "db", "--field", field, "--generate", ...WHY];

describeWithServer("the trail", (server) => {
  const setUp = () =>
    boundedSandbox(server, { lanes: [DB] }, { db: { user: "deploy", password: madeUp() } });
  const wipe = (box) =>
    server.api("POST", `${box.mount}/metadata/db`, { custom_metadata: { team: "pay" } });
  const report = async (box) => (await json(box.bounded(["taint", "--json"])))[0];

  test("is not needed, and check says that it is missing", async () => {
    const box = await serverSandbox(server, { lanes: [DB] });
    await server.api("DELETE", "sys/mounts/warden-proposals");
    await box.put("db", madeUp(), "--field", "password");
    expect(await status(box.agent(["taint", "db", "--mark"]))).toBe(0);
    expect((await box.person(["check"])).stdout).toMatch(
      /note +trail +the mount warden-proposals is missing/,
    );
    expect(await json(box.person(["audit", "--digest", "--json"]))).toMatchObject({
      taint_marks: { total: 1 },
      unknown: [],
    });
    expect(await box.person(put("password"))).toMatchObject({ exitCode: 0, stderr: "" });
    await box.person(["policy", "apply"]);
    await server.api("DELETE", "sys/mounts/warden-proposals");
    const env = { VAULT_TOKEN: await server.tokenWith(RULES.operator) };
    expect((await box.person(["policy", "apply"], { env })).stdout).toContain(
      "create mount warden-proposals",
    );
  });

  test("keeps taint through a replacement of the metadata, at every step of a rotation", async () => {
    const box = await setUp();
    await box.bounded(["taint", "db", "--mark", "--field", "password"]);
    const marked = await report(box);
    await wipe(box);
    expect(await report(box)).toEqual(marked);
    expect((await box.bounded(["check"])).stdout).toContain("but tainted");
    expect(await json(box.bounded(["history", "db", "--json"]))).toMatchObject([{ exposed: true }]);
    for (const [field, state] of [
      ["user", "tainted"],
      ["password", "rotated"],
    ]) {
      await box.person(put(field));
      expect(
        (await server.api("GET", `${box.mount}/metadata/db`)).data.custom_metadata,
      ).toMatchObject({
        exposed_at: marked.exposed_at,
        exposed_version: "1",
      });
      await wipe(box);
      expect((await report(box)).state).toBe(state);
    }
    const env = { VAULT_TOKEN: await server.createToken([`warden-metadata-${box.name}`]) };
    const log = await server.audited(() => box.person(["taint"], { env }));
    expect(log.filter(({ error, request }) => error || request.path.includes("/data/"))).toEqual(
      [],
    );
    await box.person(["taint", "db", "--clear"], { env });
    expect((await report(box)).state).toBe("clean");
  });

  test("lets an agent add, and neither clear a mark nor call it rotated", async () => {
    const box = await setUp();
    await box.bounded(["taint", "db", "--mark"]);
    const { exposed_at } = await report(box);
    const asAgent = (method, path, body) => server.api(method, path, body, box.token);
    const annotate = async (custom_metadata) => {
      const { auth } = await asAgent("POST", `auth/token/create/warden-mark-${box.name}`, {});
      await server.api("PATCH", `${box.mount}/metadata/db`, { custom_metadata }, auth.client_token);
      return (await report(box)).state;
    };
    expect(await annotate({ exposed_at: null, exposed_version: null, exposed_fields: null })).toBe(
      "tainted",
    );
    const [mark] = (await asAgent("GET", "warden-proposals/metadata/_marks?list=true")).data.keys;
    for (const [method, path] of [
      ["DELETE", `metadata/_marks/${mark}`],
      ["DELETE", `data/_marks/${mark}`],
      ["POST", `data/_marks/${mark}`],
      ["POST", `destroy/_marks/${mark}`],
      ["POST", `data/_verdicts/${mark.split(".")[0]}/2.any.gone`],
      ["POST", `data/_decisions/${box.name}/any/1`],
      ["GET", `metadata/_trail/${box.name}?list=true`],
    ])
      expect([
        path,
        (
          await asAgent(
            method,
            `warden-proposals/${path}`,
            method === "POST" ? { data: {} } : undefined,
          )
        ).status,
      ]).toEqual([path, 403]);
    await server.api("PATCH", `${box.mount}/data/db`, { data: { user: "other" } });
    expect(
      await annotate({
        exposed_at,
        exposed_version: "1",
        exposed_verdict: `2 gone 1 ${exposed_at}`,
      }),
    ).toBe("unconfirmed");
  });

  test("takes an agent's word that a value is gone only for its own mark", async () => {
    const box = await setUp();
    box.write("a.log", (await stored(box, "db")).password);
    await box.person(["taint", "db", "--mark", "--field", "password"]);
    await server.api("PATCH", `${box.mount}/data/db`, { data: { password: madeUp() } });
    const afterScan = async () => (
      await box.bounded(["scan", "a.log", "--mark"]),
      (await report(box)).state
    );
    expect(await afterScan()).toBe("unconfirmed");
    await box.person(put("user"));
    expect([(await report(box)).state, await afterScan()]).toEqual(["rotated", "rotated"]);
  });

  test("gives a reviewer the whole team's digest and new proposals, and the agent their reason", async () => {
    const box = await setUp();
    const ann = await employee(server, box, "ann");
    const bob = await employee(server, box, "bob", [
      RULES.everyone,
      RULES.reviewer,
      rulesOn(box.mount),
    ]);
    await ann.person(["put", "db", "--field", "password", "--force", ...WHY], {
      input: "x",
      env: { USER: "ann" },
    });
    await ann.agent(["taint", "db", "--mark"]);
    const first = idIn(await box.bounded(put("password")));
    const second = idIn(await ann.agent(put("user")));

    setConfig(bob, { notify: `cat >> ${bob.path("inbox")}` });
    const watch = async () =>
      (await bob.person(["review", "watch", "--once"])).stdout.match(/w-\w{10}/g);
    expect([await watch(), await watch()]).toEqual([[first, second], null]);
    await waitFor(
      "both notices",
      () => existsSync(bob.path("inbox")) && bob.read("inbox").split("\n").length === 3,
    );
    expect(
      bob
        .read("inbox")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toContainEqual(
      expect.objectContaining({
        event: "proposal",
        proposal: first,
        caller: "test-agent",
        lane: "db",
      }),
    );

    expect((await box.bounded(["review", "show", first])).stderr).toContain(
      "only a reviewer may read or decide on it",
    );
    await bob.person(["review", "reject", first, "--message", "wait for OPS-4417"], {
      env: { USER: "bob" },
    });
    await bob.person(["review", "approve", second]);
    expect(await box.bounded(["review", "show", first])).toMatchObject({
      exitCode: EXIT.missing,
      stderr: expect.stringMatching(/was rejected by bob at .*: wait for OPS-4417\n/),
    });
    expect((await ann.agent(["review", "show", second])).stderr).toContain(
      "was approved as version 3",
    );

    for (const reader of [bob, box])
      expect(await json(reader.person(["audit", "--digest", "--json"]))).toMatchObject({
        overrides: { total: 1, groups: [{ caller: "ann", rule: "collapse" }] },
        taint_marks: { total: 1, groups: [{ caller: "test-agent" }] },
        decisions: { total: 2 },
        unknown: [],
      });
    expect(
      (await json(bob.person(["audit", "--digest", "--json", "--caller", "bob"]))).overrides.total,
    ).toBe(0);
  });
});
