import { existsSync } from "node:fs";
import { parse } from "dotenv";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { startSession } from "../../session/support.js";
import { boundedSandbox } from "../../support/bounded.js";
import { waitFor } from "../../support/dev-server.js";
import { startPostgres } from "../../support/postgres.js";
import { describeWithServer } from "../../support/server.js";

describe.skipIf(!inject("initdb"))("with PostgreSQL", () => {
  describeWithServer("a dynamic lane", (server) => {
    let postgres;
    afterAll(() => postgres?.stop());
    beforeAll(async () => {
      postgres = await startPostgres(inject("initdb"));
      await server.api("POST", "sys/mounts/database", { type: "database" });
      await server.api("POST", "database/config/pg", {
        plugin_name: "postgresql-database-plugin",
        connection_url: `postgresql://{{username}}:{{password}}@127.0.0.1:${postgres.port}/postgres?sslmode=disable`,
        username: "admin",
        password: postgres.password,
        allowed_roles: "*",
      });
      const creation_statements = `CREATE ROLE "{{name}}" LOGIN PASSWORD '{{password}}'`;
      await server.api("POST", "database/roles/brief", {
        db_name: "pg",
        creation_statements,
        default_ttl: "4s",
        max_ttl: "1h",
      });
      await server.api("POST", "database/roles/long", {
        db_name: "pg",
        creation_statements,
        default_ttl: "10m",
      });
    });

    const setUp = async (role, risk = "high") => {
      const lane = {
        id: "db",
        risk,
        engine: "dynamic",
        mount: "database",
        path: `creds/${role}`,
        env: { PGUSER: "username", PGPASSWORD: "password" },
      };
      const box = await boundedSandbox(server, {
        lanes: [lane, { id: "empty", path: "empty", env: { A: "a" } }],
      });
      // One role is one secret, so each test's catalog has to share it.
      await box.person(["policy", "apply", "--force"]);
      const logsIn = async () =>
        (
          await box.run(postgres.psql[0], [...postgres.psql.slice(1), "-c", "select 1"], {
            env: parse(box.read("login")),
          })
        ).exitCode === 0;
      return { ...box, logsIn };
    };
    const keepLogin =
      'printf "PGUSER=%s\\nPGPASSWORD=%s\\n" "$PGUSER" "$PGPASSWORD" > part; mv part login';
    const leases = async (role) =>
      (await server.api("GET", `sys/leases/lookup/database/creds/${role}?list=true`)).data?.keys ??
      [];

    test("works inside the child past the lease's first term, and fails after it", async () => {
      const box = await setUp("brief");
      const script = `${keepLogin}; sleep 6; "$@" -c "select 'in'"`;
      expect(
        await box.bounded([
          "access",
          "db",
          "--exec",
          "--",
          "sh",
          "-c",
          script,
          "sh",
          ...postgres.psql,
        ]),
      ).toMatchObject({ stdout: "in\n", stderr: "" });
      expect(await box.logsIn()).toBe(false);
    });

    test("is revoked on every way out", async () => {
      const box = await setUp("long");
      for (const run of [box.bounded, box.person]) {
        const call = run([
          "access",
          "db",
          "--exec",
          "--",
          "sh",
          "-c",
          `${keepLogin}; exec sleep 60`,
        ]);
        await waitFor("the child", () => existsSync(box.path("login")));
        expect(await box.logsIn()).toBe(true);
        call.kill("SIGTERM");
        expect([(await call).exitCode, await box.logsIn()]).toEqual([143, false]);
        await box.run("rm", ["login"]);
        expect((await run(["access", "db", "--exec", "no-such-program"])).exitCode).toBe(127);
        expect((await run(["access", "db", "empty", "--exec", "true"])).exitCode).toBe(6);
        expect(await leases("long")).toEqual([]);
      }
    });

    test("in a session, is renewed by the parent, and revoked when its caller is killed", async () => {
      const box = await setUp("brief");
      const { inside } = await startSession(box);
      const script = `${keepLogin}; sleep 6; "$@" -c "select 42"; sleep 0.2; kill -9 $PPID`;
      const { stdout } = await inside(
        `warden access db --exec -- sh -c '${script}' sh ${postgres.psql.join(" ")}`,
      );
      expect(stdout).toBe("42\n");
      await expect.poll(() => leases("brief"), { timeout: 1500 }).toEqual([]);
    });

    test("outlives --out, which says when it expires", async () => {
      const box = await setUp("long");
      expect((await box.bounded(["access", "db", "--out", "login"])).stderr).toContain(
        "expires in 10m",
      );
      expect(await box.logsIn()).toBe(true);
    });
  });
});
