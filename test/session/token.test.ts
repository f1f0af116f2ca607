import { chmodSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { EXIT } from "../../src/model/errors.js";
import { madeUp } from "../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../support/server.js";
import { startSession } from "./support.js";

const lanes = ["api", "payroll"].map((id) => ({ id, path: id, env: { KEY: "key" } }));
const USE = "warden access api --exec -- printenv KEY";

describeWithServer("a session's token", (server) => {
  /** A person who may read `api`, with no token in their environment. */
  async function setUp() {
    const box = await serverSandbox(server, { lanes });
    for (const { id } of lanes) await box.put(id, madeUp());
    await server.api("PUT", `sys/policies/acl/${box.mount}`, {
      policy: `path "${box.mount}/data/api" { capabilities = ["read"] }`,
    });
    delete box.env.VAULT_TOKEN;
    const issue = (options = {}) => server.createToken([box.mount], options);
    return { ...box, issue, logIn: (token) => box.write("../home/.vault-token", token) };
  }

  test.each(["variable", "file"])(
    "from a %s stays outside, for the store's own CLI too",
    async (place) => {
      const box = await setUp();
      const token = await box.issue({ display_name: "tester" });
      box.logIn(token);
      const { inside, env } = await startSession(box, {
        env: place === "variable" ? { VAULT_TOKEN: token } : {},
      });
      const direct = `${server.program} read ${box.mount}/data/api`;
      expect((await box.run("sh", ["-c", direct])).exitCode).toBe(0);
      expect(JSON.stringify(env)).not.toContain(token);
      for (const script of [direct, `warden access api --keep-token --exec -- ${direct}`])
        expect((await inside(script)).stderr).toMatch(/permission denied|missing client token/);

      const log = await server.audited(async () =>
        expect((await inside(USE)).stdout).toBe("[warden:masked KEY]\n"),
      );
      const reads = log.filter(({ request }) => request.path.endsWith("/data/api"));
      expect(reads.map(({ auth }) => auth.display_name)).toEqual(["token-tester"]);
      expect((await inside("warden access payroll --exec -- true")).exitCode).toBe(EXIT.denied);
      expect((await inside("warden access api")).exitCode).toBe(EXIT.refused);
    },
  );

  test("is renewed while nothing uses it", async () => {
    const box = await setUp();
    box.logIn(await box.issue({ ttl: "4s" }));
    const { inside } = await startSession(box);
    // Its four seconds began before the session did.
    await sleep(4200);
    expect((await inside(USE)).exitCode).toBe(0);
  });

  test.each(["file", "helper"])("gives way to a new login, from a %s", async (place) => {
    const box = await setUp();
    if (place === "helper") {
      box.write("../helper", `#!/bin/sh\ncat ${box.home}/.vault-token\n`);
      chmodSync(box.path("../helper"), 0o700);
      box.write("../home/.vault", `token_helper = "${box.path("../helper")}"\n`);
    }
    const first = await box.issue();
    box.logIn(first);
    const { inside } = await startSession(box);
    expect((await inside(USE)).exitCode).toBe(0);
    await server.api("POST", "auth/token/revoke", { token: first });
    expect((await inside(USE)).exitCode).toBe(EXIT.denied);
    box.logIn(await box.issue());
    expect((await inside(USE)).exitCode).toBe(0);
  });

  test("reads no secret for a command that calls no model", async () => {
    const box = await setUp();
    box.logIn(server.rootToken);
    const log = await server.audited(async () => {
      const { inside, end } = await startSession(box);
      await inside("warden list; warden check");
      await end();
    });
    expect(
      log.map(({ request }) => request.path).filter((path) => path.includes("/data/")),
    ).toEqual([]);
    expect(log).not.toEqual([]);
  });
});
