import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { EXIT } from "../../../../src/model/errors.js";
import { readCache } from "../../../../src/os/cache.js";
import { proxyFor } from "../../../../src/stores/openbao/connection/transport.js";
import { freePort } from "../../../support/dev-server.js";
import { mockServer } from "../../../support/mock-server.js";
import { madeUp, OWN_CACHE } from "../../../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../../../support/server.js";

const folder = mkdtempSync(join(tmpdir(), "warden-tls-"));
afterAll(() => rmSync(folder, { recursive: true }));
const file = (name) => join(folder, name);
const ports = {};

function makeCertificate(name, subjectAltName) {
  const key = [
    "-newkey",
    "ec",
    "-pkeyopt",
    "ec_paramgen_curve:P-256",
    "-nodes",
    "-keyout",
    file(`${name}.key`),
  ];
  const subject = ["-subj", `/CN=${name}`, "-addext", `subjectAltName=${subjectAltName}`];
  execFileSync("openssl", ["req", "-x509", ...key, ...subject, "-out", file(`${name}.pem`)], {
    stdio: "ignore",
  });
}

async function listeners() {
  mkdirSync(file("ca"));
  makeCertificate("server", "IP:127.0.0.1");
  makeCertificate("named", "DNS:store.test");
  makeCertificate("client", "DNS:client.test");
  execFileSync("cp", [file("server.pem"), file("ca")]);
  Object.assign(ports, { server: await freePort(), named: await freePort() });
  const tcp = (name, more = "") =>
    `listener "tcp" {\naddress = "127.0.0.1:${ports[name]}"\ncluster_address = "127.0.0.1:0"\ntls_cert_file = "${file(`${name}.pem`)}"\ntls_key_file = "${file(`${name}.key`)}"\n${more}\n}\n`;
  const mutual = `tls_require_and_verify_client_cert = true\ntls_client_ca_file = "${file("client.pem")}"`;
  return `${tcp("server")}${tcp("named", mutual)}listener "unix" {\naddress = "${file("socket")}"\n}\n`;
}

