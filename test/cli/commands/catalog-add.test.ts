import { once } from "node:events";
import { chmodSync, lstatSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { EXIT } from "../../../src/model/errors.js";
import { auditIn, lanesIn, NPM, parse } from "../../catalog/support.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeEachStore } from "../../support/server.js";

const REWORDED = { title: "npm token for publishing packages" };

async function add(run, lane = {}, ...more: string[]) {
  const flags = Object.entries({
    id: "new",
    title: "Sends SMS",
    path: "sms",
    env: "KEY=key",
    ...lane,
  });
  const result = await run([
    "catalog",
    "add",
    "--json",
    ...flags.flatMap(([flag, value]) => [`--${flag}`, value]),
    ...more,
  ]);
  return { exitCode: result.exitCode, stderr: result.stderr, ...JSON.parse(result.stdout || "{}") };
}

test("a duplicate creates nothing, an overlap a draft, and a novel lane a lane", async () => {
  const sandbox = createSandbox({ lanes: [NPM] });
  const before = sandbox.read("catalog.yaml");
  expect(await add(sandbox.person, { path: "ci/npm", env: "T=token" })).toMatchObject({
    exitCode: 0,
    verdict: "duplicate",
    nearest: [NPM.id],
  });
  expect(sandbox.read("catalog.yaml")).toBe(before);
  const overlap = await add(sandbox.person, REWORDED);
  expect(overlap).toMatchObject({ exitCode: 0, verdict: "overlap", nearest: [NPM.id] });
  expect(await add(sandbox.person, REWORDED)).toMatchObject({
    verdict: "duplicate",
    nearest: ["new"],
  });
  expect(await add(sandbox.person, { id: "sms", path: "sms2" })).toMatchObject({
    exitCode: 0,
    verdict: "novel",
    status: "published",
  });
  expect(sandbox.read("catalog.yaml").startsWith(before)).toBe(true);
  expect((await lanesIn(sandbox))[1]).toMatchObject({
    status: "draft",
    proposed: { by: "tester", similarity: overlap.similarity, nearest: [NPM.id] },
  });
  expect((await sandbox.person(["access", "new", "--fingerprint"])).exitCode).toBe(3);
});

test("--force skips the gate, on the record, and never takes another lane's id", async () => {
  const sandbox = createSandbox({ lanes: [NPM] });
  expect(await add(sandbox.person, REWORDED, "--force")).toMatchObject({
    exitCode: 0,
    status: "published",
  });
  expect(auditIn(sandbox)).toMatchObject([
    { event: "override", lane: "new" },
    { event: "catalog", lane: "new" },
  ]);
  expect((await add(sandbox.person, { id: NPM.id }, "--force")).exitCode).toBe(8);
});

test("the file keeps its bytes, mode and link, and the cache agrees with a fresh parse", async () => {
  const sandbox = createSandbox();
  const before =
    "\ufeff# ours\r\nversion: 1\r\nstore: local\r\nlanes:\r\n- id: a # why\r\n  risk: low\r\n  path: sms\r\n  env: {A: a}";
  sandbox.write("real.yaml", before);
  chmodSync(sandbox.path("real.yaml"), 0o664);
  symlinkSync("real.yaml", sandbox.path("catalog.yaml"));
  const flags = [
    "--keywords",
    "true,007",
    "--files",
    "F=file",
    "--public",
    "key",
    "--commands",
    "curl",
    "--agents",
    "",
    "--interim-owner",
    "x",
    "--interim-until",
    "2099-01-01",
  ];
  expect((await add(sandbox.person, { title: 'a: "b"\n- id: c # 鍵' }, ...flags)).exitCode).toBe(0);
  const after = sandbox.read("real.yaml");
  expect([after.startsWith(before), /[^\r]\n/.test(after)]).toEqual([true, false]);
  expect([
    lstatSync(sandbox.path("catalog.yaml")).isSymbolicLink(),
    statSync(sandbox.path("real.yaml")).mode & 0o777,
  ]).toEqual([true, 0o664]);
  expect(await lanesIn(sandbox)).toEqual(parse(after).lanes);
  expect(parse(after).lanes).toMatchObject([
    { risk: "high" },
    { keywords: ["true", "007"], agents: [] },
  ]);
});

test("concurrent adds lose nothing, and racing copies make one lane", async () => {
  const sandbox = createSandbox({ lanes: [] });
  const results = await Promise.all(
    Array.from({ length: 12 }, (_, n) =>
      add(sandbox.person, { id: `lane${n}`, title: `t${n}`, path: `p${Math.min(n, 8)}` }),
    ),
  );
  expect(results.map(({ exitCode }) => exitCode)).toEqual(Array(12).fill(0));
  const created = results.filter((result) => result.created).map(({ id }) => id);
  expect(
    parse(sandbox.read("catalog.yaml"))
      .lanes.map(({ id }) => id)
      .sort(),
  ).toEqual(created.sort());
  expect(created).toHaveLength(9);
});

test("bad flags change nothing, and a pasted value is not repeated", async () => {
  const sandbox = createSandbox({ lanes: [NPM] });
  const before = sandbox.read("catalog.yaml");
  const pasted = `npm_${"Zx9Qw7Lm2Pv5".repeat(3)}`;
  const cases = [
    { env: pasted },
    { env: `A=${pasted}` },
    { env: "PATH=a" },
    { path: "a/*" },
    { risk: "mid" },
    { route: "x" },
    { mount: "sys" },
  ];
  for (const { exitCode, stderr } of await Promise.all(
    cases.map((lane) => add(sandbox.person, lane)),
  )) {
    expect([exitCode, stderr.includes(pasted)]).toEqual([EXIT.usage, false]);
  }
  expect(sandbox.read("catalog.yaml")).toBe(before);
});

describeEachStore("an agent's lane", (sandboxFor, store) => {
  test("is high risk with no public field, and a draft if its secret exists", async () => {
    const sandbox = await sandboxFor({ lanes: [NPM] });
    const { mount } = sandbox;
    await sandbox.put(NPM.id, madeUp());
    sandbox.setCatalog({ lanes: [{ id: "unset", path: "unset", env: { A: "a" }, agents: [] }] });
    const fresh = await add(sandbox.agent, { mount, risk: "low", public: "key" });
    expect(fresh).toMatchObject({ exitCode: 0, status: "published" });
    expect(fresh.stderr.includes("policy apply")).toBe(store === "openbao");
    expect((await lanesIn(sandbox))[1]).toEqual({
      id: "new",
      title: "Sends SMS",
      risk: "high",
      engine: "kv2",
      mount,
      path: "sms",
      env: { KEY: "key" },
    });
    for (const [id, path] of [
      ["stored", "ci/npm"],
      ["listed", "/unset/"],
    ]) {
      expect(
        await add(sandbox.agent, { id, mount, path, env: "T=token" }, "--force"),
      ).toMatchObject({
        exitCode: 10,
        status: "draft",
      });
      expect((await sandbox.agent(["access", id, "--exec", "--", "true"])).exitCode).toBe(3);
    }
  });
});

test.each([
  [{ writes: "open" }, 0, [undefined]],
  [{ writes: "review" }, 10, ["draft"]],
  [{ writes: "locked" }, 8, []],
])("an agent's add under %j", async (catalog, exitCode, statuses) => {
  const sandbox = createSandbox({ ...catalog, lanes: [] });
  expect((await add(sandbox.agent)).exitCode).toBe(exitCode);
  expect((await lanesIn(sandbox)).map(({ status }) => status)).toEqual(statuses);
});

describe("the user's config", () => {
  const configure = (sandbox, novelty) =>
    sandbox.write(`${sandbox.home}/.config/warden/config.yaml`, stringify({ novelty }));

  async function withEndpoint(answer, settings = {}) {
    const requests = [];
    const server = createServer(async (request, response) => {
      const body = JSON.parse(await text(request));
      requests.push({ body, key: request.headers.authorization });
      answer(body, response);
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    const sandbox = createSandbox({ lanes: [NPM] }, { EMBED_KEY: "made-up-key" });
    const url = `http://127.0.0.1:${server.address().port}/v1/embeddings`;
    configure(sandbox, { embeddings: { url, model: "small", key_env: "EMBED_KEY", ...settings } });
    return { sandbox, requests };
  }

  test("sets the thresholds, and a wrong one is named by line", async () => {
    const sandbox = createSandbox({ lanes: [NPM] });
    configure(sandbox, { overlap: 88 });
    expect(await add(sandbox.person)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("config.yaml:2: overlap"),
    });
    configure(sandbox, { overlap: 0.2 });
    expect((await add(sandbox.person, { title: "Mirrors Debian packages" })).verdict).toBe(
      "overlap",
    );
  });

  test("names an embeddings endpoint, which is sent only titles and keywords", async () => {
    const data = [
      { index: 1, embedding: [0.9, Math.sqrt(0.19)] },
      { index: 0, embedding: [2, 0] },
    ];
    const { sandbox, requests } = await withEndpoint((_, response) =>
      response.end(JSON.stringify({ data })),
    );
    expect(await add(sandbox.person, { keywords: "text" })).toMatchObject({
      verdict: "overlap",
      similarity: 0.9,
    });
    const input = ["Sends SMS, text", `${NPM.title}, npm, publish, release`];
    expect(requests).toEqual([{ key: "Bearer made-up-key", body: { model: "small", input } }]);
  });

  test.each([
    ["fails", (_, response) => response.writeHead(500).end("made-up-key")],
    ["sends no JSON", (_, response) => response.end("made-up-key")],
    [
      "sends empty vectors",
      ({ input }, response) =>
        response.end(JSON.stringify({ data: input.map(() => ({ embedding: [] })) })),
    ],
    ["hangs", () => undefined],
  ])("an endpoint that %s does not block the write", async (_, answer) => {
    const { sandbox } = await withEndpoint(answer, { timeout: 1 });
    const result = await add(sandbox.person);
    expect(result).toMatchObject({ exitCode: 0, verdict: "unknown", status: "published" });
    expect(result.stderr).not.toContain("made-up-key");
  });
});

test("past its budget an agent's lanes are drafts, which only a person publishes or rejects", async () => {
  const sandbox = createSandbox({ lanes: [] });
  sandbox.write(`${sandbox.home}/.config/warden/config.yaml`, "budget: 1\n");
  const addLane = async (id) => (await add(sandbox.agent, { id, title: id, path: id })).exitCode;
  expect(await addLane("first")).toBe(0);
  for (const id of ["ci-a", "ci-b", "other"]) expect(await addLane(id), id).toBe(EXIT.queued);
  const waiting = JSON.parse((await sandbox.person(["review", "list", "--json"])).stdout);
  expect(waiting).toMatchObject(
    ["ci-a", "ci-b", "other"].map((id) => ({ id, agent: "test-agent" })),
  );
  expect((await sandbox.agent(["review", "approve", "ci-a"])).exitCode).toBe(7);
  await sandbox.person(["review", "approve", "--prefix", "ci-"]);
  await sandbox.person(["review", "reject", "other"]);
  expect((await lanesIn(sandbox)).map(({ id }) => id)).toEqual(["first", "ci-a", "ci-b"]);
  expect(sandbox.read("catalog.yaml")).not.toMatch(/draft|proposed/);
});
