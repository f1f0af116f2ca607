import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { Secret } from "../../../src/model/secret.js";
import { REVIEW_RULE } from "../../../src/rules/writes.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeEachStore, describeWithServer, serverSandbox } from "../../support/server.js";
import {
  API,
  auditOf,
  DB,
  idIn,
  issuing,
  json,
  rememberedOf,
  setConfig,
  status,
  stored,
  storeOf,
  WHY,
} from "./support.js";

const proposalRef = (id) => ({ engine: "kv2", mount: "warden-proposals", path: `_/${id}` });
const agentPut = (box, input = madeUp(), ...flags) =>
  box.agent(["put", "api", ...WHY, ...flags], { input });

describeEachStore("review", (sandboxFor) => {
  test("a create lands, and a change waits until a person approves it", async () => {
    const box = await sandboxFor({ lanes: [API] });
    const first = madeUp();
    const second = madeUp("longer");
    expect(await status(agentPut(box, first))).toBe(0);
    const queued = await agentPut(box, second);
    const id = idIn(queued);
    expect([queued.exitCode, queued.stderr]).toEqual([
      EXIT.queued,
      expect.stringContaining(REVIEW_RULE),
    ]);
    expect(await json(box.person(["review", "list", "--json"]))).toMatchObject([
      { id, lane: "api", agent: "test-agent" },
    ]);

    const { stdout } = await box.person(["review", "show", id]);
    expect(stdout).toMatch(
      /test-agent[^]*a reason of some length[^]*token +25 bytes, fp:\S+ +27 bytes, fp:/,
    );
    expect([stdout.includes(first), stdout.includes(second)]).toEqual([false, false]);
    for (const verb of ["approve", "reject"])
      expect(await status(box.agent(["review", verb, id]))).toBe(7);
    expect(await stored(box, "api")).toEqual({ token: first });

    expect(await status(box.person(["review", "approve", id]))).toBe(0);
    expect(await stored(box, "api")).toEqual({ token: second });
    expect(await storeOf(box).metadata(proposalRef(id))).toBeUndefined();
    expect((await json(box.person(["history", "api", "--json"])))[0]).toMatchObject({
      author: "test-agent",
      approved_by: "tester",
    });
    expect(await status(box.person(["review", "approve", id]))).toBe(6);
  });

  test("deletes and rollbacks wait too, and a moved base is refused", async () => {
    const box = await sandboxFor({ lanes: [API] });
    for (const value of ["demo-one", "demo-two"]) await box.put("api", value);
    const ids = [];
    for (const command of ["delete", "rollback"])
      ids.push(idIn(await box.agent([command, "api", ...WHY])));
    expect(await stored(box, "api")).toEqual({ token: "demo-two" });
    // The delete leaves the version's number as it was.
    expect(await status(box.person(["review", "approve", ...ids]))).toBe(8);
    expect(await stored(box, "api")).toBeUndefined();
    expect(await status(box.person(["review", "reject", ids[1]]))).toBe(0);
    expect(await storeOf(box).metadata(proposalRef(ids[1]))).toBeUndefined();
    await box.person([
      "review",
      "approve",
      idIn(await box.agent(["rollback", "api", "--to", "1", ...WHY])),
    ]);
    expect(await stored(box, "api")).toEqual({ token: "demo-one" });
  });

  test("of racing creators one lands, and the rest wait", async () => {
    const box = await sandboxFor({ lanes: [API] });
    const values = Array.from({ length: 6 }, () => madeUp());
    const statuses = await Promise.all(values.map((value) => status(agentPut(box, value))));
    expect(statuses.toSorted()).toEqual([0, ...Array(5).fill(EXIT.queued)]);
    expect(await stored(box, "api")).toEqual({ token: values[statuses.indexOf(0)] });
  });
});

test.each([
  [{ writes: "open" }, {}, { create: 0, person: 0, forced: 0 }],
  [
    { writes: "review" },
    { writes: "open" },
    { create: EXIT.queued, person: 0, forced: EXIT.queued },
  ],
  [{ writes: "open" }, { writes: "locked" }, { create: EXIT.guard, person: 0, forced: EXIT.guard }],
  [
    { writes: "open" },
    { lock: { approvals: 1 } },
    { create: EXIT.queued, person: EXIT.queued, forced: EXIT.queued },
  ],
])(
  "under %j and %j, an agent's create, a person's write and a forced change give %j",
  async (catalog, lane, expected) => {
    const box = createSandbox({ ...catalog, lanes: [{ ...API, ...lane }] });
    const create = await status(agentPut(box));
    const person = await status(box.person(["put", "api", "--generate", ...WHY]));
    const forced = await status(agentPut(box, "x", "--force"));
    expect({ create, person, forced }).toEqual(expected);
  },
);

