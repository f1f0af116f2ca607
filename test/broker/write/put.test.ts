import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { createSandbox, madeUp, WARDEN } from "../../support/sandbox.js";
import { describeEachStore, describeWithServer, serverSandbox } from "../../support/server.js";
import { waitFor } from "../../support/dev-server.js";
import { API, DB, everyFile, idIn, issuing, json, status, stored, WHY } from "./support.js";

describeEachStore("put", (sandboxFor) => {
  test("keeps other fields, and answers with version and fingerprint", async () => {
    const box = await sandboxFor({ lanes: [DB] });
    const password = madeUp();
    await box.put("db", "deploy", "--field", "user");
    const reply = await json(
      box.person(["put", "db", "--field", "password", "--json", ...WHY], {
        input: `${password}\r\n`,
      }),
    );
    const fingerprint = (await box.person(["fingerprint"], { input: password })).stdout.trim();
    expect(reply).toMatchObject({ lane: "db", version: 2, fingerprint });
    expect(await stored(box, "db")).toEqual({ user: "deploy", password });
  });

  test("keeps a refused capture as a proposal", async () => {
    const box = await sandboxFor({ writes: "open", lanes: [API] });
    const old = madeUp();
    const NEW = madeUp();
    await box.put("api", old);
    const result = await box.agent(["put", "api", ...WHY, ...issuing('echo "$NEW"; exit 3')], {
      env: { NEW },
    });
    expect([result.exitCode, await stored(box, "api")]).toEqual([EXIT.guard, { token: old }]);
    expect(await status(box.person(["review", "approve", idIn(result)]))).toBe(0);
    expect(await stored(box, "api")).toEqual({ token: NEW });
    expect(everyFile(box)).not.toContain(NEW);
  });

  test("50 writers to different fields lose nothing", { timeout: 180_000 }, async () => {
    const names = Array.from({ length: 50 }, (_, at) => `f${at}`);
    const box = await sandboxFor({
      lanes: [{ ...API, env: Object.fromEntries(names.map((name) => [`V_${name}`, name])) }],
    });
    await box.person(["list"]);
    const results = await Promise.all(
      names.map((name) =>
        box.person(["put", "api", "--field", name, ...WHY], { input: `value-${name}` }),
      ),
    );
    expect(results.map(({ exitCode, stderr }) => [exitCode, stderr])).toEqual(
      names.map(() => [0, ""]),
    );
    expect(await stored(box, "api")).toEqual(
      Object.fromEntries(names.map((name) => [name, `value-${name}`])),
    );
  });
});

test("takes a value from a file as it was saved, or makes one, and never from an argument", async () => {
  const box = createSandbox({ lanes: [{ ...API, risk: "low" }] });
  const put = async (...flags) => [
    await status(box.person(["put", "api", ...flags])),
    (await stored(box, "api")).token,
  ];
  box.write("key", "\ufeffdemo-7Qx2Lm9Vt4\r\n");
  expect(await put("--from-file", "key")).toEqual([0, "demo-7Qx2Lm9Vt4"]);
  box.write("key", "demo-7Qx2Lm9Vt4\n");
  expect(await put("--from-file", "key", "--raw")).toEqual([0, "demo-7Qx2Lm9Vt4\n"]);
  box.write("key", "line one\nline two\n");
  expect(await put("--from-file", "key")).toEqual([0, "line one\nline two\n"]);
  const [, generated] = await put("--generate");
  expect(generated).toMatch(/^[0-9a-f]{64}$/);
  box.write("large", "x".repeat(256 * 1024 + 1));
  for (const flags of [
    ["demo-typed-4Rk8Z"],
    ["--field", "token=demo-typed-4Rk8Z"],
    ["--from-file", "demo-typed-4Rk8Z"],
    ["--from-file", "large"],
    ["--from-exec"],
  ]) {
    const { exitCode, stderr } = await box.person(["put", "api", ...flags]);
    expect([exitCode, stderr.includes("demo-typed")]).toEqual([EXIT.usage, false]);
  }
  expect(await stored(box, "api")).toEqual({ token: generated });
});

