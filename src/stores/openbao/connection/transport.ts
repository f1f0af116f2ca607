import { addressedTo, HttpClient, type WholeReply } from "../../../network/client.js";
import { Dialer, reasonOf } from "../../../network/dial.js";
import { headerIn } from "../../../network/headers.js";
import type { HttpRequest } from "../../../network/messages.js";
import { proxyUrl, standardProxyFor } from "../../../network/proxy.js";
import type { Env } from "../../../os/folders.js";
import { type Connection, setting } from "./settings.js";

const REDIRECTS = [301, 302, 307];

type Outgoing = Pick<HttpRequest, "method" | "headers" | "body">;

/** A request that got no whole reply. It keeps only a code, so it cannot carry a token. */
export class NoReply extends Error {
  constructor(
    readonly code: string,
    /** The first server answered with a redirect, and the second one failed. */
    readonly redirected = false,
  ) {
    super(code);
  }
}

/** As in the bao CLI, its own proxy variables apply to every address, even one on loopback. */
export function proxyFor(url: URL, env: Env): URL | undefined {
  const own = setting(env, "PROXY_ADDR") ?? setting(env, "HTTP_PROXY");
  return own ? proxyUrl(own.name, own.value) : standardProxyFor(url, env);
}

/** The token may follow a redirect, but never from TLS to plain HTTP. */
export function isDowngrade(from: URL, to: URL): boolean {
  return to.protocol !== "https:" && to.protocol !== from.protocol;
}

/** HTTP as the bao CLI speaks it: with its settings, and one redirect at most. */
export class Transport {
  readonly #clientsByOrigin = new Map<string, Promise<HttpClient>>();

  constructor(
    private readonly connection: Connection,
    private readonly env: Env,
  ) {}

  async send(url: URL, request: Outgoing): Promise<WholeReply> {
    const reply = await this.#sendOnce(url, request, false);
    if (!REDIRECTS.includes(reply.status)) return reply;
    const location = headerIn(reply.headers, "location") ?? "";
    if (!this.connection.followRedirect || !URL.canParse(location, url.href))
      throw new NoReply("REDIRECT");
    const next = new URL(location, url);
    if (isDowngrade(url, next)) throw new NoReply("DOWNGRADE");
    const second = await this.#sendOnce(next, request, true);
    if (REDIRECTS.includes(second.status)) throw new NoReply("REDIRECT");
    return second;
  }

  async #sendOnce(url: URL, request: Outgoing, redirected: boolean): Promise<WholeReply> {
    const opening = this.#clientsByOrigin.get(url.origin) ?? this.#openClient(url);
    this.#clientsByOrigin.set(url.origin, opening);
    const client = await opening;
    const addressed = { ...request, ...addressedTo(url) };
    try {
      return await client.sendAndRead(addressed, this.connection.timeoutMs);
    } catch (error) {
      throw new NoReply(reasonOf(error) ?? "ERROR", redirected);
    }
  }

  async #openClient(url: URL): Promise<HttpClient> {
    const { env, connection } = this;
    const socketPath = url.origin === connection.url.origin ? connection.socketPath : undefined;
    const proxy = socketPath ? undefined : proxyFor(url, env);
    const dialer = new Dialer(env, {
      proxyFor: () => proxy,
      socketPath,
      timeoutMs: connection.timeoutMs,
      tls: url.protocol === "https:" ? (await import("./tls.js")).tlsSettings(env) : undefined,
    });
    return new HttpClient(url, dialer);
  }
}
