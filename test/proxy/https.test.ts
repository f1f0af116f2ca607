import { X509Certificate } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer as plainServer } from "node:http";
import { createServer as http1Server } from "node:https";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { rootCertificates } from "node:tls";
import { describe, expect, onTestFinished, test } from "vitest";
import { Authority } from "../../src/proxy/https/authority.js";
import { issueCertificate, startApi } from "./hosts.js";
import { certificateForFile, proxyFor, startInternet, token } from "./support.js";

const certificate = certificateForFile();
const BEARER = 'curl -sS -H "Authorization: Bearer $KEY"';
const STATUS = "-o /dev/null -w '%{http_code} '";

async function setUp({ hosts = ["api.example.test"], env = {}, server = undefined, ...more } = {}) {
  const internet = await startInternet(certificate, server && { server });
  const value = token();
  const proxy = await proxyFor({ KEY: { value, hosts, ...more } }, { ...internet.env, ...env });
  const sent = () => internet.api.seen.map(({ headers }) => headers.authorization);
  return { ...internet, ...proxy, value, sent, placeholder: proxy.variables.KEY };
}

describe("the value", () => {
  test.each([
    ["--http1.1", "1.1"],
    ["--http2", "2.0"],
  ])("is added on the way, with %s at both ends", async (flag, version) => {
    const { sh, api, value, sent, uses, variables } = await setUp();
    expect((await sh(`${BEARER} ${flag} 'https://api.example.test/v1/x?q=private'`)).stdout).toBe(
      "ok",
    );
    expect(sent()).toEqual([`Bearer ${value}`]);
    expect(api.seen[0]).toMatchObject({ httpVersion: version, url: "/v1/x?q=private" });
    expect(JSON.stringify(variables)).not.toContain(value.slice(8));
    expect(await uses()).toEqual([
      {
        lane: "lane",
        protocol: "https",
        host: "api.example.test",
        method: "GET",
        outcome: "ok",
        status: 200,
      },
    ]);
  });

  test("reaches a host without HTTP/2 from a client with it, over one connection", async () => {
    const { sh, api, value, sent } = await setUp({ server: http1Server(certificate.tls) });
    api.handle = async (request, response) => response.end(await text(request));
    const url = "https://api.example.test/";
    const { stdout } = await sh(
      `echo sent | ${BEARER} --http2 -w '%{http_version}' -T - ${url} --next ${url}`,
    );
    expect(stdout).toBe("sent\n2");
    expect(sent()).toEqual([`Bearer ${value}`, undefined]);
    expect(api.connections).toHaveLength(1);
  });

  test("is added to each of many requests, also after the host has closed an idle connection", async () => {
    const { sh, api, value, sent, uses } = await setUp();
    const burst = `${BEARER} --http1.1 'https://api.example.test/[1-50]'`;
    await sh(burst);
    expect(api.connections).toHaveLength(1);
    api.connections[0].destroy();
    expect((await sh(`${burst} -d body`)).stdout).toBe("ok".repeat(50));
    expect(sent()).toEqual(Array(100).fill(`Bearer ${value}`));
    expect(await uses()).toHaveLength(100);
  });

  test("goes inside Basic authentication, as the password or the user", async () => {
    const { sh, value, sent } = await setUp();
    await sh(
      'curl -s -u "me:$KEY" https://api.example.test; curl -s -u "$KEY:" https://api.example.test',
    );
    expect(sent()).toEqual([`me:${value}`, `${value}:`].map((login) => `Basic ${btoa(login)}`));
  });

  test("goes only into headers that authenticate, and a placeholder elsewhere is sent as it is", async () => {
    const { sh, api, value, placeholder, close } = await setUp();
    let body;
    api.handle = async (request, response) => ((body = await text(request)), response.end("ok"));
    const filled = ["x-api-key", "private-token", "cookie"];
    const kept = ["user-agent", "x-amz-meta-key", "idempotency-key"];
    const headers = [...filled, ...kept].map((name) => `-H "${name}: $KEY"`).join(" ");
    expect(
      (await sh(`curl -s ${headers} -d "$KEY" "https://api.example.test/$KEY?k=$KEY"`)).stdout,
    ).toBe("ok");
    const [request] = api.seen;
    expect(filled.map((name) => request.headers[name])).toEqual(filled.map(() => value));
    expect(kept.map((name) => request.headers[name])).toEqual(kept.map(() => placeholder));
    expect([body, request.url]).toEqual([placeholder, `/${placeholder}?k=${placeholder}`]);

    await sh('curl -s "https://api.example.test/?key=$KEY"');
    expect((await close()).join()).toContain("only a header that authenticates gets the value");
  });

  test("is not added to a request without its placeholder", async () => {
    const { sh, sent, uses } = await setUp();
    await sh(
      "curl -s https://api.example.test; curl -s -H 'Authorization: Bearer mine' https://api.example.test",
    );
    expect(sent()).toEqual([undefined, "Bearer mine"]);
    expect(await uses()).toEqual([]);
  });

  test("goes to its own hosts, and not to those of another variable", async () => {
    const { api, env } = await startInternet(certificate);
    const a = token();
    const b = token();
    const { sh, variables, close } = await proxyFor(
      {
        A: { value: a, hosts: ["a.example.test"] },
        B: { value: b, hosts: ["*.example.test:8443"] },
      },
      env,
    );
    const urls = "https://a.example.test https://x.eu.example.test:8443 https://c.example.test";
    await sh(`curl -s -H "Authorization: $A $B" ${urls}`);
    expect(api.seen.map(({ headers }) => headers.authorization)).toEqual([
      `${a} ${variables.B}`,
      `${variables.A} ${b}`,
      `${variables.A} ${variables.B}`,
    ]);
    await sh('curl -s -H "Authorization: $B" https://a.example.test');
    expect((await close()).join()).toContain(
      "B went to a.example.test as it is: that host is not among",
    );
  });

  test("that no header can hold is refused without being shown", async () => {
    const { api, env } = await startInternet(certificate);
    const value = `${token()}\r\nX-Other: ${token()}`;
    const { sh } = await proxyFor({ KEY: { value, hosts: ["api.example.test"] } }, env);
    expect((await sh(`${BEARER} https://api.example.test`)).stdout).toMatch(
      /^warden: the value holds a line break[^_]*$/,
    );
    expect(api.seen).toEqual([]);
  });

  test("is read again when it has expired, behind the same placeholder", async () => {
    const next = token();
    const { sh, api, value, sent } = await setUp({ reread: () => next });
    api.handle = ({ headers }, response) =>
      response.writeHead(headers.authorization.includes(next) ? 200 : 401).end(`${value} ${next}`);
    const { stdout } = await sh(`${BEARER} -w ' %{http_code}' https://api.example.test`);
    expect(stdout).toMatch(/^(sk_test_\[warden:masked KEY\]\*+ ){2}200$/);
    expect(sent()).toEqual([`Bearer ${value}`, `Bearer ${next}`]);
  });
});

