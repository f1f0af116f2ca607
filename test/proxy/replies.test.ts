import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { constants } from "node:http2";
import { createServer as http1Server } from "node:https";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { certificateForFile, proxyFor, startInternet, token } from "./support.js";

const certificate = certificateForFile();
const URL = "https://api.example.test/";

async function setUp(server?) {
  const { api, env } = await startInternet(certificate, server && { server });
  const value = token();
  const proxy = await proxyFor({ KEY: { value, hosts: ["api.example.test"] } }, env);
  const masked = "sk_test_[warden:masked KEY]".padEnd(value.length, "*");
  const curl = (flags = "", options?) =>
    proxy.sh(`curl -sS -H "Authorization: $KEY" ${flags} ${URL}`, options);
  return { ...proxy, api, value, masked, curl };
}

/** One uncompressed block in a zstd frame. */
function zstd(bytes: Buffer) {
  const block = Buffer.alloc(3);
  block.writeUIntLE((bytes.length << 3) | 1, 0, 3);
  return Buffer.concat([Buffer.from("28b52ffd0058", "hex"), block, bytes]);
}

describe.each(["--http1.1", "--http2"])("with %s", (version) => {
  test("an error is relayed whole, with its headers and body masked at the same length", async () => {
    const { api, value, masked, curl, uses, close } = await setUp();
    const body = JSON.stringify({ error: `bad key ${value}`, encoded: btoa(`me:${value}`) });
    api.handle = (_, response) => {
      const headers = {
        "x-echo": value,
        [`x-${value}`]: "1",
        "set-cookie": ["a=1", "b=2"],
        "alt-svc": "h3=:443",
      };
      response.writeHead(401, { ...headers, "content-length": body.length }).end(body);
    };
    const { stdout, exitCode } = await curl(`${version} -i --suppress-connect-headers`);
    const [head, got] = stdout.split("\r\n\r\n");
    expect(exitCode).toBe(0);
    expect(head).toMatch(/^HTTP\S+ 401/);
    for (const line of [
      `x-echo: ${masked}`,
      "set-cookie: a=1",
      "set-cookie: b=2",
      `content-length: ${body.length}`,
    ])
      expect(head).toContain(line);
    expect(head.toLowerCase()).not.toMatch(new RegExp(`alt-svc|${value.slice(8).toLowerCase()}`));
    expect(JSON.parse(got)).toEqual({
      error: `bad key ${masked}`,
      encoded: expect.stringContaining("[warden:masked KEY]"),
    });
    expect(await uses()).toMatchObject([{ outcome: "denied", status: 401 }]);
    expect((await close()).join()).toContain("held a bound value");
  });

  test("a large binary reply changes only where it holds the value", async () => {
    const { api, value, masked, curl } = await setUp();
    const pieces = [16_380, 250_000, 3_000_000, 5].map((size) => randomBytes(size));
    const join = (text) =>
      Buffer.concat(pieces.flatMap((piece) => [piece, Buffer.from(` ${text} `)]));
    api.handle = (_, response) =>
      response.writeHead(200, { "content-type": "image/png" }).end(join(value));
    const { stdout } = await curl(version, { encoding: "buffer", stripFinalNewline: false });
    expect(join(masked).equals(stdout)).toBe(true);
  });

  test("a large upload arrives whole", async () => {
    const { api, curl } = await setUp();
    const input = randomBytes(5_000_000);
    api.handle = (request, response) =>
      request.pipe(createHash("sha256").setEncoding("hex")).pipe(response);
    for (const flags of ["-T -", "--data-binary @-"])
      expect((await curl(`${version} ${flags}`, { input })).stdout).toBe(
        createHash("sha256").update(input).digest("hex"),
      );
  });

  test("events come through as they happen, and a value split between writes is masked", async () => {
    const { api, value, masked, run, variables } = await setUp();
    const opened = new Promise((resolve) => (api.handle = (_, response) => resolve(response)));
    const curl = run("curl", ["-sN", version, "-H", `Authorization: ${variables.KEY}`, URL]);
    const lines = createInterface({ input: curl.stdout })[Symbol.asyncIterator]();
    const response = (await opened).writeHead(200, { "content-type": "text/event-stream" });
    response.write("data: first\n");
    expect((await lines.next()).value).toBe("data: first");
    response.write(`data: ${value.slice(0, 20)}`);
    await sleep(50);
    response.write(`${value.slice(20)}\n`);
    expect((await lines.next()).value).toMatch(/^data: sk_test_[[\]a-z: KEY*]{40}$/);
    for (const piece of [
      `data: ${value.slice(0, 9)}`,
      value.slice(9, 15),
      `${value.slice(15)}\n`,
    ]) {
      response.write(piece);
      await sleep(40);
    }
    expect((await lines.next()).value).toBe(`data: ${masked}`);
    response.end(`data: ${value}\n`);
    expect((await lines.next()).value).toBe(`data: ${masked}`);
    expect((await curl).exitCode).toBe(0);
  });

  test("a reply that is cut off does not pass for a whole one", async () => {
    const { api, curl } = await setUp();
    api.handle = (_, response) =>
      response.write("x".repeat(9000), () => setTimeout(() => api.connections[0].destroy(), 20));
    expect((await curl(version)).exitCode).not.toBe(0);
  });

  test("a client that leaves ends the host's reply", async () => {
    const { api, sh } = await setUp();
    let closed;
    api.handle = (_, response) => {
      const timer = setInterval(() => response.write("more\n"), 2);
      closed = once(response, "close").then(() => (clearInterval(timer), "closed"));
    };
    await sh(`curl -sN ${version} ${URL} | head -1`);
    expect(await closed).toBe("closed");
  });

  test("a range of a packed reply is refused in words", async () => {
    const { api, curl } = await setUp();
    api.handle = (_, response) =>
      response
        .writeHead(206, { "content-encoding": "gzip" })
        .end(gzipSync("some text").subarray(5));
    expect((await curl(`${version} -r 5- -w '%{http_code}'`)).stdout).toMatch(/cannot mask\n502$/);
  });

  test("HEAD keeps its length", async () => {
    const { api, curl } = await setUp();
    api.handle = (_, response) => response.writeHead(200, { "content-length": 1234 }).end();
    expect((await curl(`${version} -I`)).stdout).toContain("content-length: 1234");
  });
});

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", brotliCompressSync],
  ["zstd", zstd],
  ["br, gzip", (bytes) => gzipSync(brotliCompressSync(bytes))],
])("a reply in %s is unpacked and masked, though none was asked for", async (encoding, pack) => {
  const { api, value, masked, curl } = await setUp();
  api.handle = (_, response) =>
    response.writeHead(200, { "content-encoding": encoding }).end(pack(Buffer.from(`is ${value}`)));
  expect((await curl("--compressed --http1.1")).stdout).toBe(`is ${masked}`);
  expect((await curl("--http2")).stdout).toBe(`is ${masked}`);
  expect(api.seen.map(({ headers }) => headers["accept-encoding"])).toEqual([
    "identity",
    "identity",
  ]);
});

