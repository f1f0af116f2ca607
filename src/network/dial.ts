// Connections to a host, directly or through the user's proxy. No failure quotes what a peer sent.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { unescape } from "node:querystring";
import tls, { type SecureContext, type TLSSocket } from "node:tls";
import { WardenError } from "../model/errors.js";
import { addressOf, type Host } from "../model/hosts/hosts.js";
import { errorCode } from "../os/files.js";
import type { Env } from "../os/folders.js";
import { rememberedRoot, rememberRoot, systemAuthorities } from "./authorities.js";
import { isLoopback, standardProxyFor } from "./proxy.js";

type Place = Pick<Host, "name" | "port">;

const CONNECT_MS = 30_000;
const ROOT_HINT = "name its root in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE";
const SOCKET_OPTIONS = {
  noDelay: true,
  allowHalfOpen: true,
  keepAlive: true,
  keepAliveInitialDelay: 30_000,
};

export function unreachable(place: Place, error: unknown): WardenError {
  if (error instanceof WardenError) return error;
  const message = `${addressOf(place)} could not be reached (${errorCode(error) ?? "connection lost"})`;
  return new WardenError("unreachable", message, "check the host, the network and HTTPS_PROXY");
}

const urlOf = (place: Place): URL => new URL(`https://${addressOf(place)}`);

export const isOnLoopback = (place: Place): boolean => isLoopback(urlOf(place));

/** Ends the connection if a step of setting it up takes too long. */
export function inTime<T>(socket: Socket, step: Promise<T>): Promise<T> {
  const timedOut = Object.assign(new Error(), { code: "ETIMEDOUT" });
  const timer = setTimeout(() => socket.destroy(timedOut), CONNECT_MS);
  return step.finally(() => clearTimeout(timer));
}

export interface TlsTerms {
  protocols?: string[];
  /** In PEM. They take the place of the system's. */
  ownRoots?: string;
  /** Counts only with `ownRoots`, since a public authority vouches for anyone under some name. */
  anyName?: boolean;
  /** For a certificate that is not trusted. */
  hint?: string;
}

export class Dialer {
  #roots: SecureContext | undefined;
  readonly #likelyRoots = new Map<string, SecureContext | undefined>();

  /** `hold` is given each socket, so that its owner can close it. */
  constructor(
    private readonly env: Env,
    private readonly hold: <T extends Socket>(socket: T) => T,
  ) {}

  /** Parsing all of the system's roots takes longer than most requests. */
  roots(): SecureContext {
    return (this.#roots ??= tls.createSecureContext({ ca: systemAuthorities(this.env) }));
  }

  async direct(place: Place): Promise<Socket> {
    const socket = connect({ host: place.name, port: place.port, ...SOCKET_OPTIONS });
    return this.#ready(socket, "connect").catch((error: unknown) => {
      throw unreachable(place, error);
    });
  }

  /** Through HTTPS_PROXY, unless NO_PROXY spares the host. */
  async open(place: Place): Promise<Socket> {
    const address = addressOf(place);
    const proxy = standardProxyFor(urlOf(place), this.env);
    if (!proxy) return this.direct(place);
    const isSecure = proxy.protocol === "https:";
    const via = {
      name: proxy.hostname.replace(/^\[|\]$/g, ""),
      port: Number(proxy.port || (isSecure ? 443 : 80)),
    };
    const socket = await (isSecure ? this.secure(() => this.direct(via), via) : this.direct(via));
    const login = [proxy.username, proxy.password].map((part) => unescape(part)).join(":");
    const headers = {
      host: address,
      ...(proxy.username && {
        "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}`,
      }),
    };
    const request = http.request({
      createConnection: () => socket,
      method: "CONNECT",
      path: address,
      headers,
    });
    const [{ statusCode = 0 }, , head] = (await inTime(
      socket,
      once(request.end(), "connect"),
    ).catch((error: unknown) => {
      throw unreachable(via, error);
    })) as [IncomingMessage, Socket, Buffer];
    if (head.length > 0) socket.unshift(head);
    if (statusCode === 200) return socket;
    socket.destroy();
    const message = `the proxy in HTTPS_PROXY answered ${statusCode} for ${address}`;
    throw new WardenError("unreachable", message, "check its login, and that it allows that host");
  }

  /**
   * Nothing is sent until the host's certificate is verified, whatever NODE_TLS_REJECT_UNAUTHORIZED says.
   * `open` is asked again if the root that last vouched for the host no longer does.
   */
  async secure(
    open: () => Promise<Socket>,
    place: Place,
    terms: TlsTerms = {},
  ): Promise<TLSSocket> {
    const { protocols, ownRoots, anyName } = terms;
    const url = urlOf(place);
    const own = ownRoots ? tls.createSecureContext({ ca: ownRoots }) : undefined;
    const likely = own ? undefined : this.#likelyRoot(url);
    const secure = tls.connect({
      socket: Object.assign(await open(), { allowHalfOpen: false }),
      host: place.name,
      servername: isIP(place.name) ? undefined : place.name,
      ALPNProtocols: protocols,
      secureContext: own ?? likely ?? this.roots(),
      rejectUnauthorized: true,
      ...(!own && !likely && { checkServerIdentity: rememberRoot(this.env, url) }),
      ...(own && anyName && { checkServerIdentity: () => undefined }),
    });
    return this.#ready(secure, "secureConnect").catch((error: unknown) => {
      if (!(secure.authorizationError as unknown)) throw unreachable(place, error);
      this.#likelyRoots.set(url.host, undefined);
      if (likely) return this.secure(open, place, terms);
      const message = `the certificate of ${addressOf(place)} is not trusted (${errorCode(error) ?? "?"}), so nothing was sent`;
      throw new WardenError("unreachable", message, terms.hint ?? ROOT_HINT);
    });
  }

  /** Parses now the roots that a connection to the host will need. */
  prepare(place: Place): void {
    if (!this.#likelyRoot(urlOf(place))) this.roots();
  }

  #likelyRoot(url: URL): SecureContext | undefined {
    if (!this.#likelyRoots.has(url.host)) {
      const ca = rememberedRoot(this.env, url);
      this.#likelyRoots.set(url.host, ca.length > 0 ? tls.createSecureContext({ ca }) : undefined);
    }
    return this.#likelyRoots.get(url.host);
  }

  #ready<T extends Socket>(socket: T, event: string): Promise<T> {
    const ready = new Promise<T>((resolve, reject) => {
      this.hold(socket)
        .once(event, () => resolve(socket))
        .once("error", reject)
        .once("close", () => reject(new Error()));
    });
    return inTime(socket, ready);
  }
}