describe("the destination", () => {
  test.each(["--http1.1", "--http2"])(
    "is the one that was connected to, whatever Host says (%s)",
    async (flag) => {
      const { sh, api, uses } = await setUp({ hosts: ["api.example.test", "two.example.test"] });
      const hosts = ["evil.example.test", "two.example.test", "api.example.test:8443"];
      const calls = hosts.map(
        (host) => `${BEARER} ${flag} ${STATUS} -H 'Host: ${host}' https://api.example.test`,
      );
      expect((await sh(calls.join(";"))).stdout).toBe("421 421 421 ");
      expect(api.seen).toEqual([]);
      expect((await uses()).map(({ outcome }) => outcome)).toEqual([
        "refused",
        "refused",
        "refused",
      ]);
    },
  );

  test("cannot be named by the request's target, or borrowed by a Host header", async () => {
    const { sh, placeholder, sent } = await setUp();
    const target = "--http1.1 --request-target https://evil.example.test/";
    expect((await sh(`${BEARER} ${STATUS} ${target} https://api.example.test`)).stdout).toBe(
      "421 ",
    );
    await sh(`${BEARER} -H 'Host: api.example.test' https://evil.example.test`);
    expect(sent()).toEqual([`Bearer ${placeholder}`]);
  });

  test.each([
    ["an unknown root", "api.example.test", true],
    ["another name", "api.other.test", false],
  ])("gets nothing with a certificate of %s", async (_, host, isOtherRoot) => {
    const other = issueCertificate();
    onTestFinished(other.remove);
    const env = {
      NODE_TLS_REJECT_UNAUTHORIZED: "0",
      ...(isOtherRoot && { SSL_CERT_FILE: other.root }),
    };
    const { sh, api, uses } = await setUp({ hosts: [host], env });
    const { stdout } = await sh(`${BEARER} -k -w '%{http_code}' https://${host}`);
    expect(stdout).toMatch(/is not trusted.*NODE_EXTRA_CA_CERTS.*\n502$/);
    expect(api.seen).toEqual([]);
    expect(await uses()).toMatchObject([{ outcome: "unreachable" }]);
  });

  test("is verified by all roots again when its own has changed, and never by one that is no longer trusted", async () => {
    const next = issueCertificate();
    onTestFinished(next.remove);
    const call = async (server, roots) => {
      const { env } = await startInternet(server);
      const values = { KEY: { value: token(), hosts: ["api.example.test"] } };
      const { sh } = await proxyFor(values, { ...env, HOME: next.folder, ...roots });
      return (await sh(`${BEARER} ${STATUS} https://api.example.test`)).stdout;
    };
    expect(await call(certificate, {})).toBe("200 ");
    expect(await call(certificate, { SSL_CERT_FILE: next.root })).toBe("502 ");
    expect(await call(next, { NODE_EXTRA_CA_CERTS: certificate.root })).toBe("200 ");
  });

  test("of a redirect gets only the placeholder", async () => {
    const { sh, api, value, placeholder, sent } = await setUp();
    api.handle = ({ url }, response) =>
      url === "/"
        ? response.writeHead(302, { location: "https://evil.example.test/on" }).end()
        : response.end();
    expect((await sh(`${BEARER} ${STATUS} https://api.example.test`)).stdout).toBe("302 ");
    await sh(`${BEARER} --location-trusted https://api.example.test`);
    expect(sent()).toEqual([value, value, placeholder].map((each) => `Bearer ${each}`));
  });

  test("gets no value over plain HTTP, or by TRACE", async () => {
    const plain = await startApi({}, { server: plainServer() });
    onTestFinished(plain.stop);
    const host = `127.0.0.1:${plain.port}`;
    const { sh, api, placeholder } = await setUp({ hosts: [host, "api.example.test"] });
    expect((await sh(`${BEARER} -x "$HTTPS_PROXY" http://${host}/`)).stdout).toBe("ok");
    expect(plain.seen[0].headers).toMatchObject({ authorization: `Bearer ${placeholder}` });
    expect(plain.seen[0].headers["proxy-authorization"]).toBeUndefined();
    expect((await sh(`${BEARER} ${STATUS} -X TRACE https://api.example.test`)).stdout).toBe("405 ");
    expect(api.seen).toEqual([]);
  });

  test("may be named by a whole https:// URL, as axios does", async () => {
    const { sh, value, placeholder, sent } = await setUp();
    const through = (host) =>
      `${BEARER} -x "$HTTPS_PROXY" -H 'Host: ${host}' --request-target https://${host}/x http://${host}/`;
    expect((await sh(`${through("api.example.test")}; ${through("b.example.test")}`)).stdout).toBe(
      "okok",
    );
    expect(sent()).toEqual([`Bearer ${value}`, `Bearer ${placeholder}`]);
  });

  test("gets only the requests that are listed", async () => {
    const { sh, api, uses } = await setUp({ requests: ["GET /v1/charges*", "put /@shop*"] });
    const calls = [
      "/v1/charges/ch_1?x=1",
      "/@shop%2fcart -X PUT",
      "/v1/charges -X POST",
      "/v1/keys",
      "/v1/charges/../keys --path-as-is",
      "/v1/charges -H 'X-HTTP-Method-Override: DELETE'",
    ];
    const { stdout } = await sh(
      calls.map((call) => `${BEARER} ${STATUS} https://api.example.test${call}`).join(";"),
    );
    expect(stdout).toBe("200 200 403 403 403 403 ");
    expect(api.seen.map(({ url }) => url)).toEqual(["/v1/charges/ch_1?x=1", "/@shop%2fcart"]);
    expect((await sh("curl -s https://api.example.test/public")).stdout).toBe("ok");
    expect((await uses())[2]).toMatchObject({ method: "POST", outcome: "refused" });
  });
});