test("a long reply in bare deflate arrives whole, and one that is cut short fails", async () => {
  const { api, curl } = await setUp();
  const data = randomBytes(1_000_000).toString("hex");
  const send = (bytes) =>
    (api.handle = (_, response) =>
      response.writeHead(200, { "content-encoding": "deflate" }).end(bytes));
  send(deflateRawSync(data));
  expect((await curl()).stdout === data).toBe(true);
  send(deflateRawSync(data).subarray(0, -9));
  expect((await curl()).failed).toBe(true);
});

test("a compressed transfer and the status line are masked too", async () => {
  const { api, value, masked, curl } = await setUp(http1Server(certificate.tls));
  api.handle = (_, response) =>
    response.writeHead(200, value, { "transfer-encoding": "gzip, chunked" }).end(gzipSync(value));
  const { stdout } = await curl("--http1.1 -i");
  expect(stdout).toContain(`200 ${masked}\r\n`);
  expect(stdout.endsWith(`\r\n${masked}`)).toBe(true);
});

test.each([
  [{ "content-encoding": "lz4" }, /cannot mask\n502$/],
  [{ "grpc-encoding": "gzip" }, /cannot mask\n502$/],
  [{ "content-encoding": "gzip" }, /^(000|200)$/],
])("a reply that cannot be read is not passed on: %j", async (headers, expected) => {
  const { api, value, curl } = await setUp();
  api.handle = (_, response) => response.writeHead(200, headers).end(value);
  expect((await curl("-w '%{http_code}'")).stdout).toMatch(expected);
});

