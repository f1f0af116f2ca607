import { expect, test } from "vitest";
import { EXIT } from "../../../../src/model/errors.js";
import { copiedLimits, copyChanges } from "../../../../src/stores/ledger/limits.js";
import { loosenings } from "../../../../src/model/limits.js";
import { applyChanges } from "../../../../src/stores/annotations.js";
import { boundedSandbox } from "../../../support/bounded.js";
import { employee, RULES, rulesOn } from "../../../support/company.js";
import { waitFor } from "../../../support/dev-server.js";
import { createSandbox, madeUp, WARDEN } from "../../../support/sandbox.js";
import { describeEachStore, describeWithServer, serverSandbox } from "../../../support/server.js";
import { API, auditOf, idIn, status, stored, WHY } from "../../../broker/write/support.js";

const PUT = ["put", "api", "--generate", ...WHY];

test.each([
  [{ risk: "high" }, {}, ["risk from high to low"]],
  [{ writes: "review" }, { writes: "conflicts" }, ["writes from review to conflicts"]],
  [{ approvals: 2 }, { approvals: 1 }, ["lock.approvals from 2 to 1"]],
  [{ checksum: true }, {}, ["lock.checksum from true to false"]],
  [
    { writers: [["ann"]] },
    { writers: [["ann", "bob"]] },
    ["lock.writers from [ann] to [ann, bob]"],
  ],
  [{ writers: [["bob", "ann"]] }, { writers: [["ann"]] }, []],
  [{ writes: "conflicts" }, { risk: "high", writes: "locked", approvals: 1 }, []],
])("from %j to %j loosens %j", (before, after, expected) => {
  expect(loosenings(before, after)).toEqual(expected);
});

test("long limits fit in annotations, and strange annotations limit nothing", () => {
  const limits = {
    risk: "high",
    writers: [Array.from({ length: 60 }, (_, at) => `zoë ${100 + at}`)],
  };
  const annotations = applyChanges({}, copyChanges(limits));
  expect(Object.values(annotations).every((text) => /^[!-~]{1,512}$/.test(text))).toBe(true);
  expect(copiedLimits(annotations)).toEqual(limits);
  for (const text of ["{", "null", '{"writers":"ann","approvals":"x"}'])
    expect(copiedLimits({ warden_limits: text })).toEqual({});
});

describeEachStore("an older checkout", (sandboxFor) => {
  test("is held to each limit as last applied, and loosens none without --force", async () => {
    const name = madeUp()
      .toLowerCase()
      .replace(/[^a-z]/g, "");
    const box = await sandboxFor({
      name,
      writes: "locked",
      lanes: [{ ...API, lock: { checksum: true } }],
    });
    expect(await status(box.person(["policy", "apply"]))).toBe(0);
    box.setCatalog({ name, writes: "open", lanes: [{ ...API, risk: "low" }] });
    expect((await box.person(["put", "api", ...WHY], { input: madeUp() })).stderr).toMatch(
      /as last applied[^]*rule: lock.checksum/,
    );
    expect((await box.person([...PUT, "--force"])).stderr).toContain("stays high risk");
    expect((await box.agent(PUT)).stderr).toContain("rule: locked");
    const refused = await box.person(["policy", "apply"]);
    expect([refused.exitCode, refused.stdout]).toEqual([
      EXIT.guard,
      expect.stringMatching(
        /risk from high to low\n.*writes from locked to open\n.*lock.checksum from true to false\n$/,
      ),
    ]);
    expect(await status(box.agent(["access", "api"]))).toBe(EXIT.refused);
    expect((await box.agent(["check"])).stdout).toContain("the store remembers it as high risk");

    expect(await status(box.person(["policy", "apply", "--force"]))).toBe(0);
    expect(auditOf(box).at(-1)).toMatchObject({ event: "override", rule: "loosening" });
    expect([await status(box.agent(["access", "api"])), await status(box.agent(PUT))]).toEqual([
      0, 0,
    ]);
    expect((await box.person(["policy", "apply"])).stdout).toMatch(/^No changes/);
  });
});

