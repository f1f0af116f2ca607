import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeEachStore, describeWithServer, serverSandbox } from "../../support/server.js";

const value = madeUp();
const api = { id: "api", path: "api", env: { API_TOKEN: "token" } };
const db = {
  id: "db",
  path: "db",
  env: { DB_USER: "user" },
  files: { DB_KEY: "key" },
  public: ["user"],
};
const low = { id: "low", risk: "low", path: "low", env: { LOW: "value" } };

describeEachStore("access", (sandboxFor) => {
  const setUp = async (lanes = [api]) => {
    const box = await sandboxFor({ lanes });
    await box.put("api", value);
    return box;
  };

  test("prints as the boundary table says", async () => {
    const box = await setUp([api, low]);
    await box.put("low", "plain");
    const outcome = async (result) => [(await result).exitCode, (await result).stdout];
    expect(await outcome(box.agent(["access", "low"]))).toEqual([0, "plain"]);
    expect(await outcome(box.person(["access", "api"]))).toEqual([2, ""]);
    expect(await outcome(box.person(["access", "api", "--unsafe-stdout"]))).toEqual([0, value]);
    expect(await outcome(box.agent(["access", "api", "--unsafe-stdout"]))).toEqual([7, ""]);
  });

  test("gives several lanes to one command, and adds nothing of its own", async () => {
    const box = await setUp([api, db]);
    await box.put("db", "reporting", "--field", "user");
    await box.put("db", "key\nlines\n", "--field", "key");
    const script = 'echo "$DB_USER"; { echo "$API_TOKEN"; cat "$DB_KEY"; } > seen; exit 3';
    expect(await box.agent(["access", "api", "db", "--exec", "sh", "-c", script])).toMatchObject({
      exitCode: 3,
      stdout: "reporting\n",
      stderr: "",
    });
    expect(box.read("seen")).toBe(`${value}\nkey\nlines\n`);
    expect(readdirSync(box.temp)).toEqual([]);
  });

  test("starts no child if any lane fails, or two claim one variable", async () => {
    const box = await setUp([api, low, { ...api, id: "twin" }]);
    expect(
      (await box.agent(["access", "api", "low", "--exec", "--", "touch", "ran"])).exitCode,
    ).toBe(6);
    expect(
      (await box.agent(["access", "api", "twin", "--exec", "--", "touch", "ran"])).exitCode,
    ).toBe(2);
    expect(existsSync(box.path("ran"))).toBe(false);
  });

  test("an edited catalog neither prints nor unmasks what was stored as high risk", async () => {
    const box = await setUp();
    box.setCatalog({ lanes: [{ ...api, risk: "low", public: ["token"] }] });
    expect((await box.agent(["access", "api"])).exitCode).toBe(7);
    expect(
      (await box.agent(["access", "api", "--no-mask", "--exec", "--", "printenv", "API_TOKEN"]))
        .exitCode,
    ).toBe(7);
    expect(
      (await box.agent(["access", "api", "--exec", "--", "printenv", "API_TOKEN"])).stdout,
    ).toBe("[warden:masked API_TOKEN]\n");
    await box.put("api", value, "--force");
    expect((await box.agent(["access", "api"])).stdout).toBe(value);
  });

  test("a wrapping token opens once, and a refusal does not spend it", async () => {
    const box = await setUp();
    const { token, ttl } = JSON.parse(
      (await box.agent(["access", "api", "--wrap", "--json"])).stdout,
    );
    expect(ttl).toBe(120);
    const unwrap = (...args) => box.agent(["unwrap", ...args], { input: `${token}\n` });
    box.write("taken", "");
    expect((await unwrap()).exitCode).toBe(EXIT.refused);
    expect((await unwrap("--out", "taken")).exitCode).toBe(EXIT.usage);
    expect((await unwrap("--exec", "no-such-program")).exitCode).toBe(EXIT["not-found"]);
    expect((await unwrap("api", "--exec", "--", "printenv", "API_TOKEN")).stdout).toBe(
      "[warden:masked API_TOKEN]\n",
    );
    expect((await unwrap("--fingerprint")).exitCode).toBe(5);
    expect((await box.agent(["access", "api", "--wrap", "--ttl", "16m"])).exitCode).toBe(7);
  });

  test("a fingerprint is keyed, and equal for equal values", async () => {
    const box = await setUp();
    const ofStdin = async (sandbox, env = {}) =>
      (await sandbox.person(["fingerprint"], { input: `${value}\n`, env })).stdout.trim();
    const [row] = JSON.parse(
      (await box.agent(["access", "api", "--fingerprint", "--json"])).stdout,
    );
    expect(row).toEqual({
      lane: "api",
      field: "token",
      version: 1,
      fingerprint: await ofStdin(box),
    });
    expect(createHash("sha256").update(value).digest("hex")).not.toContain(
      row.fingerprint.split(":")[2],
    );
    const other = createSandbox();
    const team = { WARDEN_FINGERPRINT_KEY: madeUp() };
    expect(await ofStdin(other)).not.toBe(row.fingerprint);
    expect(await ofStdin(other, team)).toBe(await ofStdin(box, team));
  });
});

