// Clients that once failed with a bound value: each works, or its user is told why not.
import { expect, inject, onTestFinished, test } from "vitest";
import { startPostgres } from "../../support/postgres.js";
import { startApi } from "../../proxy/hosts.js";
import { token } from "../../proxy/support.js";
import { boundProject, certificate } from "./support.js";
import { TOOLS } from "./tools.js";

const API = "https://api.example.test";

async function runIn(box, program, code) {
  box.write("program.mjs", code);
  return box.exec(`${program} program.mjs`);
}

async function setUp() {
  const value = token();
  const box = await boundProject({ KEY: value }, { hosts: ["api.example.test"] });
  const api = await startApi(certificate.tls, { port: 443 });
  onTestFinished(api.stop);
  api.handle = ({ headers }, response) =>
    response.writeHead(headers.authorization?.includes(value) ? 200 : 401).end("{}");
  return { ...box, api, value };
}

test("aiohttp skips the proxy unless it trusts the environment", async () => {
  const box = await setUp();
  const call = (options) =>
    runIn(
      box,
      TOOLS.libraries(),
      `import aiohttp, asyncio, os
async def main():
  async with aiohttp.ClientSession(${options}) as session:
    print((await session.get("${API}", headers={"Authorization": os.environ["KEY"]})).status)
asyncio.run(main())`,
    );
  expect(await call("")).toMatchObject({
    stdout: "401\n",
    stderr: expect.stringMatching(/^warden: .*trust_env=True.*\n$/),
  });
  expect(await call("trust_env=True")).toMatchObject({ stdout: "200\n", stderr: "" });
});

test("Stripe's Python library works once it is given the roots", async () => {
  const box = await setUp();
  const call = (line) =>
    runIn(
      box,
      TOOLS.libraries(),
      `import os, stripe
stripe.api_key, stripe.api_base, stripe.max_network_retries = os.environ["KEY"], "${API}", 0
${line}
stripe.Balance.retrieve()`,
    );
  expect((await call("")).stderr.match(/^warden: .*/gm)).toEqual([
    expect.stringContaining("roots of its own"),
  ]);
  expect(await call('stripe.ca_bundle_path = os.environ["SSL_CERT_FILE"]')).toMatchObject({
    exitCode: 0,
    stderr: "",
  });
});

test("a placeholder that git saved in a remote is named as dead", async () => {
  const box = await setUp();
  box.api.handle = (_, response) => response.writeHead(401, { "www-authenticate": "Basic" }).end();
  await box.exec("git init -q; git remote add origin https://me:$KEY@api.example.test/shop.git");
  const { stderr } = await box.exec("git fetch");
  expect(stderr.match(/^warden: .*/gm)).toEqual([expect.stringContaining("of an earlier command")]);
});

test("Deno's fetch works with few permissions, and its https with all", async () => {
  const box = await setUp();
  const deno = (flags) => `DENO_NO_UPDATE_CHECK=1 ${TOOLS.deno()} run ${flags}`;
  const options = '{ headers: { authorization: Deno.env.get("KEY") } }';
  const fetching = `console.log(String((await fetch("${API}", ${options})).status))`;
  const getting = `(await import("node:https")).get("${API}", ${options}, (reply) => console.log(String(reply.resume().statusCode)))`;
  for (const [flags, code] of [
    ["-A", fetching],
    ["--allow-net --allow-env=KEY", fetching],
    ["-A", getting],
  ])
    expect(await runIn(box, deno(flags), code)).toMatchObject({ stdout: "200\n", stderr: "" });
});

test.each(["s3", "s3express", "s3-outposts"])(
  "a key with a space is signed for %s as botocore would",
  async (service) => {
    const key = token("");
    const box = await boundProject({ AWS_SECRET_ACCESS_KEY: key }, { hosts: ["api.example.test"] });
    const api = await startApi(certificate.tls, { port: 443 });
    onTestFinished(api.stop);
    box.write("key", key);
    const { stdout, stderr } = await runIn(
      box,
      TOOLS.libraries(),
      `import os, requests
from botocore import auth, awsrequest, credentials
now = auth.get_current_datetime()
auth.get_current_datetime = lambda: now
def signed(key):
  request = awsrequest.AWSRequest("GET", "${API}/a%20b//c%2B.txt")
  auth.S3SigV4Auth(credentials.Credentials("id", key), "${service}", "eu-west-1").add_auth(request)
  return request
request = signed(os.environ["AWS_SECRET_ACCESS_KEY"])
requests.get(request.url, headers=dict(request.headers))
print(signed(open("key").read()).headers["Authorization"], end="")`,
    );
    expect(api.seen[0]?.headers.authorization, stderr).toBe(stdout);
  },
);

test("psql 18, and asyncpg through SQLAlchemy, reach a database that has a private CA", async () => {
  const server = await startPostgres(inject("initdb"), certificate.tls);
  onTestFinished(server.stop);
  const hosts = [`postgres://localhost:${server.port}`];
  const address = `admin:${server.password}@localhost:${server.port}/postgres`;
  const strict = {
    NODE_EXTRA_CA_CERTS: "",
    PGSSLMODE: "verify-full",
    PGSSLROOTCERT: certificate.root,
    PGCHANNELBINDING: "require",
    PGREQUIREAUTH: "scram-sha-256",
    PGSSLNEGOTIATION: "direct",
  };
  for (const env of [{}, strict, { PGSSLROOTCERT: "system" }]) {
    const box = await boundProject({ DATABASE_URL: `postgres://${address}` }, { hosts }, env);
    expect(await box.exec(`${TOOLS.psql()} -XAtw "$DATABASE_URL" -c 'select 1'`)).toMatchObject({
      stdout: "1\n",
      stderr: "",
    });
  }
  const code = `import asyncio, os, sqlalchemy
from sqlalchemy.ext.asyncio import create_async_engine
async def main():
  engine = create_async_engine(os.environ["DATABASE_URL"].replace("postgres://", "postgresql+asyncpg://"))
  async with engine.connect() as connection:
    print(await connection.scalar(sqlalchemy.text("select 1")))
  await engine.dispose()
asyncio.run(main())`;
  for (const [url, env] of [
    [`postgres://${address}`, {}],
    [`postgresql+asyncpg://${address}?ssl=require`, {}],
    [`postgresql+asyncpg://${address}`, strict],
  ]) {
    const box = await boundProject({ DATABASE_URL: url }, { hosts }, env);
    expect(await runIn(box, TOOLS.libraries(), code)).toMatchObject({ stdout: "1\n", stderr: "" });
  }
});