describe("the listener", () => {
  test("has an http:// address, one port and a password, which is to be masked", async () => {
    const { sh, api, variables, passwords, grant, close } = await setUp();
    const { protocol, host, password } = new URL(variables.HTTPS_PROXY);
    expect([protocol, variables.https_proxy]).toEqual(["http:", variables.HTTPS_PROXY]);
    expect(passwords.map(({ secret }) => secret.reveal())).toEqual([password]);
    expect(grant.endpoints).toHaveLength(1);
    for (const login of ["", "warden:wrong@"])
      for (const url of [
        "https://api.example.test",
        "https://b.example.test",
        "http://b.example.test",
      ]) {
        const { stdout } = await sh(
          `${BEARER} -w '%{http_connect} %{http_code}' -x http://${login}${host} ${url}`,
        );
        expect(stdout).toContain("407");
      }
    expect(api.connections).toEqual([]);
    expect((await close()).join()).toContain("did not send the proxy's password");
  });

  test("outlives bytes that are no request, outside TLS and inside it", async () => {
    const { sh, node } = await setUp();
    const { stderr } = await node(`const { port, password } = new URL(process.env.HTTPS_PROXY);
      const login = "Proxy-Authorization: Basic " + btoa("warden:" + password) + "\\r\\n\\r\\n";
      const noise = require("crypto").randomBytes(5000);
      const send = (socket, ...parts) => socket.on("error", () => {}).resume().end(Buffer.concat(parts.map((part) => Buffer.from(part))));
      for (const line of ["", "CONNECT api.example.test:443", "CONNECT [::", "CONNECT a:99999", "GET /", "GET https://"])
        send(require("net").connect(port, "127.0.0.1"), line + " HTTP/1.1\\r\\nHost: x\\r\\n" + login, noise);
      const starts = { h2: "PRI * HTTP/2.0\\r\\n\\r\\nSM\\r\\n\\r\\n", "http/1.1": "POST / HTTP/1.1\\r\\nHost: api.example.test\\r\\nTransfer-Encoding: chunked\\r\\n\\r\\n" };
      for (const [protocol, start] of Object.entries(starts))
        for (const first of ["", start]) send(require("tls").connect({ host: "api.example.test", port: 443, ALPNProtocols: [protocol] }), first, noise);`);
    expect(stderr).toBe("");
    expect((await sh(`${BEARER} https://api.example.test`)).stdout).toBe("ok");
  });

  test("tunnels other hosts untouched", async () => {
    const { sh, api, value } = await setUp();
    api.handle = (_, response) => response.end(value);
    // With only the host's own root, so the certificate cannot be warden's.
    expect((await sh(`curl -sS --cacert ${certificate.root} https://b.example.test`)).stdout).toBe(
      value,
    );
    expect((await sh("curl -sS https://b.example.test")).stdout).toBe(value);
  });

  test("goes through the inherited proxy with its login, and says when that refuses", async () => {
    const { api, company, env } = await startInternet(certificate);
    const HTTPS_PROXY = company.address.replace("//", "//me:p%40ss@");
    const { sh, close } = await proxyFor(
      { KEY: { value: token(), hosts: ["api.example.test"] } },
      { ...env, HTTPS_PROXY },
    );
    await sh(
      "curl -s https://api.example.test https://b.example.test https://blocked.example.test",
    );
    expect(api.seen).toHaveLength(2);
    expect(company.asked.map(({ url, headers }) => [url, headers["proxy-authorization"]])).toEqual(
      ["api", "b", "blocked"].map((name) => [
        `${name}.example.test:443`,
        `Basic ${btoa("me:p@ss")}`,
      ]),
    );
    expect((await close()).join()).toContain("answered 403 for blocked.example.test:443");
  });

  test("does not start where the inherited proxy cannot be chained", async () => {
    const values = { KEY: { value: token(), hosts: ["api.example.test"] } };
    await expect(proxyFor(values, { ALL_PROXY: "socks5://127.0.0.1:9" })).rejects.toThrow(
      "ALL_PROXY is not",
    );
  });

  test.each([
    ["api.example.test,other.test", "other.test"],
    [".example.test, .other.test", ".other.test"],
    ["*", ""],
    ["127.0.0.0/8,localhost,10.0.0.0/8", "localhost,10.0.0.0/8"],
    ["x.eu.wild.test:443,tame.test", "tame.test"],
  ])("takes its hosts out of NO_PROXY=%s", async (list, kept) => {
    const hosts = ["api.example.test", "127.0.0.1:8443", "*.wild.test"];
    const env = { NO_PROXY: list, no_proxy: list, http_proxy: "http://127.0.0.1:9" };
    const { variables } = await proxyFor({ KEY: { value: token(), hosts } }, env);
    expect(variables).toMatchObject({
      NO_PROXY: kept,
      no_proxy: kept,
      http_proxy: variables.HTTPS_PROXY,
    });
  });

  test("goes direct to a host that NO_PROXY spared", async () => {
    const { api, company, env } = await startInternet(certificate);
    const value = token();
    const host = `localhost:${api.port}`;
    const { sh } = await proxyFor(
      { KEY: { value, hosts: [host] } },
      { ...env, no_proxy: "localhost" },
    );
    await sh(`${BEARER} https://${host}`);
    expect(api.seen[0].headers.authorization).toBe(`Bearer ${value}`);
    expect(company.asked).toEqual([]);
  });

  test("is gone after closing, with its files, which never held a value or a key", async () => {
    const { sh, value, variables, close } = await setUp();
    const folder = dirname(variables.SSL_CERT_FILE);
    expect(statSync(folder).mode & 0o777).toBe(0o700);
    const files = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
    for (const secret of [value, "PRIVATE KEY", new URL(variables.HTTPS_PROXY).password])
      expect(files.join()).not.toContain(secret);
    await close();
    expect(existsSync(folder)).toBe(false);
    expect((await sh(`${BEARER} https://api.example.test`)).stderr).toMatch(/connect|certificate/);
  });
});