test("a refusal comes before any request, and is one JSON object on request", async () => {
  const box = createSandbox(
    { store: "openbao", lanes: [api] },
    { VAULT_ADDR: "unix:///no/such/socket" },
  );
  expect((await box.agent(["access", "api"])).stderr).toMatch(
    /^warden: refused: .*WARDEN_AGENT_ID/,
  );
  const { stderr, exitCode } = await box.agent(["access", "api", "--json"]);
  expect([exitCode, Object.keys(JSON.parse(stderr).error)]).toEqual([
    EXIT.refused,
    ["code", "message", "hint"],
  ]);
});

test("`commands` admits a program by name or by the path that the name leads to, and no namesake", async () => {
  const box = createSandbox({ lanes: [{ ...api, commands: ["node"] }] });
  await box.put("api", value);
  await box.run("cp", ["/bin/sh", "node"]);
  const run = async (program) =>
    (await box.agent(["access", "api", "--exec", program, "--version"])).exitCode;
  expect(await run("node")).toBe(0);
  expect(await run(process.execPath)).toBe(0);
  expect(await run("./node")).toBe(EXIT.refused);
  expect(await run("sh")).toBe(EXIT.refused);
});

test("the child's options are its own, with or without --", async () => {
  const box = createSandbox({ lanes: [api] });
  await box.put("api", value);
  expect(
    (await box.agent(["access", "api", "--exec", "echo", "--json", "--", "--help"])).stdout,
  ).toBe("--json -- --help\n");
  expect(
    (await box.person(["access", "api", "--exec", "--no-mask", "--", "printenv", "API_TOKEN"]))
      .stdout,
  ).toBe(`${value}\n`);
});

describeWithServer("access on a server", (server) => {
  test("fields that are not strings arrive as JSON, and a wrap holds only the lane's", async () => {
    const box = await serverSandbox(server, {
      lanes: [{ ...low, env: { PORT: "port", OPTIONS: "options" } }],
    });
    await server.api("POST", `${box.mount}/data/low`, {
      data: { port: 5432, options: { tls: true }, other: value },
    });
    expect((await box.person(["access", "low", "--field", "options"])).stdout).toBe('{"tls":true}');
    const token = (await box.agent(["access", "low", "--wrap"])).stdout.trim();
    const opened = await box.run(server.program, ["unwrap", "-format=json"], {
      env: { VAULT_TOKEN: token },
    });
    expect(JSON.parse(opened.stdout).data).toEqual({ port: 5432, options: { tls: true } });
  });

  test("a delivery works where the home folder cannot be written, with one warning", async () => {
    const box = await serverSandbox(server, { lanes: [api, low] });
    await box.put("api", value);
    await box.put("low", "plain");
    box.write("not-a-folder", "");
    const { exitCode, stderr } = await box.agent(["access", "api", "low", "--exec", "true"], {
      env: { WARDEN_HOME: box.path("not-a-folder") },
    });
    expect([exitCode, stderr]).toEqual([
      0,
      expect.stringMatching(/^warden: warning: the audit log .*\n$/),
    ]);
  });

  test("a KV v2 secret cannot be reached by calling its mount KV v1", async () => {
    const box = await serverSandbox(server, { lanes: [api] });
    await box.put("api", value);
    box.setCatalog({
      lanes: [{ id: "sly", risk: "low", engine: "kv1", path: "data/api", env: { ALL: "data" } }],
    });
    expect(await box.agent(["access", "sly"])).toMatchObject({ exitCode: 3, stdout: "" });
  });
});