test("past its budget, only that agent's writes queue", async () => {
  const box = createSandbox({ writes: "open", lanes: [API] });
  setConfig(box, { budget: 2 });
  const put = (id) =>
    status(box.agent(["put", "api", "--generate", ...WHY], { env: { WARDEN_AGENT_ID: id } }));
  expect(await put("a")).toBe(0);
  expect(await put("a")).toBe(0);
  expect(await put("a")).toBe(EXIT.queued);
  expect(await put("b")).toBe(0);
  expect(auditOf(box)[2]).toMatchObject({ outcome: "queued", rule: "budget" });
  // The write that waits has spent nothing.
  setConfig(box, { budget: 3 });
  expect(await put("a")).toBe(0);
  expect(await put("a")).toBe(EXIT.queued);
});

test("a second lane on the same secret is no way around its policy", async () => {
  const box = createSandbox({
    writes: "open",
    lanes: [API, { ...API, id: "strict", writes: "locked" }],
  });
  expect(await status(agentPut(box))).toBe(8);
});

test("an agent's collapse is refused, not queued", async () => {
  const box = createSandbox({ lanes: [API] });
  await box.put("api", madeUp());
  expect(await status(agentPut(box, "x"))).toBe(8);
  expect(await json(box.person(["review", "list", "--json"]))).toEqual([]);
});

test("a write over a deleted secret is a change, and a base has moved even if its value is back", async () => {
  const box = createSandbox({ lanes: [API] });
  await box.put("api", "demo-same");
  const id = idIn(await agentPut(box));
  await box.put("api", "demo-same");
  expect(await status(box.person(["review", "approve", id]))).toBe(8);
  await box.person(["delete", "api", ...WHY]);
  expect(await status(agentPut(box))).toBe(10);
});

test.each([
  ["locked", { writes: "locked" }, "demo-4Rk8Z"],
  ["lock.writers", { lock: { writers: ["ann"] } }, "demo-4Rk8Z"],
  ["marker", {}, "[warden:masked TOKEN]"],
])("an approval checks the rule %s again", async (rule, keys, NEW) => {
  const box = createSandbox({ writes: "review", lanes: [API] });
  const id = idIn(
    await box.agent(["put", "api", ...WHY, "--additive", ...issuing()], { env: { NEW } }),
  );
  box.setCatalog({ lanes: [{ ...API, ...keys }] });
  const { exitCode, stderr } = await box.person(["review", "approve", id]);
  expect([exitCode, stderr]).toEqual([EXIT.guard, expect.stringContaining(`(rule: ${rule})`)]);
  expect(await stored(box, "api")).toBeUndefined();
});

test("an approval does not record what an agent put in the catalog", async () => {
  const box = createSandbox({ lanes: [API] });
  await box.put("api", madeUp());
  box.setCatalog({ lanes: [{ ...API, risk: "low", public: ["token"] }] });
  expect(await status(box.person(["review", "approve", idIn(await agentPut(box))]))).toBe(0);
  expect(await rememberedOf(box, "api")).toMatchObject({
    version: 2,
    storedAsHighRisk: true,
    recordedPublic: new Set(),
  });
});

test("a proposal for another secret, or in no known format, can only be rejected", async () => {
  const box = createSandbox({ writes: "review", lanes: [API] });
  const ids = [idIn(await agentPut(box)), "w-0000000000"];
  await storeOf(box).write(proposalRef(ids[1]), new Map([["proposal", new Secret("{")]]), {
    cas: 0,
  });
  box.setCatalog({ lanes: [{ ...API, path: "elsewhere" }] });
  expect(await json(box.person(["review", "list", "--json"]))).toEqual([]);
  expect(await json(box.person(["review", "list", "--all", "--json"]))).toHaveLength(2);
  for (const id of ids) expect(await status(box.person(["review", "approve", id]))).toBe(8);
  expect(await stored(box, "elsewhere")).toBeUndefined();
  expect(await status(box.person(["review", "reject", ...ids]))).toBe(0);
});