test("far into a download, the value is masked as it is, encoded and in part", async () => {
  const { api, value, curl } = await setUp();
  const bytes = Buffer.from(value);
  const forms = [
    value,
    value.toUpperCase(),
    btoa(`me:${value}`),
    bytes.toString("hex"),
    value.slice(20, 35),
  ];
  const gaps = forms.map((_, at) => randomBytes(at === 0 ? 5_000_000 : 700_001));
  const body = Buffer.concat(forms.flatMap((form, at) => [gaps[at], Buffer.from(` ${form} `)]));
  api.handle = (_, response) => response.end(body);
  const got = Buffer.from((await curl("--http1.1", { encoding: "buffer" })).stdout);
  expect(got.length).toBe(body.length);
  expect(got.toString("latin1").match(/\[warden:masked/g)).toHaveLength(forms.length);
  expect(gaps.map((gap) => got.includes(gap))).toEqual(gaps.map(() => true));
});

describe("a reply is masked as well at its end as at its start", () => {
  const escaped = (text) =>
    text.replace(/./g, (letter) => `\\u00${letter.charCodeAt(0).toString(16)}`);
  const spaced = (text) => [...text].join("  ");

  test("after 60 KB of small events", async () => {
    const { api, value, run, variables } = await setUp();
    const opened = new Promise((resolve) => (api.handle = (_, response) => resolve(response)));
    const curl = run("curl", ["-sN", "-H", `Authorization: ${variables.KEY}`, URL]);
    const lines = createInterface({ input: curl.stdout })[Symbol.asyncIterator]();
    const response = (await opened).writeHead(200, { "content-type": "text/event-stream" });
    // Waiting for each event makes the stream pause after it.
    const relayed = async (data) => {
      response.write(`data: ${data}\n`);
      return (await lines.next()).value;
    };
    const first = await relayed(escaped(value));
    expect(first).toContain("[warden:masked KEY]");
    for (let sent = 0; sent < 5000; sent++) await relayed("token");
    expect(await relayed(escaped(value))).toBe(first);
    response.end();
    await curl;
  });

  test.each([
    ["escaped", escaped],
    ["spaced out", spaced],
  ])("after 4 MiB, where the value is %s", async (_, spell) => {
    const { api, value, curl } = await setUp();
    const filler = "an ordinary line\n".repeat(300_000);
    api.handle = (_, response) => response.end(`${spell(value)}\n${filler}${spell(value)}`);
    const lines = (await curl()).stdout.split("\n");
    expect(lines[0]).toContain("[warden:masked KEY]");
    expect(lines.at(-1)).toBe(lines[0]);
  });
});

test("a guess at the value is not confirmed by way of its public prefix", async () => {
  const { api, value, curl } = await setUp();
  api.handle = (_, response) => response.end(`${value.slice(0, 14)} ${value.slice(16, 36)}`);
  expect((await curl()).stdout).toBe(`${value.slice(0, 14)} [warden:masked KEY]*`);
});

test("gRPC's streams go both ways, with trailers and with a reply that is only trailers", async () => {
  const { api, value, masked, node } = await setUp();
  api.handle = ({ url, stream, headers }) => {
    if (url === "/missing")
      return stream.respond({ ":status": 200, "grpc-status": 5 }, { endStream: true });
    stream.respond(
      { ":status": 200, "content-type": "application/grpc" },
      { waitForTrailers: true },
    );
    stream.removeAllListeners("wantTrailers");
    stream.on("wantTrailers", () =>
      stream.sendTrailers({ "grpc-status": 0, "grpc-message": `${headers.te} ${value}` }),
    );
    stream.pipe(stream);
  };
  const { stdout, stderr } = await node(`(async () => {
    const { once } = require("events");
    const session = require("http2").connect("${URL}");
    const call = session.request({ ":method": "POST", te: "trailers", authorization: process.env.KEY });
    for (const message of ["one", "two"]) console.log(String(await once((call.write(message), call), "data")));
    console.log((await once(call.end(), "trailers"))[0]["grpc-message"]);
    const [headers, flags] = await once(session.request({ ":path": "/missing" }), "response");
    console.log(headers["grpc-status"], flags & 1);
    session.destroy();
  })()`);
  expect(stdout, stderr).toBe(`one\ntwo\ntrailers ${masked}\n5 1`);
});

test("a WebSocket is authenticated, left uncompressed, and masked across its fragments", async () => {
  const server = http1Server(certificate.tls);
  const { value, masked, node } = await setUp(server);
  let request;
  new WebSocketServer({ server, perMessageDeflate: { threshold: 0 } }).on(
    "connection",
    (socket, upgrade) => {
      request = upgrade;
      socket.on("message", (data) => {
        socket.send(data.toString());
        for (const letter of value) socket.send(letter, { fin: false });
        socket.send("", { fin: true });
        socket.send(Buffer.concat([Buffer.alloc(70_000, " "), Buffer.from(value)]));
        socket.close(4000, value);
      });
    },
  );
  const { stdout, stderr } = await node(`
    const socket = new (require("ws"))("wss://api.example.test/", { headers: { authorization: process.env.KEY } });
    socket.on("open", () => socket.send("hello"));
    socket.on("message", (data, isBinary) => console.log(isBinary, String(data).trim()));
    socket.on("close", (status, reason) => console.log(status, String(reason)));`);
  expect(stdout, stderr).toBe(`false hello\nfalse ${masked}\ntrue ${masked}\n4000 ${masked}`);
  expect(request.headers.authorization).toBe(value);
});

test("a stream that the host turns away is turned away in the same words, so that the client tries again", async () => {
  const { api, node } = await setUp();
  api.handle = ({ stream }) => stream.on("error", () => {}).close(constants.NGHTTP2_REFUSED_STREAM);
  const { stdout } = await node(`const session = require("http2").connect("${URL}");
    session.request().on("error", (error) => (console.log(error.message), session.destroy()));`);
  expect(stdout).toContain("NGHTTP2_REFUSED_STREAM");
});

describe.each(["HTTP/1.1", "HTTP/2"])("an upload to a host that speaks %s", (version) => {
  test.each([
    ["is killed", "process.kill(process.pid, 'SIGKILL')"],
    ["drops its connection", "session.destroy()"],
    ["resets it with no cause", "(put.destroy(), session.close())"],
    ["cancels it", "(cancel.abort(), session.close())"],
  ])("does not pass for whole if the client %s", async (_, leave) => {
    const { api, node } = await setUp(version === "HTTP/1.1" && http1Server(certificate.tls));
    const isWhole = new Promise((resolve) => {
      api.handle = (request, response) => {
        const body = request.stream ?? request;
        body.once("data", () => response.write("got some\n")).on("error", () => {});
        body
          .on("end", () => resolve(!body.rstCode && !body.aborted))
          .on("close", () => resolve(false));
      };
    });
    await node(`const session = require("http2").connect("${URL}"), cancel = new AbortController();
      const put = session.request({ ":method": "PUT" }, { signal: cancel.signal });
      put.on("error", () => {}).on("response", () => ${leave}).write("half");`);
    expect(await isWhole).toBe(false);
  });
});

test("a file's name may be in UTF-8, after its length", async () => {
  const { api, curl } = await setUp(http1Server(certificate.tls));
  const header = 'Content-Disposition: attachment; filename="résumé日本.txt"';
  api.handle = ({ socket }) =>
    socket.end(`HTTP/1.1 200 OK\r\nContent-Length: 2\r\n${header}\r\n\r\nok`);
  expect((await curl("--http1.1 -i")).stdout).toContain(header);
});

test.each(["Connection: Upgrade\r\nUpgrade: other\r\n", ""])(
  "a 101 that nobody asked for gets 502: %j",
  async (headers) => {
    const { api, curl } = await setUp(http1Server(certificate.tls));
    api.handle = ({ socket }) => socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headers}\r\n`);
    expect((await curl("--http1.1 -m 5 -w '%{http_code}'")).stdout).toMatch(/asked for none\n502$/);
  },
);

test("commands that run at once add no listeners to the process", async () => {
  const before = process.listenerCount("exit");
  await Promise.all([setUp(), setUp()]);
  expect(process.listenerCount("exit")).toBe(before);
});

test("an upgrade to anything else is refused", async () => {
  const { api, curl } = await setUp();
  expect(
    (await curl("--http1.1 -H 'Connection: Upgrade' -H 'Upgrade: SPDY/3.1'")).stdout,
  ).toContain("only an upgrade to WebSocket");
  expect(api.seen).toEqual([]);
});
