import { once } from "node:events";
import { appendFileSync, readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { boundedSandbox } from "../../support/bounded.js";
import { freePort, waitFor } from "../../support/dev-server.js";
import { mockServer } from "../../support/mock-server.js";
import { madeUp } from "../../support/sandbox.js";
import { describeEachStore, describeWithServer, serverSandbox } from "../../support/server.js";
import { filtered, filteredSession } from "../../session/support.js";

const MASKED = "[warden:masked KEY]";
const lane = (id: string, more = {}) => ({ id, path: id, env: { KEY: "key" }, ...more });
const pathsOf = (log) => log.map(({ request }) => request.path);
const secretsRead = (log) =>
  pathsOf(log).flatMap((path) => /^kv-\w+\/data\/(.*)/.exec(path)?.[1] ?? []);

/** A person's command that leaves the value in a file, which it returns. */
async function logged(box, id: string) {
  const { exitCode, stderr } = await box.person([
    "run",
    id,
    "--",
    "sh",
    "-c",
    'printf %s "$KEY" > app.log',
  ]);
  expect(exitCode, stderr).toBe(0);
  return box.read("app.log");
}

describeEachStore("a session knows", (sandboxFor) => {
  test("a value that an earlier session saw, even once it is replaced", async () => {
    const box = await sandboxFor({ lanes: [lane("api"), lane("empty")] });
    await box.put("api", madeUp());
    const earlier = await filteredSession(box);
    await earlier.inside(`warden run api -- sh -c 'printf %s "$KEY" > transcript'`);
    await earlier.end();
    const current = madeUp();
    await box.put("api", current);
    const { seen, end } = await filteredSession(box);
    expect(await seen(`${box.read("transcript")} ${current}`)).toBe(`${MASKED} ${MASKED}`);
    expect((await end()).stderr).not.toContain("empty");
  });

  test("what a person writes outside it, from the next request on", async () => {
    const box = await sandboxFor({ lanes: [lane("api"), lane("payroll", { agents: [] })] });
    const seen = await filtered(box);
    const values = Array.from({ length: 4 }, () => madeUp());
    await box.put("api", values[0]);
    await box.put("api", values[1]);
    await box.put("payroll", values[2]);
    await box.person(["set", "NEW_KEY"], { input: values[3] });
    expect(await seen(values.join(" "))).toBe(
      `${MASKED} ${MASKED} ${MASKED} [warden:masked NEW_KEY]`,
    );
  });

  test("a low-risk value, but not its public field", async () => {
    const env = { KEY: "key", REGION: "region" };
    const box = await sandboxFor({
      lanes: [lane("maps", { env, risk: "low", public: ["region"] })],
    });
    const key = madeUp();
    await box.put("maps", key, "--field", "key");
    await box.put("maps", "north-of-the-river", "--field", "region");
    const seen = await filtered(box);
    expect(await seen(`${key} north-of-the-river`)).toBe(`${MASKED} north-of-the-river`);
  });
});

describeWithServer("a session on a server", (server) => {
  /** Writes as a teammate would, so that this machine's log has no record. */
  async function store(box, path: string) {
    const key = madeUp();
    await server.api("POST", `${box.mount}/data/${path}`, { data: { key } });
    return key;
  }

  test("masks what a person's command logged, before the session or beside it", async () => {
    const box = await serverSandbox(server, {
      lanes: [lane("api"), lane("payroll", { agents: [] })],
    });
    await store(box, "payroll");
    const before = await logged(box, "payroll");
    await store(box, "payroll");
    const seen = await filtered(box);
    expect(await seen(before)).toBe(MASKED);
    await store(box, "api");
    const beside = await logged(box, "api");
    await store(box, "api");
    expect(await seen(beside)).toBe(MASKED);
  });

  test("reads only what agents may use, once, and leaves no record", async () => {
    const lanes = [
      lane("api"),
      lane("payroll", { agents: [] }),
      lane("draft", { status: "draft" }),
      lane("leased", { engine: "dynamic", path: "creds/ro" }),
    ];
    const box = await serverSandbox(server, { lanes });
    const [api] = await Promise.all(["api", "payroll", "draft"].map((path) => store(box, path)));
    let session;
    const first = await server.audited(async () => {
      session = await filteredSession(box);
      expect(await session.seen(api)).toBe(MASKED);
    });
    expect(pathsOf(first).filter((path) => path.startsWith(box.mount))).toEqual([
      `${box.mount}/data/api`,
    ]);
    expect((await box.person(["audit"])).stdout).not.toMatch(/delivery|taint/);
    expect(
      secretsRead(await server.audited(() => session.inside("warden check; warden taint"))),
    ).toEqual([]);
    await session.inside("warden run api -- true");
    expect(await server.audited(() => session.seen("again"))).toEqual([]);
  });

  test("reads a new path only once a person has approved it", async () => {
    const box = await serverSandbox(server, { lanes: [lane("api")] });
    const other = await store(box, "other");
    const seen = await filtered(box);
    box.setCatalog({ lanes: [lane("api", { path: "other" }), lane("more", { path: "other" })] });
    expect(secretsRead(await server.audited(() => seen("hello")))).toEqual([]);
    await box.person(["session", "--yes"]);
    expect(await seen(`now ${other}`)).toBe(`now ${MASKED}`);
  });

  test("follows KV v1, and a record that was half written at the last request", async () => {
    const mount = await server.mountKv(1);
    const box = await serverSandbox(server, { lanes: [lane("old", { mount, engine: "kv1" })] });
    const seen = await filtered(box);
    const folder = join(box.home, ".local/state/warden/audit");
    const log = join(folder, readdirSync(folder).at(-1));
    const event = { event: "delivery", mode: "exec", outcome: "ok", lane: "old" };
    const record = JSON.stringify({
      v: 1,
      time: new Date().toISOString(),
      caller: "tester",
      ...event,
    });
    const key = madeUp();
    await server.api("POST", `${mount}/old`, { key });
    appendFileSync(log, record.slice(0, -9));
    await seen("hello");
    appendFileSync(log, `${record.slice(-9)}\n`);
    expect(await seen(key)).toBe(MASKED);
  });

  test("names the lanes that the token is denied, until it is granted them", async () => {
    const box = await serverSandbox(server, { lanes: ["api", "pay", "tax"].map((id) => lane(id)) });
    const [api, pay] = await Promise.all(["api", "pay"].map((path) => store(box, path)));
    const grant = (path: string) =>
      server.api("PUT", `sys/policies/acl/${box.mount}`, {
        policy: `path "${box.mount}/data/${path}" { capabilities = ["read"] }`,
      });
    await grant("api");
    const env = server.env(await server.createToken([box.mount]));
    let session;
    const log = await server.audited(async () => {
      session = await filteredSession(box, { env });
      expect(await session.seen(api)).toBe(MASKED);
    });
    expect(secretsRead(log)).toEqual(["api"]);
    const checked = async () => (await session.inside("warden check")).stdout;
    expect(await checked()).toContain("does not know lanes pay, tax: the token may not read it");
    await grant("*");
    await waitFor("the retry", async () => !(await checked()).includes("does not know"), 20);
    expect(await session.seen(pay)).toBe(MASKED);
  });

  test("asks only once for a lane that a rule with + denies", async () => {
    const box = await serverSandbox(server, { lanes: [lane("pay", { path: "team/pay" })] });
    const token = await server.tokenWith(`
      path "${box.mount}/*" { capabilities = ["read"] }
      path "${box.mount}/data/+/pay" { capabilities = ["deny"] }`);
    const log = await server.audited(async () => {
      const { seen, inside } = await filteredSession(box, { env: server.env(token) });
      await seen("hello");
      const hasRetried = async () =>
        (await inside("warden check")).stdout.includes("pay: the token may not");
      await waitFor("the retry", hasRetried, 20);
    });
    expect(secretsRead(log)).toEqual(["team/pay"]);
  });

  test("reads through the delivery role, where the token itself may not", async () => {
    const ids = ["api", "pay"];
    const values = Object.fromEntries(ids.map((id) => [id, { key: madeUp() }]));
    const box = await boundedSandbox(server, { lanes: ids.map((id) => lane(id)) }, values);
    const { seen, inside } = await filteredSession(box, { env: server.env(box.token) });
    for (const id of ids) expect(await seen(values[id].key)).toBe(MASKED);
    expect((await inside("warden check")).stdout).not.toContain("does not know");
  });

  test("says which lanes an outage leaves uncovered, and covers them once it ends", async () => {
    const box = await serverSandbox(server, { lanes: [lane("api"), lane("pay")] });
    const api = await store(box, "api");
    const port = await freePort();
    const { seen, inside } = await filteredSession(box, {
      env: { VAULT_ADDR: `http://127.0.0.1:${port}` },
    });
    expect(await seen("hello")).toBe("hello");
    const checked = async () => (await inside("warden check")).stdout;
    expect(await checked()).toContain("does not know lanes api, pay: cannot reach the store");
    const relay = createServer((socket) => {
      const onward = connect(Number(new URL(server.address).port), "127.0.0.1");
      for (const each of [socket, onward]) each.on("error", () => undefined);
      socket.pipe(onward).pipe(socket);
    });
    await once(relay.listen(port, "127.0.0.1"), "listening");
    onTestFinished(() => void relay.close());
    await waitFor("the retry", async () => !(await checked()).includes("does not know"), 20);
    expect(await seen(api)).toBe(MASKED);
  });

  test("lets a request go, and ends, when the server never answers", async () => {
    const silent = await mockServer(() => undefined);
    const lanes = Array.from({ length: 30 }, (_, at) => lane(`lane-${at}`));
    const box = await serverSandbox(server, { lanes });
    const { seen, end } = await filteredSession(box, { env: { VAULT_ADDR: silent.address } });
    expect(await seen("hello")).toBe("hello");
    expect((await end()).stderr).toContain("lane-19 and 10 more (the store has not answered yet)");
    expect(silent.requests.filter(({ url }) => url.includes("/data/"))).toEqual([]);
  });
});
