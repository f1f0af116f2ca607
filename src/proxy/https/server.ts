// An HTTPS proxy on loopback. It reads only what goes to the hosts that its owner serves, and tunnels the rest.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { addressOf, type Host, parseDestination } from "../../model/hosts/hosts.js";
import { HttpClient } from "../../network/client.js";
import { Dialer } from "../../network/dial.js";
import { type Exchange, http1Exchange, upgradeExchange } from "../../network/exchange.js";
import { forward } from "../../network/forward.js";
import { MAX_HEADER_BYTES } from "../../network/messages.js";
import { proxyUrl } from "../../network/proxy.js";
import type { Env } from "../../os/folders.js";
import { CHAINED_VARIABLES } from "../caller-side.js";
import { LOOPBACK, type ProxyGroup, splice } from "../group.js";
import { isSameText } from "../placeholder.js";
import { answerFailure, answerInWords } from "./answers.js";
import { Authority } from "./authority.js";
import type { Interceptor, ServedHost } from "./interceptor.js";
import { NO_ANSWER_HEADER } from "./preload.js";

const USER = "warden";
/** Under a wildcard, a client can name any number of hosts. */
const MOST_HOSTS = 1000;
const WHOLE_URL = /^(https?):\/\/([^/?#]+)\/?(.*)$/i;

export interface ServedHosts {
  /** All that the authority may vouch for. A name may start with `*.`. */
  names: readonly string[];
  /** Undefined for a host that is not served. */
  serve(destination: Host, dialer: Dialer): ServedHost | undefined;
}

interface Interception {
  host: ServedHost;
  /** Made at the first CONNECT. */
  interceptor?: Interceptor;
}

/**
 * The HTTPS_PROXY that warden sets hides the user's ALL_PROXY from the command, so warden goes
 * through that one itself. Throws for a proxy that it cannot use, such as SOCKS.
 */
function withInheritedProxy(env: Env): Env {
  const name = CHAINED_VARIABLES.find((each) => env[each]);
  return name ? { ...env, HTTPS_PROXY: proxyUrl(name, env[name] ?? "").href } : env;
}

export class HttpsProxy {
  readonly #server = createServer({
    requestTimeout: 0,
    keepAliveTimeout: 0,
    maxHeaderSize: MAX_HEADER_BYTES,
  });
  readonly authority: Authority;
  readonly #dialer: Dialer;
  readonly #login: string;
  readonly #interceptions = new Map<string, Interception>();
  #hasAdmitted = false;
  #hasRefused = false;

  constructor(
    private readonly hosts: ServedHosts,
    private readonly password: string,
    private readonly group: ProxyGroup,
  ) {
    const env = withInheritedProxy(group.context.env);
    this.#dialer = new Dialer(env, { hold: (socket) => group.hold(socket) });
    this.#login = Buffer.from(`${USER}:${password}`).toString("base64");
    this.authority = new Authority(hosts.names);
    this.#server
      .on("connect", (message, socket, early) => void this.#onConnect(message, socket, early))
      .on("request", (message, response) => void this.#onRequest(message, response));
  }

  /** Returns the value for HTTPS_PROXY. Some clients reject an https:// proxy. */
  async listen(): Promise<string> {
    const port = await this.group.listenOnPort(this.#server);
    return `http://${USER}:${this.password}@${LOOPBACK}:${port}`;
  }

  /** Checks the password, since other users can reach loopback too. Without it, answers 407. */
  #admits({ headers }: IncomingMessage, exchange: Exchange): boolean {
    const login = headers["proxy-authorization"]?.replace(/^basic +/i, "") ?? "";
    if (isSameText(login, this.#login)) {
      this.#hasAdmitted = true;
      return true;
    }
    // git asks once without the password, to learn that it is needed.
    if (!this.#hasRefused)
      this.group.noteUnless(
        () => this.#hasAdmitted,
        "a client did not send the proxy's password, as Java does not; it is in $HTTPS_PROXY",
      );
    this.#hasRefused = true;
    const challenge = ["Proxy-Authenticate", 'Basic realm="warden"'] as const;
    answerInWords(exchange, 407, "this proxy needs its password", challenge);
    return false;
  }

  #interceptionOf(destination: Host): Interception | undefined {
    const key = addressOf(destination);
    const host = !this.#interceptions.has(key) && this.hosts.serve(destination, this.#dialer);
    if (host) {
      if (this.#interceptions.size >= MOST_HOSTS) this.#interceptions.clear();
      this.#interceptions.set(key, { host });
    }
    return this.#interceptions.get(key);
  }

  async #onConnect(message: IncomingMessage, socket: Duplex, early: Buffer): Promise<void> {
    const exchange = upgradeExchange(message, socket, early);
    if (!this.#admits(message, exchange)) return;
    const destination = parseDestination(message.url ?? "");
    if (!destination) {
      answerInWords(exchange, 400, "CONNECT takes a host and a port");
      return;
    }
    const confirm = (): void => {
      if (!(NO_ANSWER_HEADER in message.headers))
        socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    };
    try {
      const served = this.#interceptionOf(destination);
      if (served) {
        // At once, so that the client loads its roots while the certificate is being made.
        confirm();
        const { Interceptor } = await import("./interceptor.js");
        served.interceptor ??= new Interceptor(
          served.host,
          this.authority.issue(destination.name),
          this.group,
        );
        socket.allowHalfOpen = false;
        served.interceptor.take(socket);
        return;
      }
      const tunnel = await this.#dialer.open(destination);
      confirm();
      splice(socket, tunnel);
    } catch (error) {
      answerFailure(exchange, destination, error, this.group);
    }
  }

  /** Some clients, such as axios, send an https:// URL to a proxy in the clear, and leave TLS to it. */
  async #onRequest(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const exchange = http1Exchange(message, response);
    if (!this.#admits(message, exchange)) return;
    const [, scheme = "", authority = "", rest = ""] = WHOLE_URL.exec(message.url ?? "") ?? [];
    const isSecure = scheme.toLowerCase() === "https";
    const address = isSecure || /:\d+$/.test(authority) ? authority : `${authority}:80`;
    const destination = parseDestination(address);
    if (!scheme || !destination) {
      answerInWords(exchange, 400, "this is a proxy, and takes a whole URL");
      return;
    }
    exchange.request.path = `/${rest}`;
    const served = this.#interceptionOf(destination)?.host;
    if (served?.isSecure === isSecure) return served.serve(exchange);
    // Any other host gets the request with no steps, and so with no value.
    exchange.request.authority ||= authority;
    try {
      const client = new HttpClient(new URL(`${scheme}://${authority}`), this.#dialer);
      response.once("close", () => client.close());
      await forward(exchange, [], client);
    } catch (error) {
      answerFailure(exchange, destination, error, this.group);
    }
  }
}
