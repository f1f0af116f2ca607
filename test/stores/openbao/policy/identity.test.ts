import { chmodSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { EXIT } from "../../../../src/model/errors.js";
import { startSession } from "../../../session/support.js";
import { boundedSandbox } from "../../../support/bounded.js";
import { appRole, employee, RULES, rulesOn } from "../../../support/company.js";
import { madeUp, WARDEN } from "../../../support/sandbox.js";
import { describeWithServer } from "../../../support/server.js";
import { json, status, stored, WHY } from "../../../broker/write/support.js";

const lane = (id, path = id) => ({ id, path, env: { KEY: "key" } });
const value = madeUp();
const USE = "warden access prod-db --exec -- printenv KEY";

describeWithServer("who an agent is", (server) => {
  const setUp = () =>
    boundedSandbox(
      server,
      { lanes: [lane("prod-db", "prod/db"), lane("dev"), lane("ann"), lane("bob"), lane("ci")] },
      { "prod/db": { key: value }, dev: { key: madeUp() }, unlisted: { key: value } },
    );

  test("a command's child does not fall back to the person's token", async () => {
    const box = await setUp();
    box.write("../home/.vault-token", server.rootToken);
    box.write("../agent-token", box.token);
    const login = await appRole(server, box);
    const script = `${server.program} read ${box.mount}/data/unlisted; node ${WARDEN} put dev --generate --message "past the review"`;
    const callers = [
      [{ VAULT_TOKEN: box.token }, []],
      [{ BAO_TOKEN: box.token }, ["--keep-token"]],
      [{ BAO_TOKEN_PATH: box.path("../agent-token") }, []],
      [{}, []],
      [login, []],
      [login, ["--keep-token"]],
    ];
    for (const [env, flags] of callers) {
      const { stdout, stderr } = await box.agent(
        ["access", "dev", ...flags, "--exec", "--", "sh", "-c", script],
        {
          env: { VAULT_TOKEN: undefined, ...env },
        },
      );
      expect([stdout.includes(value), stderr]).toEqual([
        false,
        expect.stringContaining("Code: 403"),
      ]);
    }
    const captured = await box.bounded([
      "put",
      "ci",
      ...WHY,
      "--from-exec",
      "--",
      "sh",
      "-c",
      script,
    ]);
    expect(captured.stderr).toMatch(/Code: 403[^]*started without the store's token/);
    expect(await json(box.person(["history", "dev", "--json"]))).toHaveLength(1);
    // A person whose token is in the file loses nothing.
    const own = await box.person(["access", "dev", "--exec", "--", "sh", "-c", script], {
      env: { VAULT_TOKEN: undefined },
    });
    expect(own.stdout).toContain(value);
  });

  test("a developer answers their agent's request, and an unattended one's", async () => {
    const box = await setUp();
    const dana = await employee(server, box, "dana");
    const ask = ["--lane", "dev", "--message", "for the maps page"];
    for (const caller of [dana.agent, box.bounded]) {
      expect(await status(caller(["request", "KEY", ...ask]))).toBe(EXIT.queued);
      const answer = await dana.person(["set", "--lane", "dev"], { input: madeUp() });
      expect(answer).toMatchObject({
        exitCode: 0,
        stderr: expect.stringContaining("for the maps page"),
      });
      expect(await json(box.person(["review", "list", "--json"]))).toEqual([]);
    }
  });

  test("check names a field that is missing, to a bounded agent too", async () => {
    const box = await setUp();
    await server.api("POST", `${box.mount}/data/dev`, { data: { other: madeUp() } });
    expect(await box.bounded(["check", "dev"])).toMatchObject({
      exitCode: EXIT.finding,
      stdout: expect.stringContaining("no value for KEY"),
    });
  });

  test("a person's agent has no more than they have, and ends with them", async () => {
    const box = await setUp();
    const denied = `path "${box.mount}/data/prod/*" { capabilities = ["deny"] }`;
    const ann = await employee(server, box, "ann", [RULES.everyone, rulesOn(box.mount), denied]);
    const { inside } = await startSession(ann);
    expect((await inside(USE)).exitCode).toBe(EXIT.denied);
    const log = await server.audited(async () =>
      expect((await inside("warden access dev --exec -- true")).exitCode).toBe(0),
    );
    expect(log.find(({ request }) => request.path.endsWith("/data/dev")).auth).toMatchObject({
      entity_id: ann.entity,
      metadata: { username: "ann" },
    });
    expect(
      (
        await inside(
          `warden catalog add --id fresh --mount ${box.mount} --path fresh --env SMS=key`,
        )
      ).stdout,
    ).toContain("added fresh\n");
    expect((await inside(`warden put fresh --generate --message "${WHY[1]}"`)).exitCode).toBe(0);

    await server.api("DELETE", `identity/entity/id/${ann.entity}`);
    expect((await inside("warden access dev --exec -- true")).exitCode).toBe(EXIT.denied);
    await server.api("POST", "auth/token/revoke", { token: ann.token });
    const { stderr } = await inside("warden access dev --exec -- true");
    expect(stderr).toMatch(
      /expired, revoked.*\nhint: .*ask your person to log in again, in a terminal outside this session/,
    );
    expect((await server.api("GET", `auth/token/roles/warden-agent-${box.name}`)).status).toBe(404);
  });

  test("an unattended agent logs in once in a session, which renews that, and logs in again at its end", async () => {
    const box = await setUp();
    const env = await appRole(server, box, { token_ttl: "3s", token_max_ttl: "8s" });
    const isLogin = ({ request }) => request.path.endsWith("/login");
    let session;
    const log = await server.audited(async () => {
      session = await startSession(box, { env });
      await sleep(3500);
      expect((await session.inside(USE)).stdout).toBe("[warden:masked KEY]\n");
    });
    expect([log.filter(isLogin).length, log.filter(({ error }) => error)]).toEqual([1, []]);
    expect(JSON.stringify(session.env)).not.toMatch(
      new RegExp(`${env.BAO_SECRET_ID}|${env.BAO_ROLE_ID}`),
    );
    await sleep(4500);
    expect((await session.inside(USE)).exitCode).toBe(0);
  });

  test("a login that is refused, or a token that has expired, gets a hint that an agent can act on", async () => {
    const box = await setUp();
    const env = { ...(await appRole(server, box)), BAO_SECRET_ID: madeUp() };
    const access = (more) => box.agent(["access", "dev", "--fingerprint"], { env: more });
    const refused = await access(env);
    expect([refused.exitCode, refused.stderr]).toEqual([
      EXIT.denied,
      expect.stringMatching(/refused the AppRole login.*\nhint: .*BAO_SECRET_ID/),
    ]);
    expect(refused.stderr).not.toContain(env.BAO_SECRET_ID);
    expect(await status(access({ ...env, BAO_JWT: "a.b.c" }))).toBe(EXIT.usage);
    expect(await status(access({ ...env, VAULT_TOKEN: box.token }))).toBe(0);
    for (const running of [
      access({ VAULT_TOKEN: madeUp() }),
      box.agent(["check"], { env: { VAULT_TOKEN: madeUp() } }),
    ]) {
      const { stdout, stderr } = await running;
      expect(stdout + stderr).toContain("ask your person");
      expect(stdout + stderr).not.toContain("bao login");
    }
  });

  test("Vault's token helper is not asked for a server that only bao is pointed at", async () => {
    const box = await setUp();
    box.write("../helper", `#!/bin/sh\necho ${server.rootToken}\n`);
    chmodSync(box.path("../helper"), 0o700);
    box.write("../home/.vault", `token_helper = "${box.path("../helper")}"\n`);
    const access = (env) =>
      box.person(["access", "dev", "--fingerprint"], { env: { VAULT_TOKEN: undefined, ...env } });
    expect(await status(access({}))).toBe(0);
    expect((await access({ BAO_ADDR: server.address })).stderr).toContain("no token");
  });

  test("a bounded agent's new lane waits, and says why", async () => {
    const box = await setUp();
    const added = await box.bounded([
      "catalog",
      "add",
      "--id",
      "fresh",
      "--path",
      "fresh",
      "--mount",
      box.mount,
      "--env",
      "SMS=key",
      "--force",
    ]);
    expect([added.exitCode, added.stderr]).toEqual([
      EXIT.queued,
      expect.stringMatching(/sees only the lanes that are applied.*warden session/),
    ]);
  });

  test("undo takes only one's own agent of that name, and an unattended one", async () => {
    const box = await setUp();
    const ann = await employee(server, box, "ann");
    const bob = await employee(server, box, "bob");
    const put = (id) => `warden put ${id} --generate --message "${WHY[1]}"`;
    await (await startSession(ann, { name: "claude" })).inside(put("ann"));
    await bob.agent(["put", "bob", "--generate", ...WHY], { env: { WARDEN_AGENT_ID: "claude" } });
    await box.agent(["put", "ci", "--generate", ...WHY], {
      env: { ...(await appRole(server, box)), WARDEN_AGENT_ID: "ci" },
    });
    const undo = (agent, ...flags) =>
      ann.person(["undo", "--agent", agent, "--since", "1h", ...flags]);
    const left = async () =>
      Promise.all(["ann", "bob", "ci"].map(async (id) => Boolean(await stored(box, id))));
    expect(await left()).toEqual([true, true, true]);
    expect(await undo("claude")).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining("the writes of claude for bob"),
    });
    expect(await left()).toEqual([false, true, true]);
    expect((await undo("claude", "--everyone", "--dry-run")).stdout).toMatch(/bob +delete v1/);
    await undo("claude", "--for", "bob");
    await undo("ci");
    expect(await left()).toEqual([false, false, false]);
  });
});