describe("the certificates", () => {
  test("pass strict verification, and only for the lane's hosts", async () => {
    const { sh } = await setUp();
    const verify = async (names, name) => {
      const authority = new Authority(names);
      const env = { ROOT: authority.certificate, HOST: authority.issue(name).cert };
      const script = `cd ${certificate.folder}; echo "$ROOT" > ca; echo "$HOST" | openssl verify -x509_strict -CAfile ca 2>&1`;
      return (await sh(script, { env })).stdout;
    };
    expect(await verify(["*.example.test"], "a.b.example.test")).toContain("OK");
    expect(await verify(["127.0.0.1", "::1"], "::1")).toContain("OK");
    expect(await verify(["api.example.test"], "example.test")).toContain(
      "permitted subtree violation",
    );
    expect(await verify(["api.example.test"], "127.0.0.1")).toContain("excluded subtree violation");
    expect(await verify(["127.0.0.1"], "example.test")).toContain("permitted subtree violation");
  });

  test("join the roots that the user had", async () => {
    const own = issueCertificate();
    onTestFinished(own.remove);
    const { variables } = await setUp({ env: { REQUESTS_CA_BUNDLE: own.root } });
    const bundle = readFileSync(variables.REQUESTS_CA_BUNDLE, "utf8");
    for (const file of [own.root, certificate.root])
      expect(bundle).toContain(readFileSync(file, "utf8"));
    expect(new X509Certificate(bundle).subject).toMatch(/^CN=warden authority/);
    expect(bundle).not.toContain(rootCertificates[0]);
  });

  test.each([
    ["curl", () => `${BEARER} --cacert ${certificate.root} https://api.example.test`],
    [
      "Node",
      () => `NODE_EXTRA_CA_CERTS= ${process.execPath} -e 'fetch("https://api.example.test")'`,
    ],
  ])("that %s will not trust get a message that names the cause", async (_, script) => {
    const { sh, api, close } = await setUp();
    expect((await sh(script())).failed).toBe(true);
    expect(api.seen).toEqual([]);
    expect(await close()).toEqual([
      expect.stringMatching(/would not trust .* api.example.test.*SSL_CERT_FILE/),
    ]);
  });
});

test("Node's fetch, https and http2 go through it", async () => {
  const { node, value, sent } = await setUp();
  const { stdout, stderr } = await node(`(async () => {
    const [url, headers, https] = ["https://api.example.test/", { authorization: process.env.KEY }, require("https")];
    const { text } = require("stream/consumers");
    console.log(await (await fetch(url, { headers })).text());
    console.log(await new Promise((done) => https.get(url, { headers, agent: new https.Agent() }, (reply) => done(text(reply)))));
    const session = require("http2").connect(url);
    console.log(await text(session.request(headers)));
    session.close();
  })()`);
  expect([stdout, stderr]).toEqual(["ok\nok\nok", ""]);
  expect(sent()).toEqual([value, value, value]);
});