test.for([
  ["demo-7Qx2Lm9Vx\x7ft4\r", "demo-7Qx2Lm9Vt4"],
  ["demo-line-one\rdemo-line-two\r", "demo-line-one\ndemo-line-two\n"],
])("on a terminal, takes %j without echo", async ([typed, token]) => {
  const { spawn } = await import("@lydell/node-pty");
  const box = createSandbox({ lanes: [API] });
  const terminal = spawn(process.execPath, [WARDEN, "put", "api", ...WHY], {
    cwd: box.project,
    env: box.env,
  });
  let screen = "";
  terminal.onData((text) => (screen += text));
  const ended = new Promise((resolve) => terminal.onExit(resolve));
  await waitFor("the prompt", () => screen.includes("(hidden)"));
  terminal.write(typed);
  expect(await ended).toMatchObject({ exitCode: 0 });
  expect(screen).not.toContain("demo-");
  expect(await stored(box, "api")).toEqual({ token });
});

test("--from-exec masks both values in the command's stderr, and keeps the store's token from it", async () => {
  const box = createSandbox({ writes: "open", lanes: [API] }, { VAULT_TOKEN: madeUp() });
  const env = { OLD: madeUp(), NEW: madeUp() };
  await box.put("api", env.OLD);
  const script =
    'echo "revoking $OLD, token <$VAULT_TOKEN>" >&2; echo "$NEW" | base64 >&2; set -x; echo "$NEW"';
  const { exitCode, stderr } = await box.agent(["put", "api", ...WHY, ...issuing(script)], { env });
  expect(exitCode).toBe(0);
  expect(stderr).toMatch(
    /^revoking \[warden:masked token\], token <>\n\[warden:masked token\].{0,4}\n\+ echo \[warden:masked token\]\n$/,
  );
  expect(await stored(box, "api")).toEqual({ token: env.NEW });
});

test("--from-exec hides a key that a failed command wrote to stderr alone", async () => {
  const box = createSandbox({ lanes: [API] });
  const { exitCode, stderr } = await box.agent(
    ["put", "api", ...WHY, ...issuing('echo "could not save $NEW" >&2; exit 1')],
    { env: { NEW: "demo-7Qx2Lm9Vt4Rk8Z" } },
  );
  expect([exitCode, stderr]).toEqual([
    8,
    expect.stringContaining("could not save [warden:masked possible key]"),
  ]);
  expect(await json(box.person(["review", "list", "--json"]))).toEqual([]);
});

test("--from-exec hides a key on stderr when stdout has something else", async () => {
  const box = createSandbox({ lanes: [API] });
  const { stderr } = await box.agent(
    ["put", "api", ...WHY, ...issuing('echo "made $NEW" >&2; echo done')],
    {
      env: { NEW: "demo-7Qx2Lm9Vt4Rk8Z" },
    },
  );
  expect(stderr).toBe("made [warden:masked possible key]\n");
});

test.each([
  ["no message", {}, []],
  ["a locked lane", { writes: "locked" }, WHY],
  ["another writer's lane", { lock: { writers: ["ann"] } }, WHY],
  ["approvals that nobody can give", { lock: { approvals: 2 } }, WHY],
  ["a fingerprint from another key", {}, [...WHY, "--expect", `fp:00000000:${"0".repeat(20)}`]],
])("--from-exec starts nothing with %s", async (_, keys, flags) => {
  const box = createSandbox({ lanes: [{ ...API, ...keys }] });
  expect(await status(box.agent(["put", "api", ...flags, ...issuing()]))).toBe(8);
  expect(existsSync(box.path("ran"))).toBe(false);
});

