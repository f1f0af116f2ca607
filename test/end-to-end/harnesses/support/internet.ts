import { readFileSync } from "node:fs";
import { join } from "node:path";
import { TLSSocket } from "node:tls";
import { execaSync } from "execa";
import { mockServer } from "../../../support/mock-server.js";
import type { Sandbox } from "./leaks.js";
import type { scriptedModel } from "./model.js";

/**
 * A proxy behind which the scripted model answers for these hosts, so that a harness can keep its default address.
 * `plain` lists the URLs that it was asked for without a tunnel, as a request meant for the filter would be.
 */
export async function proxyTo(
  model: Awaited<ReturnType<typeof scriptedModel>>,
  sandbox: Sandbox,
  hosts: string[],
) {
  const [authority, authorityKey, certificate, key] = [
    "ca.pem",
    "ca.key",
    "host.pem",
    "host.key",
  ].map((name) => join(sandbox.root, name));
  const issue = (...args: string[]) =>
    execaSync("openssl", [
      ..."req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(" "),
      ...args,
    ]);
  issue("-subj", "/CN=Test authority", "-out", authority, "-keyout", authorityKey);
  issue(
    ...[
      "-subj",
      "/CN=Test host",
      "-out",
      certificate,
      "-keyout",
      key,
      "-CA",
      authority,
      "-CAkey",
      authorityKey,
    ],
    ...[
      "-addext",
      "basicConstraints=CA:FALSE",
      "-addext",
      `subjectAltName=${hosts.map((host) => `DNS:${host}`)}`,
    ],
  );
  const plain: string[] = [];
  const proxy = await mockServer((request, response) => {
    plain.push(request.url);
    model.listener.emit("request", request, response);
  });
  proxy.listener.on("connect", ({ url }, socket) => {
    socket.on("error", () => {});
    if (!hosts.includes(url.replace(/:443$/, "")))
      return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const secure = new TLSSocket(socket, {
      isServer: true,
      cert: readFileSync(certificate),
      key: readFileSync(key),
    });
    model.listener.emit("connection", secure);
  });
  const trust = { NODE_EXTRA_CA_CERTS: authority, SSL_CERT_FILE: authority };
  return { plain, trust, variables: { HTTP_PROXY: proxy.address, HTTPS_PROXY: proxy.address } };
}