test("draft lanes are listed, shown, and decided singly or by prefix", async () => {
  const box = createSandbox({
    lanes: ["team/a", "team/b", "other"].map((id) => ({ ...DB, id, path: id, status: "draft" })),
  });
  expect(await json(box.person(["review", "show", "other", "--json"]))).toMatchObject({
    path: "other",
    risk: "high",
  });
  expect(await status(box.agent(["review", "approve", "--prefix", "team/"]))).toBe(7);
  await box.person(["review", "approve", "--prefix", "team/"]);
  expect(await json(box.person(["review", "list", "--json"]))).toMatchObject([
    { id: "other", lane: "other" },
  ]);
  await box.person(["review", "reject", "other"]);
  expect((await json(box.person(["list", "--json"]))).map(({ id }) => id)).toEqual([
    "team/a",
    "team/b",
  ]);
});

test("the local store says that it has no identities", async () => {
  const box = createSandbox({ lanes: [{ ...API, lock: { approvals: 2 } }] });
  const id = idIn(await agentPut(box));
  for (const USER of ["ann", "bob"]) {
    const { exitCode, stderr } = await box.person(["review", "approve", id], { env: { USER } });
    expect([exitCode, stderr]).toEqual([
      EXIT.guard,
      expect.stringContaining("the local store has no identities"),
    ]);
  }
});

test("help and docs give the rule in the same words", async () => {
  const box = createSandbox();
  for (const command of ["put", "review"])
    expect((await box.person([command, "--help"])).stdout).toContain(REVIEW_RULE);
  for (const file of ["docs/writes.md", "docs/adr/0007-review-is-for-conflicts.md"])
    expect(readFileSync(file, "utf8").replace(/\s+/g, " ")).toContain(REVIEW_RULE);
});

describeWithServer("locks on a server", (server) => {
  const [, documented] = /```hcl\n([^]*?)```/.exec(readFileSync("docs/writes.md", "utf8"));
  const reviewer = `${documented}
    path "+/data/api" { capabilities = ["create", "read", "update"] }
    path "+/metadata/api" { capabilities = ["read", "patch"] }`;

  /** A new login as that person, whose shell claims another name. */
  const logIn = async (name) => {
    await server.api("POST", "sys/auth/userpass", { type: "userpass" });
    await server.api("PUT", "sys/policies/acl/people", {
      policy: reviewer,
    });
    const password = madeUp();
    await server.api("POST", `auth/userpass/users/${name}`, { password, policies: ["people"] });
    const { auth } = await server.api("POST", `auth/userpass/login/${name}`, { password });
    return { env: { ...server.env(auth.client_token), USER: madeUp("name") } };
  };

  test("two approvals take two different people", async () => {
    const box = await serverSandbox(server, { lanes: [{ ...API, lock: { approvals: 2 } }] });
    const queued = await box.person(["put", "api", ...WHY], { input: "demo-4Rk8Z" });
    const approve = (as) => status(box.person(["review", "approve", idIn(queued)], as));
    expect(queued.exitCode).toBe(EXIT.queued);
    expect(await approve({}), "a token with no identity").toBe(EXIT.guard);
    expect(await approve(await logIn("ann")), "the first approval").toBe(EXIT.queued);
    expect(await approve(await logIn("ann")), "the same person again").toBe(EXIT.guard);
    expect(await stored(box, "api")).toBeUndefined();
    const bob = await logIn("bob");
    expect(await json(box.person(["review", "list", "--json"], bob))).toHaveLength(1);
    expect(await box.person(["review", "approve", idIn(queued)], bob)).toMatchObject({
      exitCode: 0,
      stderr: "",
    });
    expect(await stored(box, "api")).toEqual({ token: "demo-4Rk8Z" });
    expect(
      (await json(box.person(["history", "api", "--json"])))[0].approved_by.split(", ").sort(),
    ).toEqual(["ann", "bob"]);
  });

  test("lock.writers goes by the store's identity, whatever is typed or forced", async () => {
    const box = await serverSandbox(server, { lanes: [{ ...API, lock: { writers: ["ann"] } }] });
    const put = ({ env }) =>
      status(
        box.person(["put", "api", "--generate", "--force", ...WHY], {
          env: { ...env, USER: "ann" },
        }),
      );
    expect(await put({})).toBe(EXIT.guard);
    expect(await put(await logIn("bob"))).toBe(EXIT.guard);
    expect(await put(await logIn("ann"))).toBe(0);
  });
});
