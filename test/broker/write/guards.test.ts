import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { authorChanges, authorIn } from "../../../src/stores/ledger/authors.js";
import { EXIT } from "../../../src/model/errors.js";
import { applyChanges } from "../../../src/stores/annotations.js";
import { Secret } from "../../../src/model/secret.js";
import {
  checkMessage,
  collapseRuleFor,
  findCollapse,
  messageHolds,
} from "../../../src/rules/guards.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { API, auditOf, DB, setConfig, status, stored, WHY } from "./support.js";

const fields = (text) => new Map([["token", new Secret(text)]]);

test.each([
  [100, 19, true],
  [100, 20, false],
  [19, 3, true],
  [18, 3, false],
  [35, 7, false],
  [3, 100, false],
])("from %i to %i bytes: collapse is %s", (was, now, collapses) => {
  const rule = collapseRuleFor(API);
  expect(Boolean(findCollapse(rule, fields("a".repeat(was)), fields("b".repeat(now))))).toBe(
    collapses,
  );
});

test("a stored null may be written again without a collapse", () =>
  expect(
    findCollapse({ ratio: 0.2, minimum: 16 }, fields("null"), fields("null")),
  ).toBeUndefined());

test("a message needs ten characters", () => {
  expect(() => checkMessage("ten chars.", "a delete")).not.toThrow();
  for (const message of ["nine char", "🔑".repeat(9)])
    expect(() => checkMessage(message, "a delete")).toThrow("rule: message");
});

test.each([
  ["set to demo-7Qx2Lm9Vt4, as asked", "demo-7Qx2Lm9Vt4", true],
  ["token=demo-7Qx2Lm9Vt4", "demo-7Qx2Lm9Vt4\n", true],
  ["the new PIN is 4711.", "4711", true],
  ["masking check", "e", false],
  ["the contest is over", "test", false],
  ["moved to db.example.com", "postgres://app:demo-7Qx2@db.example.com/shop", false],
])("the message %j and the value %j: %s", (message, value, holds) => {
  expect(messageHolds(message, API, fields(value))).toBe(holds);
});

test("author records stay within a server's limits, and keep other keys", () => {
  let annotations = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`team_${at}`, "x"]));
  const author = {
    by: "ci bot&mode=undo é",
    agent: true,
    mode: "put",
    message: `two\nlines ${"ü".repeat(600)}`,
  };
  for (let version = 1; version <= 100; version++)
    annotations = applyChanges(
      annotations,
      authorChanges({ isShared: true }, annotations, ["write", version], author),
    );
  expect(Object.keys(annotations)).toHaveLength(44);
  expect(annotations.team_0).toBe("x");
  expect(Buffer.byteLength(annotations.warden_write_100)).toBeLessThanOrEqual(512);
  expect(authorIn(annotations, "write", 100)).toMatchObject({
    by: author.by,
    mode: "put",
    message: expect.stringMatching(/^two lines ü+$/),
  });
});

