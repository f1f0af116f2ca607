import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { execa } from "execa";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { Dialer } from "../../src/network/dial.js";
import { connectTo } from "../../src/proxy/postgres/login.js";
import { encode } from "../../src/proxy/postgres/messages.js";
import { int32 } from "../../src/proxy/reader.js";
import { waitFor } from "../support/dev-server.js";
import { startPostgres } from "../support/postgres.js";
import { createSandbox, madeUp } from "../support/sandbox.js";
import { listen } from "./hosts.js";
import { certificateForFile, proxyFor } from "./support.js";

const certificate = certificateForFile();
const trust = { NODE_EXTRA_CA_CERTS: certificate.root };
const PASSWORD = `${madeUp()}:@/ %é`;

describe.skipIf(!inject("initdb"))("PostgreSQL", () => {
  let server, hosts, psql;
  const urlFor = (user = "app", query = "") =>
    `postgres://${user}:${encodeURIComponent(PASSWORD)}@localhost:${server.port}/postgres${query}`;
  const byUrl = (value = urlFor(), env = trust) =>
    proxyFor({ DATABASE_URL: { value, hosts } }, env);

  beforeAll(async () => {
    server = await startPostgres(inject("initdb"), certificate.tls);
    [hosts, psql] = [[`postgres://localhost:${server.port}`], `${server.program("psql")} -XAtw`];
    await server.addRule("host all clear 127.0.0.1/32 password\nhost all old 127.0.0.1/32 md5");
    const role = (name) => `create role ${name} login password '${PASSWORD}';`;
    const table =
      "create table orders as select generate_series(1, 50000) id; grant all on orders to app;";
    const input = `${role("app")}${role("clear")}set password_encryption = md5;${role("old")}${table}select pg_reload_conf();`;
    const [program, ...args] = server.psql;
    await execa(program, [...args, "-U", "admin"], {
      input,
      env: { PGPASSWORD: server.password },
      extendEnv: false,
    });
  });
  afterAll(() => server?.stop());

  test("a URL leads psql and pg_dump through a listener, which logs in over TLS", async () => {
    const box = createSandbox(
      { lanes: [{ id: "db", path: "db", env: { DATABASE_URL: "url" }, hosts }] },
      trust,
    );
    await box.put("db", urlFor("app", "?sslmode=verify-full&application_name=shop"));
    const query =
      "select current_user, ssl, current_setting('application_name') from pg_stat_ssl where pid = pg_backend_pid()";
    const dump = `${server.program("pg_dump")} -t orders "$DATABASE_URL" | grep -cx '[0-9][0-9]*'`;
    const script = `echo $DATABASE_URL; ${psql} "$DATABASE_URL" -c "${query}"; ${dump}`;
    const { stdout, stderr } = await box.agent([
      "access",
      "db",
      "--exec",
      "--",
      "sh",
      "-c",
      script,
    ]);
    expect(stdout, stderr).toMatch(
      /^postgres:\/\/app:\[warden:masked PROXY_PASSWORD\]@127.0.0.1:\d+\/postgres\?application_name=shop&sslmode=disable\napp\|t\|shop\n50000\n$/,
    );
    const use = { mode: "postgres", host: hosts[0], method: "login", outcome: "ok" };
    expect(
      JSON.parse((await box.person(["audit", "--event", "proxy", "--json"])).stdout),
    ).toMatchObject([use, use]);
  });

  test("node's pg connects, and another client can cancel its query", async () => {
    const { variables } = await byUrl();
    const client = new pg.Client(variables.DATABASE_URL);
    await client.connect();
    expect((await client.query("select count(*)::int from orders")).rows).toEqual([
      { count: 50000 },
    ]);
    const sleeping = client.query("select pg_sleep(50)").catch((error) => error.code);
    const cancel = () => {
      const connection = new pg.Connection();
      connection
        .on("connect", () => connection.cancel(client.processID, client.secretKey))
        .connect(client.port, client.host);
    };
    const timer = setInterval(cancel, 50);
    expect(await sleeping.finally(() => clearInterval(timer))).toBe("57014");
    await client.end();
  });

  test("PG variables work, and a client that names another user is refused", async () => {
    const settings = { PGUSER: "app", PGDATABASE: "postgres", PGHOST: "elsewhere.test" };
    const { sh } = await proxyFor({ PGPASSWORD: { value: PASSWORD, hosts } }, trust, settings);
    const { stdout, stderr } = await sh(
      `${psql} -c 'select current_user'; ${psql} -U admin -c 'select current_user'`,
    );
    expect(stdout, stderr).toBe("app");
    expect(stderr).toContain("logs in only as its own user");
  });

  test("bound settings stay placeholders, and are masked in the server's errors", async () => {
    const lane = (database) =>
      Object.fromEntries(
        Object.entries({ PGPASSWORD: PASSWORD, PGUSER: "app", PGDATABASE: database }).map(
          ([name, value]) => [name, { value, hosts }],
        ),
      );
    const working = await proxyFor(lane("postgres"), trust);
    expect(working.variables.PGUSER).not.toBe("app");
    expect((await working.sh(`${psql} -c 'select current_user, current_database()'`)).stdout).toBe(
      "app|postgres",
    );
    const { stderr } = await (await proxyFor(lane(madeUp()), trust)).sh(`${psql} -c 'select 1'`);
    expect(stderr).toMatch(/database "\[warden:masked\]\**" does not exist/);
  });

  test("a bound setting is not sent to another value's server", async () => {
    const other = { value: "app", hosts: ["postgres://db.example.test"] };
    const { sh, variables } = await proxyFor(
      { PGPASSWORD: { value: PASSWORD, hosts }, PGUSER: other },
      trust,
    );
    expect((await sh(`${psql} -d postgres -c 'select 1'`)).stderr).toContain(
      `failed for user "${variables.PGUSER}"`,
    );
  });

  const STRICT = {
    PGSSLMODE: "verify-full",
    PGSSLROOTCERT: certificate.root,
    PGCHANNELBINDING: "require",
    PGREQUIREAUTH: "scram-sha-256",
    PGSSLNEGOTIATION: "direct",
  };

  test("what libpq's variables demand is met at the server, and not asked of the listener", async () => {
    const settings = { PGUSER: "app", PGDATABASE: "postgres", ...STRICT };
    const byPassword = await proxyFor({ PGPASSWORD: { value: PASSWORD, hosts } }, {}, settings);
    for (const { sh } of [byPassword, await byUrl(urlFor(), STRICT)]) {
      const { stdout, stderr } = await sh(`${psql} $DATABASE_URL -c 'select 1'`);
      expect(stdout, stderr).toBe("1");
    }
    const { stderr } = await (
      await byUrl(urlFor("old"), STRICT)
    ).sh(`${psql} $DATABASE_URL -c 'select 1'`);
    expect(stderr).toContain("offers a weaker login");
  });

  test("they count from a dotenv file too", async () => {
    const lane = { id: "env", dotenv: ".env", path: "env", env: { DATABASE_URL: "url" }, hosts };
    const box = createSandbox({ lanes: [lane] });
    await box.put("env", urlFor());
    box.write(
      ".env",
      Object.entries(STRICT)
        .map((pair) => `${pair.join("=")}\n`)
        .join(""),
    );
    const app = `require("child_process").execSync(process.argv[1], { stdio: "inherit" })`;
    const command = ["node", "--env-file=.env", "-e", app, `${psql} "$DATABASE_URL" -c 'select 1'`];
    expect(await box.agent(["run", "--", ...command])).toMatchObject({ stdout: "1\n", stderr: "" });
  });

  test("a certificate may have another name only under the user's own root, and not with verify-full", async () => {
    const dialer = new Dialer({ ...trust, HOME: certificate.folder });
    const direct = dialer.direct.bind(dialer);
    dialer.direct = () => direct({ name: "127.0.0.1", port: server.port });
    const host = { protocol: "postgres", name: "db.other.test", port: server.port };
    const connects = (sslmode, sslrootcert?) =>
      connectTo({ host, terms: { sslmode, sslrootcert } }, dialer, {
        env: { HOME: certificate.folder },
      }).then(
        (socket) => Boolean(socket.destroy()),
        () => false,
      );
    expect(await connects("verify-ca", certificate.root)).toBe(true);
    expect(await connects("verify-full", certificate.root)).toBe(false);
    expect(await connects("verify-ca")).toBe(false);
    expect(await connects("verify-ca", `${certificate.folder}/host.key`)).toBe(false);
  });

  test("a URL gains no parameter that it lacked, and its client may insist on TLS", async () => {
    const { variables, node, nextNotes } = await byUrl();
    expect(variables.DATABASE_URL).toMatch(/\/postgres$/);
    const query = (ssl) =>
      node(`const client = new (require("pg").Client)({ connectionString: process.env.DATABASE_URL, ssl: ${ssl} });
        client.connect().then(() => client.query("select * from orders")).then(({ rowCount }) => (console.log(rowCount), client.end()));`);
    expect((await query("true")).failed).toBe(true);
    expect(await nextNotes()).toEqual([
      expect.stringContaining("would not trust warden's listener"),
    ]);
    expect((await query("{ rejectUnauthorized: false }")).stdout).toBe("50000");
  });

  test("`bind` tries the server's TLS first, with the roots that the URL names", async () => {
    const box = createSandbox({ lanes: [{ id: "db", path: "db", env: { DATABASE_URL: "url" } }] });
    const catalog = box.read("catalog.yaml");
    const bind = async (url, ...typed) => {
      await box.put("db", url);
      const { exitCode, stderr } = await box.person(["bind", "DATABASE_URL", ...typed]);
      return `${exitCode} ${stderr}`;
    };
    const plain = await listen(createServer((socket) => socket.resume().write("N")));
    onTestFinished(plain.stop);
    const withRoot = urlFor("app", "?sslmode=verify-full&sslrootcert=certs/root.pem");
    expect(await bind(urlFor())).toMatch(/^4 .*is not trusted[^]*sslrootcert/);
    expect(await bind(withRoot.replace(`:${server.port}`, `:${plain.port}`))).toMatch(
      /^2 .*is missing/,
    );
    box.write("certs/root.pem", readFileSync(certificate.root));
    expect(await bind(withRoot.replace(`:${server.port}`, `:${plain.port}`))).toMatch(
      /^4 .*offers no TLS/,
    );
    expect(await bind(withRoot, "db.example.test")).toMatch(/^2 .*is not among the hosts/);
    expect(box.read("catalog.yaml")).toBe(catalog);
    expect(await bind(withRoot, "localhost")).toBe("0 ");
    const script = `${psql} "$DATABASE_URL" -c 'select 1'`;
    expect((await box.agent(["access", "db", "--exec", "--", "sh", "-c", script])).stdout).toBe(
      "1\n",
    );
  });

  test("the listener needs its own password", async () => {
    const { sh, variables, uses } = await byUrl();
    const url = Object.assign(new URL(variables.DATABASE_URL), { password: "guess" });
    expect((await sh(`${psql} '${url}' -c 'select 1'`)).stderr).toContain(
      "only the password that its command was given",
    );
    expect(await uses()).toEqual([]);
  });

  test("MD5 works, and a server that wants the password in the clear is refused", async () => {
    const select = `${psql} "$DATABASE_URL" -c 'select current_user'`;
    await waitFor("the new rules", async () =>
      expect((await (await byUrl(urlFor("old"))).sh(select)).stdout).toBe("old"),
    );
    const { sh, uses } = await byUrl(urlFor("clear", "?sslmode=require"));
    expect((await sh(select)).stderr).toContain("asks for the password in the clear");
    expect(await uses()).toMatchObject([{ outcome: "refused" }]);
  });

  test("a server's certificate is verified, unless it is on loopback and TLS is off", async () => {
    const select = `${psql} "$DATABASE_URL" -c 'select 1'`;
    expect((await (await byUrl(urlFor(), {})).sh(select)).stderr).toContain("is not trusted");
    expect((await (await byUrl(urlFor("app", "?sslmode=disable"), {})).sh(select)).stdout).toBe(
      "1",
    );
  });

  test("a password that was replaced is used from the next login on", async () => {
    const value = urlFor("app", "?sslmode=require").replace(":demo", ":stale");
    const { sh, uses } = await proxyFor({ DATABASE_URL: { value, hosts, reread: urlFor } }, trust);
    const select = `${psql} "$DATABASE_URL" -c 'select 1'`;
    expect((await sh(`${select}; ${select}`)).stdout).toBe("1");
    expect((await uses()).map(({ outcome }) => outcome)).toEqual(["denied", "ok"]);
  });

  test("a URL for a server that is not listed stops the call", async () => {
    for (const value of [
      urlFor().replace("localhost", "db.example.test"),
      urlFor("app", "?host=db.example.test"),
    ])
      await expect(byUrl(value)).rejects.toThrow("is not among the hosts");
  });

  test.each([
    ["?sslmode=require", "offers no TLS"],
    ["?sslmode=prefer", "did not prove that it knows the password"],
  ])("a false server is refused (%s)", async (query, message) => {
    const answers = ["N", encode("R", int32(10), "SCRAM-SHA-256\0\0"), encode("R", int32(0))];
    const impostor = await listen(
      createServer((socket) => socket.on("data", () => socket.write(answers.shift() ?? ""))),
    );
    onTestFinished(impostor.stop);
    const address = `127.0.0.1:${impostor.port}`;
    const value = `postgres://app:${madeUp()}@${address}/db${query}`;
    const { sh } = await proxyFor({ DATABASE_URL: { value, hosts: [`postgres://${address}`] } });
    expect((await sh(`${psql} "$DATABASE_URL" -c 'select 1'`)).stderr).toContain(message);
  });
});
