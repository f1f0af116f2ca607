// Hosts on loopback, for the tests and the benchmark.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { connect, isIP } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

const NAMES = [
  "localhost",
  "127.0.0.1",
  "*.example.test",
  "*.eu.example.test",
  "*.s3.example.test",
];

/** A root of its own, and a certificate from it for loopback and for names under example.test. */
export function issueCertificate() {
  const folder = mkdtempSync(join(tmpdir(), "warden-roots-"));
  const issue = (name: string, ...args: string[]) =>
    execFileSync(
      "openssl",
      [
        ..."req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(" "),
        ...["-subj", `/CN=Test ${name}`, "-out", `${name}.pem`, "-keyout", `${name}.key`, ...args],
      ],
      { cwd: folder, stdio: "ignore" },
    );
  const names = NAMES.map((name) => `${isIP(name) ? "IP" : "DNS"}:${name}`);
  issue("root", "-addext", "keyUsage=critical,keyCertSign");
  issue(
    "host",
    ...["-CA", "root.pem", "-CAkey", "root.key", "-addext", "basicConstraints=CA:FALSE"],
    ...["-addext", `subjectAltName=${names.join()}`],
  );
  const [cert, key] = ["host.pem", "host.key"].map((name) =>
    readFileSync(join(folder, name), "utf8"),
  );
  return {
    folder,
    root: join(folder, "root.pem"),
    tls: { cert, key },
    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}

/** `connections` are all that it has had. */
export async function listen(server, port = 0) {
  const connections = [];
  server.on("connection", (socket) => connections.push(socket.on("error", () => {})));
  await once(server.listen(port, "127.0.0.1"), "listening");
  const stop = () => (server.close(), connections.forEach((socket) => socket.destroy()));
  return { server, port: server.address().port, connections, stop };
}

/** Speaks HTTP/1.1 and HTTP/2. `seen` are its requests, and `handle` can be replaced. */
export async function startApi(
  tls,
  { port = 0, server = createSecureServer({ ...tls, allowHTTP1: true, noDelay: true }) } = {},
) {
  const api = {
    seen: [],
    handle: (request, response) => void request.resume().on("end", () => response.end("ok")),
    ...(await listen(server, port)),
  };
  server.on("request", (request, response) => {
    api.seen.push(request);
    api.handle(request, response);
  });
  return api;
}

/** A company's proxy, behind which every name is `port` on loopback. So no name is ever looked up. */
export async function startCompanyProxy(port: number) {
  const asked = [];
  const server = createServer(
    (request, response) => (asked.push(request), response.end("through the company")),
  );
  server.on("connect", (request, socket) => {
    asked.push(request);
    if (request.url.startsWith("blocked.")) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true }, () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    socket
      .pipe(upstream)
      .on("error", () => socket.destroy())
      .pipe(socket);
    socket.on("close", () => upstream.destroy());
  });
  const listening = await listen(server);
  return { ...listening, asked, address: `http://127.0.0.1:${listening.port}` };
}