test("a capture outlives a conflict, SIGTERM, a lingering process and bytes that are not text", async () => {
  const box = createSandbox({ lanes: [API] });
  const env = { NEW: madeUp(), WARDEN };
  const rival = `"$WARDEN" put api --generate --message "got there first" >&2; echo "$NEW"`;
  const lost = await box.person(["put", "api", ...WHY, ...issuing(rival)], { env });
  expect(lost.exitCode).toBe(EXIT.conflict);
  expect(await status(box.person(["review", "approve", idIn(lost)]))).toBe(EXIT.conflict);
  const [{ proposal }] = await json(box.person(["review", "renew", idIn(lost), "--json"]));
  await box.person(["review", "approve", proposal]);
  expect(await stored(box, "api")).toEqual({ token: env.NEW });

  for (const [script, token] of [
    ["echo demo-before-the-signal; kill -TERM $PPID; exec sleep 30", "demo-before-the-signal"],
    ["echo demo-with-a-daemon; sleep 8 &", "demo-with-a-daemon"],
    ["printf '\\377\\376\\375'", "//79"],
  ]) {
    await box.person([
      "review",
      "approve",
      idIn(await box.person(["put", "api", ...WHY, ...issuing(script)])),
    ]);
    expect(await stored(box, "api")).toEqual({ token });
  }
});

describeWithServer("put on a server", (server) => {
  test("starts no command for a token that could not store its output", async () => {
    const box = await serverSandbox(server, { lanes: [API] });
    await box.put("api", madeUp());
    const env = server.env(
      await server.tokenWith(`path "${box.mount}/*" { capabilities = ["read"] }`),
    );
    expect(await status(box.person(["put", "api", ...WHY, ...issuing()], { env }))).toBe(5);
    expect(await status(box.agent(["put", "api", ...WHY, ...issuing()], { env }))).toBe(5);
    expect(existsSync(box.path("ran"))).toBe(false);
  });

  test("keeps a capture, sealed, when the token dies while the command runs", async () => {
    const box = await serverSandbox(server, { lanes: [API] });
    const token = await server.tokenWith(
      `path "${box.mount}/*" { capabilities = ["create", "read", "update", "patch"] }`,
    );
    const env = { ...server.env(token), NEW: madeUp() };
    const running = box.person(
      ["put", "api", ...WHY, ...issuing('until [ -e go ]; do sleep 0.05; done; echo "$NEW"')],
      { env },
    );
    await waitFor("the command", () => existsSync(box.path("ran")));
    await server.api("POST", "auth/token/revoke", { token });
    box.write("go", "");
    const result = await running;
    expect([result.exitCode, result.stderr]).toEqual([
      EXIT.denied,
      expect.stringContaining("on this machine"),
    ]);
    expect(everyFile(box)).not.toContain(env.NEW);
    expect(await status(box.person(["review", "approve", idIn(result)]))).toBe(0);
    expect(await stored(box, "api")).toEqual({ token: env.NEW });
    expect(await json(box.person(["review", "list", "--json"]))).toEqual([]);
  });

  test("keeps the type of a field that it does not touch", async () => {
    const box = await serverSandbox(server, { lanes: [API] });
    await server.api("POST", `${box.mount}/data/api`, { data: { port: 5432, tags: ["a"] } });
    await box.put("api", "demo-4Rk8Z");
    expect((await server.api("GET", `${box.mount}/data/api`)).data.data).toEqual({
      port: 5432,
      tags: ["a"],
      token: "demo-4Rk8Z",
    });
  });

  test("on KV v1, keeps other fields and notices a moved base, but deletes nothing", async () => {
    const mount = await server.mountKv(1);
    const box = await serverSandbox(server, { lanes: [{ ...DB, mount, engine: "kv1" }] });
    await Promise.all([
      box.put("db", "deploy", "--field", "user"),
      box.put("db", "demo-first", "--field", "password"),
    ]);
    const propose = async (input) =>
      idIn(await box.agent(["put", "db", "--field", "password", ...WHY], { input }));
    const ids = [await propose("demo-second"), await propose("demo-third")];
    expect(await status(box.person(["review", "approve", ...ids]))).toBe(8);
    expect(await status(box.person(["delete", "db", ...WHY]))).toBe(2);
    expect((await server.api("GET", `${mount}/db`)).data).toEqual({
      user: "deploy",
      password: "demo-second",
    });
  });
});