test("on a terminal, a loosening asks before it acts", async () => {
  const { spawn } = await import("@lydell/node-pty");
  const box = createSandbox({ lanes: [API] });
  await box.put("api", madeUp());
  box.setCatalog({ lanes: [{ ...API, risk: "low" }] });
  const answer = async (typed) => {
    const terminal = spawn(process.execPath, [WARDEN, "policy", "apply"], {
      cwd: box.project,
      env: box.env,
    });
    let screen = "";
    terminal.onData((text) => (screen += text));
    const ended = new Promise((resolve) => terminal.onExit(resolve));
    await waitFor("the question", () => /risk from high to low[^]*\[y\/N\]/.test(screen));
    terminal.write(typed);
    return [(await ended).exitCode, await status(box.agent(["access", "api"]))];
  };
  expect(await answer("\r")).toEqual([EXIT.guard, EXIT.refused]);
  expect(await answer("y\r")).toEqual([0, 0]);
});

test("a no-break space in a server's path is an error with its line", async () => {
  const lanes = [{ ...API, path: "prod\u00a0db" }];
  const { exitCode, stderr } = await createSandbox({ store: "openbao", lanes }).person([
    "policy",
    "render",
  ]);
  expect([exitCode, stderr]).toEqual([
    EXIT.catalog,
    expect.stringMatching(/catalog.yaml:5.*U\+00A0/),
  ]);
  expect(await status(createSandbox({ lanes }).person(PUT))).toBe(0);
});