describeWithServer(
  "the client",
  (server) => {
    const setUp = async () => {
      const box = await serverSandbox(server, {
        lanes: [{ id: "a", risk: "low", path: "a", env: { A: "a" } }],
      });
      await server.api("POST", `${box.mount}/data/a`, { data: { a: "plain" } });
      const access = (env) => box.person(["access", "a"], { env });
      /** "ok", or the exit status. */
      const outcomes = (...envs) =>
        Promise.all(envs.map(access)).then((results) =>
          results.map(({ stdout, exitCode }) => (stdout === "plain" ? "ok" : exitCode)),
        );
      return { ...box, access, outcomes };
    };
    const forward = (request, response) => {
      const { pathname, search } = new URL(request.url, server.address);
      const options = { method: request.method, headers: request.headers };
      request.pipe(
        httpRequest(server.address + pathname + search, options, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode)),
        ),
      );
    };

    test("BAO_ variables come first, even when empty, and the agent's address before all", async () => {
      const { outcomes } = await setUp();
      const dead = `http://127.0.0.1:${await freePort()}`;
      expect(
        await outcomes(
          {
            BAO_ADDR: `${server.address}/`,
            VAULT_ADDR: dead,
            BAO_TOKEN: `${server.rootToken}\n`,
            VAULT_TOKEN: "wrong",
            VAULT_PREFIX: "/x",
          },
          { BAO_TOKEN: "" },
          { BAO_ADDR: dead, VAULT_AGENT_ADDR: server.address },
          { BAO_ADDR: `unix://${file("socket")}` },
          { BAO_ADDR: "127.0.0.1:8200" },
        ),
      ).toEqual(["ok", EXIT.denied, "ok", "ok", EXIT.usage]);
    });

    test("takes the token from the helper, else the file", async () => {
      const box = await setUp();
      const none = { VAULT_TOKEN: undefined };
      expect((await box.access(none)).stderr).toContain("no token");
      box.write(join(box.home, ".vault-token"), `${server.rootToken}\r\n`);
      expect(await box.outcomes(none, { ...none, BAO_TOKEN_PATH: box.path("absent") })).toEqual([
        "ok",
        EXIT.denied,
      ]);
      box.write(join(box.home, ".vault-token"), "wrong");
      box.write(
        "my helper",
        `#!/bin/sh\n[ "$1" = get ] && [ "$BAO_ADDR" = ${server.address} ] && echo ${server.rootToken}`,
      );
      chmodSync(box.path("my helper"), 0o700);
      box.write(
        join(box.home, ".bao"),
        `# token_helper = "/old"\ntoken_helper = "${box.path("my helper")}"\n`,
      );
      expect(await box.outcomes(none)).toEqual(["ok"]);
    });

    test("verifies TLS unless told not to, by file, bytes, folder or the system's roots", async () => {
      const { outcomes } = await setUp();
      const over = (env) => ({ VAULT_ADDR: `https://127.0.0.1:${ports.server}`, ...env });
      const trusted = [
        { BAO_CACERT: file("server.pem") },
        { VAULT_CACERT_BYTES: readFileSync(file("server.pem"), "utf8") },
        { BAO_CAPATH: file("ca") },
        { BAO_CACERT: file("named.pem"), SSL_CERT_FILE: file("server.pem") },
        { VAULT_SKIP_VERIFY: "true" },
      ];
      expect(await outcomes(...trusted.map(over))).toEqual(trusted.map(() => "ok"));
      const untrusted = [
        {},
        { VAULT_SKIP_VERIFY: "false" },
        { VAULT_SKIP_VERIFY: "0" },
        { NODE_TLS_REJECT_UNAUTHORIZED: "0" },
      ];
      expect(await outcomes(...untrusted.map(over))).toEqual(untrusted.map(() => EXIT.unreachable));
      expect(await outcomes(over({ BAO_SKIP_VERIFY: "maybe" }))).toEqual([EXIT.usage]);
      expect(await outcomes(over({ BAO_CACERT: file("absent") }))).toEqual([EXIT.usage]);
    });

    test("a root that vouched for the server before counts only while the system trusts it", async () => {
      const box = await setUp();
      const trusting = (name) => ({
        VAULT_ADDR: `https://127.0.0.1:${ports.server}`,
        SSL_CERT_FILE: file(name),
        ...OWN_CACHE,
      });
      expect(await box.outcomes(trusting("server.pem"))).toEqual(["ok"]);
      expect(
        String(readCache(join(box.home, `.cache/warden/tls-roots/127.0.0.1%3A${ports.server}`))),
      ).toBe(box.read(file("server.pem")).trim());
      expect(await box.outcomes(trusting("server.pem"), trusting("named.pem"))).toEqual([
        "ok",
        EXIT.unreachable,
      ]);
    });

    test("presents a client certificate, under another server name", async () => {
      const { outcomes } = await setUp();
      const env = {
        BAO_ADDR: `https://127.0.0.1:${ports.named}`,
        BAO_CACERT: file("named.pem"),
        BAO_TLS_SERVER_NAME: "store.test",
        BAO_CLIENT_CERT: file("client.pem"),
        BAO_CLIENT_KEY: file("client.key"),
      };
      expect(
        await outcomes(
          env,
          { ...env, BAO_TLS_SERVER_NAME: "" },
          { ...env, BAO_CLIENT_CERT: "", BAO_CLIENT_KEY: "" },
        ),
      ).toEqual(["ok", EXIT.unreachable, EXIT.unreachable]);
    });

    test("uses its own proxy variable, and keeps loopback away from the standard ones", async () => {
      const { outcomes } = await setUp();
      const proxy = await mockServer(forward);
      const tunnels = [];
      proxy.listener.on("connect", (request, socket) => {
        tunnels.push(request.url);
        socket.write("HTTP/1.1 200 OK\r\n\r\n");
        socket
          .on("error", () => {})
          .pipe(connect(ports.server, "127.0.0.1"))
          .on("error", () => {})
          .pipe(socket);
      });
      expect(await outcomes({ HTTP_PROXY: proxy.address, ALL_PROXY: proxy.address })).toEqual([
        "ok",
      ]);
      expect(proxy.requests).toHaveLength(0);
      const secure = {
        BAO_PROXY_ADDR: proxy.address,
        BAO_ADDR: `https://127.0.0.1:${ports.server}`,
      };
      expect(
        await outcomes(
          { BAO_PROXY_ADDR: proxy.address, NO_PROXY: "*" },
          { ...secure, BAO_CACERT: file("server.pem") },
        ),
      ).toEqual(["ok", "ok"]);
      expect([proxy.requests.length, tunnels]).toEqual([1, [`127.0.0.1:${ports.server}`]]);
      expect(await outcomes(secure)).toEqual([4]);
    });

    test("takes a proxy's refusal for an unreachable store, and names an agent's sandbox", async () => {
      const box = await setUp();
      const proxy = await mockServer((_, response) =>
        response.writeHead(403).end("not on the list"),
      );
      proxy.listener.on("connect", (_, socket) =>
        socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n{}"),
      );
      for (const BAO_ADDR of [server.address, `https://127.0.0.1:${ports.server}`]) {
        const result = await box.agent(["access", "a"], {
          env: { BAO_ADDR, BAO_PROXY_ADDR: proxy.address },
        });
        expect(result).toMatchObject({
          exitCode: 4,
          stderr: expect.stringMatching(/proxy.*\n.*sandbox/),
        });
      }
    });

    test("knows OpenBao's words for a bad token", async () => {
      const { address } = await mockServer((_, response) =>
        response.writeHead(403).end('{"errors":["permission denied"]}'),
      );
      expect(
        (await (await setUp()).person(["taint"], { env: { BAO_ADDR: address } })).exitCode,
      ).toBe(5);
    });

    test("marks taint through a standby that lags, and where metadata needs a check-and-set", async () => {
      const box = await setUp();
      const troubles = [
        [404, ""],
        [400, '{"errors":["metadata check-and-set parameter required for this call"]}'],
      ];
      const front = await mockServer((request, response) => {
        const [status, body] = (request.method === "PATCH" && troubles.shift()) || [];
        return status ? response.writeHead(status).end(body) : forward(request, response);
      });
      expect(
        (await box.person(["taint", "a", "--mark"], { env: { BAO_ADDR: front.address } })).stdout,
      ).toContain("tainted");
      expect(troubles).toEqual([]);
    });

    test("revokes a lease when a signal comes before the child has started", async () => {
      const box = await setUp();
      box.setCatalog({
        lanes: [
          { id: "db", engine: "dynamic", path: "creds", env: { A: "a" } },
          { id: "slow", path: "slow", env: { B: "b" } },
        ],
      });
      const stalling = await mockServer((request, response) => {
        if (request.url.endsWith("/creds"))
          response.end('{"lease_id":"db/1","lease_duration":60,"data":{"a":"made-up"}}');
        else if (request.url.endsWith("/slow")) call.kill("SIGTERM");
        else response.writeHead(204).end();
      });
      const call = box.person(["access", "db", "slow", "--exec", "echo", "ran"], {
        env: { BAO_ADDR: stalling.address },
      });
      expect(await call).toMatchObject({ exitCode: 143, stdout: "" });
      expect(stalling.requests.at(-1).url).toBe("/v1/sys/leases/revoke/db/1");
    });

    test("sends the namespace", async () => {
      const { access } = await setUp();
      const front = await mockServer(forward);
      await access({ BAO_ADDR: front.address, BAO_NAMESPACE: "team/a", VAULT_NAMESPACE: "other" });
      expect(front.requests[0].headers).toMatchObject({
        "x-vault-namespace": "team/a",
        "x-vault-request": "true",
      });
    });

    test("follows one redirect, and never from TLS to plain HTTP", async () => {
      const { outcomes } = await setUp();
      const redirectTo = (address) => (request, response) =>
        response.writeHead(307, { location: address + request.url }).end();
      const end = await mockServer(forward);
      const once = await mockServer(redirectTo(end.address));
      const twice = await mockServer(redirectTo(once.address));
      const tls = createTlsServer({
        key: readFileSync(file("server.key")),
        cert: readFileSync(file("server.pem")),
      });
      const secure = await mockServer(redirectTo(end.address), tls);
      const downgrade = {
        BAO_ADDR: `https://127.0.0.1:${secure.port}`,
        BAO_CACERT: file("server.pem"),
      };
      expect(
        await outcomes({ BAO_ADDR: once.address }, { BAO_ADDR: twice.address }, downgrade),
      ).toEqual(["ok", 4, 4]);
      expect(end.requests).toHaveLength(1);
    });

    test("repeats a read, and never a write whose fate is unknown", async () => {
      const box = await setUp();
      const flaky = await mockServer((request, response, count) =>
        count === 1 ? request.destroy() : forward(request, response),
      );
      expect(await box.outcomes({ BAO_ADDR: flaky.address })).toEqual(["ok"]);
      const cutsWrites = await mockServer((request, response) =>
        request.method === "POST" && request.url.includes("/data/")
          ? request.destroy()
          : forward(request, response),
      );
      expect(
        (await box.person(["put", "a"], { input: madeUp(), env: { BAO_ADDR: cutsWrites.address } }))
          .exitCode,
      ).toBe(4);
      expect(
        cutsWrites.requests.filter(
          ({ method, url }) => method === "POST" && url.includes("/data/"),
        ),
      ).toHaveLength(1);
    });

    test("mints anew when a reply is lost with the token spent", async () => {
      const box = await setUp();
      box.setCatalog({ name: "lost", lanes: [{ id: "a", path: "a", env: { A: "a" } }] });
      await box.person(["policy", "apply"]);
      let reads = 0;
      const lossy = await mockServer((request, response) => {
        if (!request.url.includes("/data/") || reads++ > 0) return forward(request, response);
        void server
          .api("GET", request.url.slice(4), undefined, request.headers["x-vault-token"])
          .then(() => request.destroy());
      });
      const env = {
        BAO_ADDR: lossy.address,
        BAO_TOKEN: await server.createToken(["agent-high-risk-boundary", "warden-agent-lost"]),
      };
      expect((await box.agent(["access", "a", "--fingerprint"], { env })).exitCode).toBe(0);
      expect(lossy.requests.filter(({ url }) => url.includes("token/create"))).toHaveLength(2);
    });
  },
  listeners,
);

test.each([
  ["store.test", "", true],
  ["store.test", "other.test, store.test", false],
  ["a.store.test", "store.test", false],
  ["mystore.test", "store.test", true],
  ["store.test", ".store.test", true],
  ["store.test", "store.test:8200", false],
  ["store.test", "store.test:443", true],
  ["192.0.2.7", "192.0.2.0/24", false],
  ["192.0.2.7", "*", false],
  ["[::1]", "", false],
])("%s with NO_PROXY=%s goes through the proxy: %s", (host, NO_PROXY, proxied) => {
  expect(
    proxyFor(new URL(`https://${host}:8200`), { https_proxy: "proxy.test:3128", NO_PROXY }) !==
      undefined,
  ).toBe(proxied);
});
