// Hosts that send what no sound one would. An exception that escapes the proxy fails the run.
import { once } from "node:events";
import { createServer as http1Server } from "node:https";
import { createServer as tcpServer } from "node:net";
import { PassThrough, Readable } from "node:stream";
import { createServer as tlsServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { Secret } from "../../src/model/secret.js";
import { maskedFrames } from "../../src/proxy/https/websocket.js";
import { encode } from "../../src/proxy/postgres/messages.js";
import { int32 } from "../../src/proxy/reader.js";
import { ReplyMasking } from "../../src/proxy/reply-masking.js";
import { madeUp } from "../support/sandbox.js";
import { ENDLESS_COPIES, frame, hex, mutated, seeded } from "../os/zstd/support.js";
import { listen } from "./hosts.js";
import { certificateForFile, proxyFor, startInternet, token } from "./support.js";

const certificate = certificateForFile();
const URL = "https://api.example.test/";
const CURL_TIMED_OUT = 28;

async function setUp(server?) {
  const { api, env } = await startInternet(certificate, server && { server });
  const proxy = await proxyFor({ KEY: { value: token(), hosts: ["api.example.test"] } }, env);
  const curl = (flags = "", url = URL) =>
    proxy.sh(`curl -sS -m 20 -H "Authorization: $KEY" ${flags} '${url}'`);
  return { ...proxy, api, curl };
}

/** Sends `bytes` over and over, and resolves when the other side hangs up. */
function flood(sink, bytes: Buffer) {
  const batch = Buffer.concat(Array(Math.ceil(16_384 / bytes.length)).fill(bytes));
  const source = new Readable({ read: () => setImmediate(() => source.push(batch)) });
  source.pipe(sink.on("error", () => undefined));
  return new Promise((resolve) => sink.on("close", resolve));
}

test.each([
  ["asks for endless copies", ENDLESS_COPIES],
  ["asks for a window of 128 MiB", frame(27)],
  ["has a wrong checksum", hex("28b52ffd 04 00 090000 61 00000000")],
])("zstd that %s is cut off, and the next request is served", async (_, bytes) => {
  const { api, curl } = await setUp();
  api.handle = (_, response) => response.writeHead(200, { "content-encoding": "zstd" }).end(bytes);
  for (const version of ["--http1.1", "--http2"])
    expect([0, CURL_TIMED_OUT]).not.toContain((await curl(version)).exitCode);
  api.handle = (_, response) => response.end("ok");
  expect((await curl()).stdout).toBe("ok");
});

test("zstd that never ends is dropped when the client leaves", async () => {
  const { api, curl } = await setUp();
  let dropped;
  api.handle = (_, response) =>
    (dropped = flood(response.writeHead(200, { "content-encoding": "zstd" }), frame(17)));
  expect((await curl("--http1.1 -m 2")).exitCode).toBe(CURL_TIMED_OUT);
  await dropped;
});

test("a WebSocket message of endless fragments ends the connection", async () => {
  const server = http1Server(certificate.tls).on("upgrade", (_, socket) => {
    socket.write("HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n\x01\x01a");
    flood(socket, hex("00 01 61"));
  });
  const { curl } = await setUp(server);
  const { exitCode, stdout } = await curl(
    "--http1.1 -i -H 'Connection: Upgrade' -H 'Upgrade: websocket'",
  );
  expect(stdout).toContain("HTTP/1.1 101");
  expect(exitCode).not.toBe(CURL_TIMED_OUT);
});

test("a long WebSocket message is masked in turns with other work, and keeps its place", async () => {
  const value = token();
  const masking = new ReplyMasking(
    [{ value, toMask: [{ name: "KEY", secret: new Secret(value) }] }],
    () => undefined,
  );
  const host = new PassThrough();
  const frames = [];
  const client = maskedFrames(host, masking).on("data", (frame) => frames.push(frame));
  const long = Buffer.from(`${value} `.repeat(20_000));
  host.end(
    Buffer.concat([
      hex("817f 00000000"),
      int32(long.length),
      long,
      hex("8103"),
      Buffer.from("end"),
    ]),
  );
  await new Promise(setImmediate);
  expect(frames).toHaveLength(0);
  await once(client, "close");
  const received = Buffer.concat(frames).toString("latin1", 10);
  expect([received.includes(value.slice(8)), received.slice(long.length)]).toEqual([
    false,
    "\x81\x03end",
  ]);
});

test("an HTTP/2 host that names endless origins is dropped", async () => {
  const { api, curl } = await setUp();
  api.handle = ({ stream: { session } }) => {
    for (let at = 0; at < 2000; at++) session.origin(`https://${at}.example.test`);
  };
  expect((await curl("--http2 -w '%{http_code}'")).stdout).toMatch(/502$/);
});

test("a 101 that nobody asked for, from a host that is not bound, gets 502", async () => {
  const host = await listen(
    tcpServer((socket) =>
      socket.once("data", () =>
        socket.write("HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: other\r\n\r\n"),
      ),
    ),
  );
  onTestFinished(host.stop);
  const { curl } = await setUp();
  const flags = `--noproxy '' -x "$HTTPS_PROXY" -w '%{http_code}'`;
  expect((await curl(flags, `http://127.0.0.1:${host.port}/`)).stdout).toMatch(/502$/);
});

test.each([
  ["notices", encode("R", int32(0)), encode("N", "Mwait\0\0")],
  ["challenges", "", encode("R", int32(5), "salt")],
])("a PostgreSQL login of endless %s is given up", async (_, opening, message) => {
  const host = await listen(
    tcpServer((socket) => (socket.resume().write(opening), flood(socket, message))),
  );
  onTestFinished(host.stop);
  const address = `127.0.0.1:${host.port}`;
  const value = `postgres://app:${madeUp()}@${address}/db?sslmode=disable`;
  const { node } = await proxyFor({ DATABASE_URL: { value, hosts: [`postgres://${address}`] } });
  const { stdout } = await node(`
    const options = { connectionString: process.env.DATABASE_URL, connectionTimeoutMillis: 20000 };
    new (require("pg").Client)(options).connect().catch((error) => console.log(error.message));`);
  expect(stdout).toContain("does not finish the login");
});

const http2Frame = (type: number, flags: number, stream: number, body: string) =>
  Buffer.concat([
    int32(hex(body).length).subarray(1),
    Buffer.of(type, flags),
    int32(stream),
    hex(body),
  ]);

const HTTP1_REPLY = Buffer.from(
  "HTTP/1.1 103 Hints\r\nLink: a\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nA: b\r\n\r\n2\r\nok\r\n0\r\nSum: abc\r\nMore: d\r\n\r\n",
);
/** Settings, a 200 with one header, data, a ping, a trailer and a goodbye. */
const HTTP2_REPLY = Buffer.concat([
  http2Frame(4, 0, 0, "0003 00000064"),
  http2Frame(1, 4, 1, "08 03 323030 00 01 61 01 62"),
  http2Frame(0, 0, 1, "6f6b"),
  http2Frame(6, 0, 0, "0000000000000000"),
  http2Frame(1, 5, 1, "00 03 73756d 03 616263"),
  http2Frame(7, 0, 0, "00000001 00000000"),
]);

test.each([
  ["--http1.1", "http/1.1", HTTP1_REPLY],
  ["--http2", "http/1.1", HTTP1_REPLY],
  ["--http2", "h2", HTTP2_REPLY],
])("curl %s gets an end to each mutated reply in %s", async (version, protocol, reply) => {
  const below = seeded(1);
  const server = tlsServer(
    { ...certificate.tls, ALPNProtocols: [protocol], noDelay: true },
    (socket) =>
      socket.on("error", () => undefined).once("data", () => socket.end(mutated(reply, below))),
  );
  const { sh } = await setUp(server);
  const rounds = 60;
  const { stdout } = await sh(
    `curl -s -m 10 ${version} -o /dev/null -w '%{exitcode}\n' '${URL}[1-${rounds}]'`,
  );
  expect(stdout.split("\n")).toContain("0");
  expect(stdout.split("\n")).not.toContain(String(CURL_TIMED_OUT));
});