describeWithServer("what a server remembers", (server) => {
  const original = { token: madeUp() };
  const policy = async (box, ...args) => status(box.person(["policy", ...args]));

  test("two approvals, for any checkout, whatever an agent does to the metadata", async () => {
    const box = await boundedSandbox(
      server,
      { lanes: [{ ...API, lock: { approvals: 2 } }] },
      { api: original },
    );
    box.setCatalog({ lanes: [API] });
    expect(await policy(box, "verify")).toBe(EXIT.finding);
    // Someone with no rules on warden's mount goes by the copy.
    const carol = await employee(server, box, "carol", [rulesOn(box.mount)]);
    expect((await carol.person(PUT)).stderr).toContain("this write needs review");

    const asAgent = (...request) => server.api(...request, box.token);
    const { auth } = await asAgent("POST", `auth/token/create/warden-mark-${box.name}`, {});
    const custom_metadata = { warden_limits: null, warden_risk: null };
    expect(
      (
        await server.api(
          "PATCH",
          `${box.mount}/metadata/api`,
          { custom_metadata },
          auth.client_token,
        )
      ).status,
    ).toBeLessThan(300);
    for (const record of (await server.api("GET", "warden-proposals/metadata/_applied?list=true"))
      .data.keys)
      for (const [method, kind] of [
        ["PATCH", "metadata"],
        ["POST", "metadata"],
        ["DELETE", "metadata"],
        ["POST", "data"],
      ])
        expect(
          (
            await asAgent(method, `warden-proposals/${kind}/_applied/${record}`, {
              custom_metadata,
            })
          ).status,
        ).toBe(403);

    const reviewer = [RULES.everyone, RULES.reviewer, rulesOn(box.mount)];
    const ann = await employee(server, box, "ann", reviewer);
    const bob = await employee(server, box, "bob", reviewer);
    const id = idIn(await box.bounded(PUT));
    expect(await status(ann.person(["review", "approve", id]))).toBe(EXIT.queued);
    expect(await stored(box, "api")).toEqual(original);
    expect(await status(bob.person(["review", "approve", id]))).toBe(0);
    expect(await stored(box, "api")).not.toEqual(original);
    expect(
      (await server.api("GET", `${box.mount}/metadata/api`)).data.custom_metadata,
    ).toMatchObject({
      warden_risk: "high",
      warden_limits: '{"writes":"review","approvals":2}',
    });
  });

  test("a high risk, with no metadata to say so, and under another catalog's name", async () => {
    const old = { ...API, id: "old", engine: "kv1", mount: await server.mountKv(1) };
    await server.api("POST", `${old.mount}/api`, original);
    const box = await boundedSandbox(server, { lanes: [API, old] }, { api: original });
    await server.api("POST", `${box.mount}/metadata/api`, { custom_metadata: { team: "pay" } });
    box.setCatalog({ name: "other", lanes: [API, old].map((lane) => ({ ...lane, risk: "low" })) });
    for (const id of ["api", "old"])
      expect(await status(box.agent(["access", id]))).toBe(EXIT.refused);
  });

  test("a catalog's former name fails verify until it is removed", async () => {
    const box = await boundedSandbox(server, { lanes: [API] }, { api: original });
    const former = box.name;
    box.setCatalog({ name: "renamed", lanes: [API] });
    expect(await policy(box, "apply", "--force", "--prune")).toBe(0);
    expect(await box.person(["policy", "verify"])).toMatchObject({
      exitCode: EXIT.finding,
      stdout: expect.stringContaining(`warden policy remove --name ${former}`),
    });
    expect(await status(box.agent(["policy", "remove", "--name", former]))).toBe(EXIT.refused);
    expect(await policy(box, "remove", "--name", "misspelt")).toBe(EXIT.usage);
    expect(await policy(box, "remove", "--name", former)).toBe(0);
    expect(await policy(box, "verify")).toBe(0);
    for (const folder of ["sys/policies/acl", "auth/token/roles"])
      expect(String((await server.api("GET", `${folder}?list=true`)).data.keys)).not.toContain(
        former,
      );
  });

  test("a retired catalog's secrets stay denied and limited, until they are pruned or taken over", async () => {
    const box = await boundedSandbox(server, { lanes: [API] }, { api: original });
    await server.api("PUT", "sys/policies/acl/reader", {
      policy: 'path "*" { capabilities = ["read"] }',
    });
    const reader = await server.createToken(["reader", "agent-high-risk-boundary"]);
    const read = async () =>
      (await server.api("GET", `${box.mount}/data/api`, undefined, reader)).status;
    expect(await policy(box, "remove")).toBe(0);
    expect([await status(box.bounded(["access", "api", "--fingerprint"])), await read()]).toEqual([
      EXIT.denied,
      403,
    ]);
    box.setCatalog({ name: "heir", lanes: [{ ...API, risk: "low" }] });
    expect(await policy(box, "apply")).toBe(EXIT.guard);
    box.setCatalog({ name: "heir", lanes: [API] });
    expect([await policy(box, "apply"), await policy(box, "verify")]).toEqual([0, 0]);
    expect([await policy(box, "remove", "--prune"), await read()]).toEqual([EXIT.guard, 403]);
    expect([await policy(box, "remove", "--prune", "--force"), await read()]).toEqual([0, 200]);
    box.setCatalog({ lanes: [{ ...API, risk: "low" }] });
    expect(await status(box.agent(["access", "api"]))).toBe(0);
  });

  test("catalogs that share a secret each keep their limits, and the stricter holds", async () => {
    const first = await boundedSandbox(
      server,
      { writes: "locked", lanes: [API] },
      { api: original },
    );
    const second = await serverSandbox(server, {
      name: "second",
      writes: "open",
      lanes: [{ ...API, id: "theirs", mount: first.mount }],
    });
    expect(await policy(second, "apply", "--force")).toBe(0);
    expect((await second.agent(["put", "theirs", "--generate", ...WHY])).stderr).toContain(
      "rule: locked",
    );
    for (const box of [first, second])
      expect([await policy(box, "verify"), await policy(box, "apply")]).toEqual([0, 0]);
  });
});
