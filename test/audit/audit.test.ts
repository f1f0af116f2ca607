import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRecords } from "../../src/audit/read.js";

import { findFolders } from "../../src/os/folders.js";
import { waitFor } from "../support/dev-server.js";
import { createSandbox, madeUp } from "../support/sandbox.js";
import {
  API,
  auditFolderOf,
  auditOf,
  everyFile,
  idIn,
  json,
  setConfig,
  status,
  WHY,
} from "../broker/write/support.js";

const HOUR = 3600_000;

/** Appends a record as of `age` milliseconds ago. */
function log(box, age, keys = {}, edit = (line) => line) {
  const time = new Date(Date.now() - age).toISOString();
  const record = {
    v: 1,
    time,
    caller: "test-agent",
    agent: true,
    event: "write",
    mode: "put",
    outcome: "ok",
    ...keys,
  };
  mkdirSync(auditFolderOf(box), { recursive: true });
  appendFileSync(
    join(auditFolderOf(box), `${time.slice(0, 10)}.jsonl`),
    edit(`${JSON.stringify(record)}\n`),
  );
}

test("each decision is a line without values or arguments, and the digest sums them up", async () => {
  const box = createSandbox({ lanes: [API] });
  const value = madeUp();
  await box.put("api", value);
  await box.agent(["access", "api", "--exec", "--", "true", "demo-argument"]);
  await box.agent(["access", "api"]);
  await box.person(["access", "api", "--unsafe-stdout"]);
  await box.person(["put", "api", "--force", ...WHY], { input: "x" });
  await box.person(["taint", "api", "--mark"]);
  const propose = async () =>
    idIn(
      await box.agent([
        "put",
        "api",
        ...WHY,
        "--additive",
        "--from-exec",
        "--",
        "echo",
        "demo-argument",
      ]),
    );
  const rejected = await propose();
  const id = await propose();
  await box.person(["review", "reject", rejected]);

  expect(new Set(auditOf(box).map(({ event }) => event))).toEqual(
    new Set(["write", "delivery", "refusal", "unsafe-print", "override", "taint", "review"]),
  );
  expect([value, "demo-argument"].filter((text) => everyFile(box).includes(text))).toEqual([]);
  expect(
    await json(box.person(["audit", "--agent", "test-agent", "--event", "delivery", "--json"])),
  ).toMatchObject([{ lane: "api", mode: "exec", program: "true" }]);
  expect(await json(box.person(["audit", "--digest", "--json"]))).toMatchObject({
    writes: 2,
    refusals: { total: 1, groups: [{ caller: "test-agent", lane: "api" }] },
    overrides: { total: 1, groups: [{ rule: "collapse" }] },
    unsafe_prints: { total: 1 },
    open_taint: [{ lane: "api" }],
    waiting_reviews: [{ id }],
  });
  expect((await box.person(["audit", "--digest"])).stdout).toMatch(
    /Refusals on this machine: 1[^]*Overrides: 1[^]*Open taint: 1[^]*Waiting reviews: 1/,
  );
});

test("reads the span asked for, past a torn line, with no catalog", async () => {
  const box = createSandbox();
  log(box, 8 * 24 * HOUR, { lane: "old" });
  log(box, 2 * HOUR, { lane: "earlier" });
  log(box, 0, { lane: "torn" }, (line) => line.slice(0, 40));
  log(box, 0, { lane: "\x1b[2Jrecent" });
  log(box, 0, {}, () => "not a record\n");
  const lanes = async (...flags) =>
    (await json(box.person(["audit", "--json", ...flags]))).map(({ lane }) => lane);
  expect(await lanes()).toEqual(["earlier", "\x1b[2Jrecent"]);
  expect(await lanes("--since", "1h")).toHaveLength(1);
  expect(await lanes("--lane", "none")).toEqual([]);
  const { stdout, stderr } = await box.person(["audit"]);
  expect([stdout.includes("\x1b"), stderr]).toEqual([
    false,
    expect.stringContaining("skipped 1 line"),
  ]);
  expect((await box.person(["audit", "--digest"])).stdout).toContain("Open taint: unknown");
});

test("a log that takes many reads gives each record once, with no character cut", () => {
  const box = createSandbox();
  const lanes = Array.from({ length: 1500 }, (_, at) => `${"ключ".repeat(20)}${at}`);
  for (const lane of lanes) log(box, 0, { lane });
  const records = [...readRecords(findFolders(box.env), Date.now() - HOUR)];
  expect(records.map(({ lane }) => lane)).toEqual(lanes);
});

test("concurrent writers lose no line", async () => {
  const box = createSandbox({ lanes: [API] });
  await Promise.all(
    Array.from({ length: 20 }, (_, at) =>
      box.agent(["access", "api"], { env: { WARDEN_AGENT_ID: `${at}`.repeat(3000) } }),
    ),
  );
  expect(new Set(auditOf(box).map(({ time, caller }) => time + caller)).size).toBe(20);
});

test("the notify command gets overrides and proposals, without the store's token", async () => {
  const box = createSandbox({ lanes: [API] }, { VAULT_TOKEN: madeUp() });
  const inbox = box.path("inbox");
  setConfig(box, { notify: `printf '%s\\n' "$(cat)$VAULT_TOKEN" >> ${inbox}` });
  await box.put("api", madeUp());
  await box.person(["put", "api", "--force", ...WHY], { input: "x" });
  await waitFor("the first notice", () => readFileSync(inbox, "utf8"));
  const proposal = idIn(await box.agent(["put", "api", "--generate", ...WHY]));
  const notices = () =>
    readFileSync(inbox, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  await waitFor("the second notice", () => notices().length === 2);
  expect(notices()).toMatchObject([
    { event: "override", lane: "api", caller: "tester", rule: "collapse" },
    { event: "proposal", proposal, caller: "test-agent", message: WHY[1] },
  ]);
});

test("a slow, missing or misconfigured notify command blocks nothing", async () => {
  const box = createSandbox({ lanes: [API] });
  const put = () => box.person(["put", "api", "--generate", "--force", ...WHY]);
  // It ends only once the test has removed the sandbox.
  setConfig(box, {
    notify: `touch ${box.path("started")}; while [ -d ${box.project} ]; do sleep 0.1; done`,
  });
  expect(await status(put())).toBe(0);
  await waitFor("the command", () => existsSync(box.path("started")));
  for (const notify of [["no-such-program"], { url: "x" }]) {
    setConfig(box, { notify });
    expect(await put()).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining("the operator was not notified"),
    });
  }
});