describe("put", () => {
  test("refuses a destructive value, names the rule and changes nothing", async () => {
    const box = createSandbox({ lanes: [API] });
    const old = madeUp();
    const next = madeUp();
    await box.put("api", old);
    const cases = [
      ["collapse", "x\n", WHY],
      ["empty", "", [...WHY, "--force"]],
      ["empty", " \n", [...WHY, "--raw"]],
      ["marker", `prefix [warden:masked TOKEN] suffix`, [...WHY, "--force"]],
      ["message", next, ["--force"]],
      ["message", next, ["--message", "   short    "]],
      ["message", next, ["--message", `it is now ${next}`]],
      ["message", next, ["--message", `it was ${old}`]],
      ["checksum", next, [...WHY, "--force", "--sha256", "0".repeat(64)]],
      ["checksum", next, [...WHY, "--expect", `fp:00000000:${"0".repeat(20)}`]],
    ];
    for (const [rule, input, flags] of cases) {
      const { exitCode, stderr } = await box.person(["put", "api", ...flags], { input });
      expect([exitCode, stderr]).toEqual([
        EXIT.guard,
        expect.stringContaining(`(rule: ${rule})\nhint: `),
      ]);
      expect(stderr).not.toContain(old);
      expect(stderr).not.toContain(next);
    }
    expect(await stored(box, "api")).toEqual({ token: old });
    expect(
      auditOf(box)
        .slice(1)
        .map(({ event, rule }) => [event, rule]),
    ).toEqual(cases.map(([rule]) => ["refusal", rule]));
  });

  test("does not let the word null replace even a short value, unless forced", async () => {
    const box = createSandbox({ lanes: [API] });
    await box.put("api", "demo-4Rk8Z");
    expect(await status(box.person(["put", "api", ...WHY], { input: "null\n" }))).toBe(8);
    expect(await status(box.person(["put", "api", ...WHY, "--force"], { input: "null\n" }))).toBe(
      0,
    );
    expect(auditOf(box).at(-1)).toMatchObject({ event: "override", rule: "collapse", version: 2 });
  });

  test("takes the collapse settings from the longest prefix", async () => {
    const lanes = ["flags/a", "flags/strict/b", "other"].map((id) => ({ ...API, id, path: id }));
    const box = createSandbox({ lanes });
    setConfig(box, {
      guards: [
        { prefix: "secret/flags/strict/", exempt: false, ratio: 0.9, minimum: 1 },
        { prefix: "secret/flags/", exempt: true },
      ],
    });
    for (const { id } of lanes) await box.put(id, "a".repeat(40));
    const put = (id, size) => status(box.person(["put", id, ...WHY], { input: "b".repeat(size) }));
    expect(await put("flags/a", 1)).toBe(0);
    expect(await put("flags/strict/b", 30)).toBe(EXIT.guard);
    expect(await put("other", 1)).toBe(EXIT.guard);
    expect(await put("other", 30)).toBe(0);
    setConfig(box, { guards: [{ ratio: "20%" }] });
    expect((await box.person(["put", "other", "--generate", ...WHY])).stderr).toContain(
      "config.yaml:2: ratio must be 0 to 1",
    );
  });

  test("needs a checksum where the secret's lock asks, through any lane", async () => {
    const box = createSandbox({ lanes: [API, { ...API, id: "locked", lock: { checksum: true } }] });
    const value = madeUp();
    const put = (...flags) =>
      status(box.person(["put", "api", ...WHY, ...flags], { input: `${value}\n` }));
    const sha256 = (text) => createHash("sha256").update(text).digest("hex");
    const fingerprintOf = async (input) =>
      (await box.person(["fingerprint"], { input })).stdout.trim();
    expect(await put("--force")).toBe(8);
    expect(await put("--expect", await fingerprintOf("another"))).toBe(8);
    expect(await put("--sha256", "abc")).toBe(2);
    expect(await put("--expect", await fingerprintOf(value))).toBe(0);
    expect(await put("--sha256", sha256(value))).toBe(0);
    expect(await put("--sha256", `${sha256(`${value}\n`).toUpperCase()}  key.txt`)).toBe(0);
    expect(await put("--generate")).toBe(0);
  });

  test("says when a person's write makes a field public, and lowers a risk only by force", async () => {
    const box = createSandbox({ lanes: [DB] });
    await box.put("db", madeUp(), "--field", "password");
    const put = (...flags) =>
      box.person(["put", "db", "--field", "user", ...flags], { input: "deploy" });
    box.setCatalog({ lanes: [{ ...DB, public: ["user"] }] });
    expect((await put(...WHY)).stderr).toContain("no longer masked: user");
    expect((await put(...WHY)).stderr).toBe("");
    box.setCatalog({ lanes: [{ ...DB, risk: "low" }] });
    expect(await status(put())).toBe(8);
    expect((await put(...WHY)).stderr).toContain("stays high risk");
    const collapsing = await box.person(["put", "db", "--field", "password", "--force", ...WHY], {
      input: "x",
    });
    expect(collapsing.stderr).toContain("stays high risk");
    expect((await put("--force", ...WHY)).stderr).toContain(
      "was stored as high risk and is now low",
    );
    expect(await status(put())).toBe(0);
  });

  test("refuses an agent on a lane that is a draft or not granted to it", async () => {
    const box = createSandbox({
      writes: "open",
      lanes: [
        { ...API, agents: [] },
        { ...DB, status: "draft" },
        { ...API, id: "side", env: { OTHER: "other" } },
      ],
    });
    expect(await status(box.agent(["put", "api", "--generate", ...WHY]))).toBe(7);
    expect(await status(box.agent(["put", "db", "--field", "user", "--generate", ...WHY]))).toBe(3);
    await box.put("api", madeUp());
    expect(await status(box.agent(["delete", "side", ...WHY]))).toBe(7);
  });
});
