// The HTTPS proxy of one call. It reads only what goes to a bound host, and tunnels the rest untouched.
import { randomBytes } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import {
  addressOf,
  coversHost,
  type Host,
  hostsIn,
  parseDestination,
} from "../../model/hosts/hosts.js";
import { Secret } from "../../model/secret.js";
import { Dialer, unreachable } from "../../network/dial.js";
import { proxyUrl } from "../../network/proxy.js";
import type { Env } from "../../os/folders.js";
import { CHAINED_VARIABLES, type ProxyGrant } from "../caller-side.js";
import type { ProxiedValue } from "../bound-value.js";
import { isSameText } from "../placeholder.js";
import { LOOPBACK, type ProxyGroup, splice } from "../group.js";
import { Authority } from "./authority.js";
import { answer, type Downstream, http1Client, upgradingClient } from "./downstream.js";
import { BoundHost } from "./exchange.js";
import { Interceptor } from "./interceptor.js";
import { NO_ANSWER_HEADER, PRELOAD_VARIABLE, writePreload } from "./preload.js";
import { trustVariables } from "./trust.js";
import { MAX_HEADER_BYTES } from "./upstream.js";

const USER = "warden";
/** Under a wildcard a client can name hosts without end. */
const MOST_HOSTS = 1000;

export async function startHttpsProxy(
  credentials: ProxiedValue[],
  scope: ProxyGroup,
): Promise<ProxyGrant["https"]> {
  const hosts = hostsIn(
    credentials.flatMap(({ bound }) => bound.routes),
    "https",
  );
  const password = randomBytes(16).toString("hex");
  const proxy = new HttpsProxy(credentials, hosts, password, scope);
  const port = await scope.listenOnPort(proxy.server);
  // Some clients reject an https:// proxy.
  const address = `http://${USER}:${password}@${LOOPBACK}:${port}`;
  Object.assign(scope.variables, trustVariables(proxy.authority.certificate, scope), {
    HTTPS_PROXY: address,
    https_proxy: address,
    [PRELOAD_VARIABLE]: address,
  });
  scope.passwords.push({ name: "PROXY_PASSWORD", secret: new Secret(password) });
  return { hosts, preload: writePreload(hosts, scope) };
}

/** The command's HTTPS_PROXY hides its ALL_PROXY, so that counts here. One that cannot be chained stops the call. */
function withInheritedProxy(env: Env): Env {
  const name = CHAINED_VARIABLES.find((each) => env[each]);
  return name ? { ...env, HTTPS_PROXY: proxyUrl(name, env[name] ?? "").href } : env;
}

class HttpsProxy {
  readonly server = createServer({
    requestTimeout: 0,
    keepAliveTimeout: 0,
    maxHeaderSize: MAX_HEADER_BYTES,
  });
  readonly authority: Authority;
  readonly #env: Env;
  readonly #dialer: Dialer;
  readonly #login: string;
  readonly #boundHosts = new Map<string, { host: BoundHost; interceptor?: Interceptor }>();
  readonly #clients = { admitted: 0, turnedAway: 0 };

  constructor(
    private readonly credentials: readonly ProxiedValue[],
    private readonly hosts: readonly Host[],
    password: string,
    private readonly scope: ProxyGroup,
  ) {
    this.#env = withInheritedProxy(scope.surroundings.env);
    this.#dialer = new Dialer(this.#env, (socket) => scope.hold(socket));
    this.#login = Buffer.from(`${USER}:${password}`).toString("base64");
    this.authority = new Authority(hosts.map(({ name }) => name));
    this.server
      .on("connect", (message, socket, early) => void this.#onConnect(message, socket, early))
      .on("request", (message, response) => void this.#onRequest(message, response));
  }

  /** Other users can reach loopback too. */
  #admits({ headers }: IncomingMessage, client: Downstream): boolean {
    const isAdmitted = isSameText(
      headers["proxy-authorization"]?.replace(/^basic +/i, "") ?? "",
      this.#login,
    );
    this.#clients[isAdmitted ? "admitted" : "turnedAway"]++;
    // git asks once without the password, to learn that it is needed.
    if (!isAdmitted && this.#clients.turnedAway === 1)
      this.scope.noteUnless(
        () => this.#clients.admitted > 0,
        "a client did not send the proxy's password, as Java does not; it is in $HTTPS_PROXY",
      );
    if (!isAdmitted)
      answer(client, 407, "this proxy needs its password", [
        ["Proxy-Authenticate", 'Basic realm="warden"'],
      ]);
    return isAdmitted;
  }

  #bound(destination: Host): { host: BoundHost; interceptor?: Interceptor } | undefined {
    if (!this.hosts.some((host) => coversHost(host, destination))) return undefined;
    const key = addressOf(destination);
    if (!this.#boundHosts.has(key)) {
      if (this.#boundHosts.size >= MOST_HOSTS) this.#boundHosts.clear();
      this.#boundHosts.set(key, {
        host: new BoundHost(destination, this.credentials, this.#dialer, this.scope),
      });
    }
    return this.#boundHosts.get(key);
  }

  async #onConnect(message: IncomingMessage, socket: Duplex, early: Buffer): Promise<void> {
    const client = upgradingClient(message, socket, early);
    if (!this.#admits(message, client)) return;
    const destination = parseDestination(message.url ?? "");
    if (!destination) {
      answer(client, 400, "CONNECT takes a host and a port");
      return;
    }
    const confirm = (): unknown =>
      NO_ANSWER_HEADER in message.headers ||
      socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    try {
      const bound = this.#bound(destination);
      if (bound) {
        // First, so that the client reads its roots while all else is made ready.
        confirm();
        bound.interceptor ??= new Interceptor(
          bound.host,
          this.authority.issue(destination.name),
          this.scope,
        );
        bound.interceptor.take(Object.assign(socket, { allowHalfOpen: false }));
        return;
      }
      const upstream = await this.#dialer.open(destination);
      confirm();
      splice(socket, upstream);
    } catch (error) {
      this.#unreached(client, destination, error);
    }
  }

  /** Some clients, such as axios, send an https:// URL to a proxy in the clear, and leave TLS to it. */
  async #onRequest(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const client = http1Client(message, response);
    if (!this.#admits(message, client)) return;
    const [, scheme = "", authority = "", rest = ""] =
      /^(https?):\/\/([^/?#]+)(.*)$/i.exec(message.url ?? "") ?? [];
    const isSecure = scheme.toLowerCase() === "https";
    const destination = parseDestination(
      isSecure || /:\d+$/.test(authority) ? authority : `${authority}:80`,
    );
    if (!scheme || !destination) {
      answer(client, 400, "this is a proxy, and takes a whole URL");
      return;
    }
    const bound = isSecure && this.#bound(destination);
    if (bound)
      return bound.host.serve({
        ...client,
        request: { ...client.request, target: rest.replace(/^(?!\/)/, "/") },
      });
    try {
      const { passThrough } = await import("./pass-through.js");
      await passThrough(new URL(message.url ?? ""), [message, response], this.#env, this.#dialer);
    } catch (error) {
      this.#unreached(client, destination, error);
    }
  }

  /** Few clients show the body of a failed CONNECT. */
  #unreached(client: Downstream, destination: Host, error: unknown): void {
    if (client.sink.destroyed) return;
    const { message, hint } = unreachable(destination, error);
    this.scope.note(`${message}; ${hint}`);
    answer(client, 502, `${message}; ${hint}`);
  }
}
