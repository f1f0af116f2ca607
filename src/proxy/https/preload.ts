import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import type { Endpoint } from "../../network/dial.js";
import { makeFolder, readIfPresent, writeAtomically } from "../../os/files.js";
import { type Env, findFolders } from "../../os/folders.js";
import type { WriteFile } from "./trust.js";

/** Holds the proxy's address for the preload, whatever a program makes of HTTPS_PROXY. */
export const PRELOAD_VARIABLE = "WARDEN_PROXY";
/** On a CONNECT: TLS follows at once, so the proxy must not answer. */
export const NO_ANSWER_HEADER = "warden-no-answer";

/** In the cache if it can be, since a background process may start Node after the command has ended. */
export function writePreload(hosts: readonly Endpoint[], env: Env, write: WriteFile): string {
  const text = preloadFor(hosts);
  const name = `${createHash("sha256").update(text).digest("hex").slice(0, 16)}.cjs`;
  const file = join(findFolders(env).cache, "preloads", name);
  try {
    if (readIfPresent(file)?.toString() === text) return file;
    makeFolder(dirname(file));
    writeAtomically(file, text, { durable: false });
    return file;
  } catch {
    return write("preload.cjs", text);
  }
}

/** Node's `fetch`, `https` and `http2` ignore HTTPS_PROXY, and all of them connect through `tls.connect`. */
function preloadFor(hosts: readonly Endpoint[]): string {
  return `// Leads Node's connections to these hosts through warden's proxy.
"use strict";
const hosts = ${JSON.stringify(hosts.map(({ name, port }) => ({ name, port })))};
// Deno would ask for leave to read the variable, or throw. Its fetch goes by HTTPS_PROXY.
const leave = globalThis.Deno?.permissions.querySync({ name: "env", variable: "${PRELOAD_VARIABLE}" }).state ?? "granted";
const address = leave === "granted" && process.env.${PRELOAD_VARIABLE};
const tls = require("node:tls");
const { connect } = tls;
tls.connect = function (...args) {
  const options = Object.assign({}, ...args.filter((each) => typeof each === "object"));
  const [port, host = options.host] = typeof args[0] === "object" ? [options.port] : args.filter((each) => Object(each) !== each);
  const name = String(host ?? "localhost").toLowerCase().replace(/\\.$/, "");
  const covers = (each) => each.port === Number(port) && (each.name[0] === "*" ? name.endsWith(each.name.slice(1)) : each.name === name);
  if (!address || options.socket || options.path || !hosts.some(covers)) return connect.apply(this, args);
  const proxy = new URL(address);
  const socket = require("node:net").connect({ host: proxy.hostname, port: proxy.port, noDelay: true });
  const login = Buffer.from(proxy.username + ":" + proxy.password).toString("base64");
  const target = (name.includes(":") ? "[" + name + "]" : name) + ":" + port;
  socket.write("CONNECT " + target + " HTTP/1.1\\r\\nProxy-Authorization: Basic " + login + "\\r\\n${NO_ANSWER_HEADER}: 1\\r\\n\\r\\n");
  const secure = connect({ ...options, host: name, port, socket }, args.find((each) => typeof each === "function"));
  return options.timeout ? secure.setTimeout(options.timeout) : secure;
};
if (!globalThis.Deno) require("node:module").syncBuiltinESMExports();
`;
}
