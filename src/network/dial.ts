// Opens connections, directly or through the user's proxy. No failure quotes what a peer sent.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import { connect, type Socket } from "node:net";
import { unescape } from "node:querystring";
import type { TLSSocket } from "node:tls";
import { WardenError } from "../model/errors.js";
import { addressOf } from "../model/hosts/hosts.js";
import { errorCode } from "../os/files.js";
import type { Env } from "../os/folders.js";
import type { Header } from "./headers.js";
import { bareHostname, portOf, standardProxyFor } from "./proxy.js";
import type { TlsConnector, TlsSettings, TlsTerms } from "./tls.js";

export interface Endpoint {
  name: string;
  port: number;
}

export interface DialerOptions {
  /** Is given each socket, so that its owner can close it. */
  hold?: (socket: Socket) => unknown;
  /** In place of HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
  proxyFor?: (url: URL) => URL | undefined;
  /** A Unix socket that stands for every host. */
  socketPath?: string;
  /** For each stage of connecting. */
  timeoutMs?: number;
  tls?: TlsSettings;
}

const CONNECT_MS = 30_000;
const ROOT_HINT = "name its root in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE";
const SOCKET_OPTIONS = {
  noDelay: true,
  allowHalfOpen: true,
  keepAlive: true,
  keepAliveInitialDelay: 30_000,
};

/** `reason` is the system's error code, or PROXY if a proxy refused the tunnel. */
export class NoConnection extends WardenError {
  constructor(
    readonly reason: string | undefined,
    message: string,
    hint: string,
  ) {
    super("unreachable", message, hint);
  }
}

/** The code behind a failure to connect, or behind a later one. */
export function reasonOf(error: unknown): string | undefined {
  return error instanceof NoConnection ? error.reason : errorCode(error);
}

export function unreachable(endpoint: Endpoint, error: unknown): WardenError {
  if (error instanceof WardenError) return error;
  const code = errorCode(error);
  const message = `${addressOf(endpoint)} could not be reached (${code ?? "connection lost"})`;
  return new NoConnection(code, message, "check the host, the network and HTTPS_PROXY");
}

export const endpointOf = (url: URL): Endpoint => ({ name: bareHostname(url), port: portOf(url) });

export const httpsUrlOf = (endpoint: Endpoint): URL => new URL(`https://${addressOf(endpoint)}`);

/** The header for the user and password in a URL. */
export function basicLogin(name: string, { username, password }: URL): Header[] {
  if (!username && !password) return [];
  return [[name, `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString("base64")}`]];
}

export const proxyLogin = (proxy: URL): Header[] => basicLogin("Proxy-Authorization", proxy);

export class Dialer {
  #tls: Promise<TlsConnector> | undefined;

  constructor(
    private readonly env: Env,
    private readonly options: DialerOptions = {},
  ) {}

  proxyFor(url: URL): URL | undefined {
    const { proxyFor } = this.options;
    return proxyFor ? proxyFor(url) : standardProxyFor(url, this.env);
  }

  async direct(endpoint: Endpoint): Promise<Socket> {
    const { socketPath } = this.options;
    const where = socketPath ? { path: socketPath } : { host: endpoint.name, port: endpoint.port };
    const socket = connect({ ...where, ...SOCKET_OPTIONS });
    await this.#awaitEvent(socket, "connect").catch((error: unknown) => {
      throw unreachable(endpoint, error);
    });
    return socket;
  }

  /** A connection to the proxy itself. The TLS settings are for the host, and do not apply here. */
  toProxy(proxy: URL): Promise<Socket> {
    const endpoint = endpointOf(proxy);
    if (proxy.protocol === "http:") return this.direct(endpoint);
    const dialer = new Dialer(this.env, { ...this.options, tls: undefined });
    return dialer.secure(() => this.direct(endpoint), endpoint);
  }

  /** Opens a tunnel through the user's proxy, or connects directly if there is none for the host. */
  async open(endpoint: Endpoint): Promise<Socket> {
    const proxy = this.proxyFor(httpsUrlOf(endpoint));
    if (!proxy) return this.direct(endpoint);
    const address = addressOf(endpoint);
    const socket = await this.toProxy(proxy);
    const request = http.request({
      createConnection: () => socket,
      method: "CONNECT",
      path: address,
      headers: { host: address, ...Object.fromEntries(proxyLogin(proxy)) },
    });
    const answer = await this.inTime(socket, once(request.end(), "connect")).catch(
      (error: unknown) => {
        throw unreachable(endpointOf(proxy), error);
      },
    );
    const [{ statusCode = 0 }, , early] = answer as [IncomingMessage, Socket, Buffer];
    if (early.length > 0) socket.unshift(early);
    if (statusCode === 200) return socket;
    socket.destroy();
    const message = `the proxy in HTTPS_PROXY answered ${statusCode} for ${address}`;
    throw new NoConnection("PROXY", message, "check its login, and that it allows that host");
  }

  /**
   * Starts TLS on the connection that `open` gives, and resolves once the host is verified. `open`
   * is called a second time if the roots that were tried first do not vouch for the host.
   */
  async secure(
    open: () => Promise<Socket>,
    endpoint: Endpoint,
    terms: TlsTerms = {},
  ): Promise<TLSSocket> {
    const connector = await this.#tlsConnector();
    const url = httpsUrlOf(endpoint);
    const { socket, hasAllRoots } = connector.start(await open(), url, terms);
    try {
      await this.#awaitEvent(socket, "secureConnect");
      return socket;
    } catch (error) {
      if (!(socket.authorizationError as unknown)) throw unreachable(endpoint, error);
      if (!hasAllRoots) {
        connector.useAllRootsFor(url);
        return this.secure(open, endpoint, terms);
      }
      const code = errorCode(error);
      const message = `the certificate of ${addressOf(endpoint)} is not trusted (${code ?? "?"}), so nothing was sent`;
      throw new NoConnection(code, message, terms.hint ?? ROOT_HINT);
    }
  }

  /** Parses now the roots that a connection to the host will need. */
  async prepare(endpoint: Endpoint): Promise<void> {
    (await this.#tlsConnector()).rootsFor(httpsUrlOf(endpoint));
  }

  /** Ends the connection if a stage of setting it up takes too long. */
  inTime<T>(socket: Socket, stage: Promise<T>): Promise<T> {
    const giveUp = (): unknown => socket.destroy(Object.assign(new Error(), { code: "ETIMEDOUT" }));
    const timer = setTimeout(giveUp, this.options.timeoutMs ?? CONNECT_MS);
    return stage.finally(() => clearTimeout(timer));
  }

  #tlsConnector(): Promise<TlsConnector> {
    this.#tls ??= import("./tls.js").then(
      ({ TlsConnector }) => new TlsConnector(this.env, this.options.tls),
    );
    return this.#tls;
  }

  #awaitEvent(socket: Socket, event: string): Promise<void> {
    this.options.hold?.(socket);
    const happened = new Promise<void>((resolve, reject) => {
      socket.once(event, resolve).on("error", reject);
      socket.once("close", () => reject(new Error()));
    });
    return this.inTime(socket, happened);
  }
}
