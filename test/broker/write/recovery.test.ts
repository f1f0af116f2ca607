import { expect, test } from "vitest";
import { authorChanges } from "../../../src/stores/ledger/authors.js";
import { applyChanges } from "../../../src/stores/annotations.js";
import { rememberedIn } from "../../../src/stores/ledger/ledger.js";
import { planSecret } from "../../../src/rules/recovery.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeEachStore, describeWithServer, serverSandbox } from "../../support/server.js";
import { API, DB, json, status, stored, WHY } from "./support.js";

const taintOf = async (box) => (await json(box.person(["taint", "db", "--json"])))[0].state;

describeEachStore("recovery", (sandboxFor) => {
  test("a delete is soft, a rollback is a new version, and history has both", async () => {
    const box = await sandboxFor({ lanes: [{ ...API, risk: "low" }] });
    for (const value of ["demo-one", "demo-two"]) await box.put("api", value);
    expect(await status(box.person(["delete", "api"]))).toBe(8);
    await box.person(["delete", "api", "--message", "the service is retired"]);
    expect(await stored(box, "api")).toBeUndefined();
    await box.person(["rollback", "api"]);
    expect(await stored(box, "api")).toEqual({ token: "demo-two" });
    await box.person(["rollback", "api", "--to", "1"]);
    expect(await stored(box, "api")).toEqual({ token: "demo-one" });
    expect(await status(box.person(["rollback", "api", "--to", "9"]))).toBe(6);
    expect(await json(box.person(["history", "api", "--json"]))).toMatchObject([
      { version: 4, mode: "rollback", current: true },
      { version: 3, mode: "rollback" },
      {
        version: 2,
        state: "deleted",
        deleted_by: "tester",
        deleted_message: "the service is retired",
      },
      { version: 1, author: "tester", message: "set up by a test" },
    ]);
  });

  test("taint follows the value", async () => {
    const box = await sandboxFor({ lanes: [DB] });
    await box.put("db", madeUp(), "--field", "password");
    await box.person(["taint", "db", "--mark", "--field", "password"]);
    await box.put("db", "deploy", "--field", "user");
    expect(await taintOf(box)).toBe("tainted");
    await box.put("db", madeUp(), "--field", "password");
    expect(await taintOf(box)).toBe("rotated");
    for (const [to, state] of [
      ["1", "tainted"],
      ["3", "rotated"],
      ["2", "tainted"],
    ]) {
      const { stderr } = await box.person(["rollback", "db", "--to", to, ...WHY]);
      expect(stderr.includes("was exposed")).toBe(to === "1");
      expect(await taintOf(box)).toBe(state);
    }
  });

  test("undo takes back one agent's sitting, and leaves the rest", async () => {
    const ids = ["changed", "created", "deleted", "built-on", "other"];
    const box = await sandboxFor({
      writes: "open",
      lanes: ids.map((id) => ({ ...API, id, path: id })),
    });
    const put = (lane, input, id = "bot") =>
      box.agent(["put", lane, ...WHY], { input, env: { WARDEN_AGENT_ID: id } });
    const values = () => Promise.all(ids.map(async (id) => (await stored(box, id))?.token));
    await Promise.all([box.put("changed", "original"), box.put("deleted", "original")]);
    await Promise.all([
      put("changed", "first"),
      put("created", "first"),
      put("built-on", "first"),
      put("other", "theirs", "helper"),
    ]);
    await Promise.all([
      put("changed", "second"),
      box.put("built-on", "fixed"),
      box.agent(["delete", "deleted", ...WHY], { env: { WARDEN_AGENT_ID: "bot" } }),
    ]);

    const undo = (...flags) => box.person(["undo", "--agent", "bot", "--since", "1h", ...flags]);
    await undo("--dry-run");
    expect(await values()).toEqual(["second", "first", undefined, "fixed", "theirs"]);
    const { exitCode, stdout } = await undo();
    expect([exitCode, stdout]).toEqual([
      0,
      expect.stringMatching(/built-on +leave alone: changed since by tester\nchanged: restored/),
    ]);
    expect(await values()).toEqual(["original", undefined, "original", "fixed", "theirs"]);
    expect((await json(undo("--json"))).map(({ status }) => status)).toEqual(Array(4).fill("left"));
  });
});

test("undoing one agent is not reported as undoing another", async () => {
  const box = createSandbox({ writes: "open", lanes: [API] });
  for (const id of ["first", "second"])
    await box.agent(["put", "api", ...WHY], { input: id, env: { WARDEN_AGENT_ID: id } });
  const undo = async (id) =>
    (await json(box.person(["undo", "--agent", id, "--since", "1h", "--json"])))[0].detail;
  expect([await undo("second"), await undo("second"), await undo("first")]).toEqual([
    "restore v1",
    "already undone",
    "changed since by tester",
  ]);
});

test.each([
  ["writes before the span stay", ["old bot", "bot"], 1, { action: "rollback", to: 1 }],
  [
    "it stops at someone else's write",
    ["bot", "ann", "bot", "bot"],
    1,
    { action: "rollback", to: 2 },
  ],
  ["another tool's write counts as a change", ["bot", ""], 1, undefined],
  ["a pruned past is not taken for a create", ["bot", "bot"], 5, undefined],
])("in an undo plan, %s", (_, authors, first, change) => {
  let annotations = {};
  const versions = authors.map((author, at) => {
    const version = first + at;
    const by = author.replace("old ", "");
    if (by)
      annotations = applyChanges(
        annotations,
        authorChanges({ isShared: false }, annotations, ["write", version], {
          by,
          agent: by === "bot",
          mode: "put",
        }),
      );
    return {
      version,
      state: "readable",
      createdAt: new Date(author === by ? 2000 : 0).toISOString(),
    };
  });
  const plan = planSecret(
    { versions, ...rememberedIn({ annotations, currentVersion: versions.length }) },
    { agent: "bot", since: 1000 },
  );
  expect(plan.revert?.change).toEqual(change);
});

describeWithServer("recovery on a server", (server) => {
  test("history works with a token that can read no data", async () => {
    const box = await serverSandbox(server, { lanes: [API] });
    await box.put("api", madeUp());
    const env = server.env(
      await server.tokenWith(`path "${box.mount}/metadata/*" { capabilities = ["read"] }`),
    );
    expect((await box.person(["history", "api"], { env })).stdout).toMatch(
      /v1 .* tester +set up by a test/,
    );
  });

  test("a rollback is not called rotated when the exposed version is gone", async () => {
    const box = await serverSandbox(server, { lanes: [DB] });
    await box.put("db", madeUp(), "--field", "password");
    await box.person(["taint", "db", "--mark"]);
    await box.put("db", "deploy", "--field", "user");
    await box.put("db", madeUp(), "--field", "password");
    await server.api("POST", `${box.mount}/destroy/db`, { versions: [1] });
    expect(await status(box.person(["rollback", "db", "--to", "1", ...WHY]))).toBe(6);
    await box.person(["rollback", "db", "--to", "2", ...WHY]);
    expect(await taintOf(box)).toBe("unconfirmed");
  });
});
