import http from "node:http";
import { agentFor } from "../../../network/agent.js";
import { errorCode } from "../../../os/files.js";
import type { Env } from "../../../os/folders.js";
import { proxyFor } from "./proxy.js";
import type { Connection } from "./settings.js";

const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const UNKNOWN_AUTHORITY = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/;

export interface Outgoing {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: string | undefined;
}

export interface Incoming {
  status: number;
  headers: http.IncomingHttpHeaders;
  text: string;
}

/** A request with no whole reply. It keeps a code and nothing else, so it cannot carry a token. */
export class NoReply extends Error {
  constructor(
    readonly code: string,
    /** The first server answered, and sent us on. */
    readonly redirected = false,
  ) {
    super(code);
  }
}

/** HTTP as the bao CLI speaks it: one redirect at most, and never from TLS to plain text. */
export class Transport {
  readonly #routes = new Map<string, Promise<http.RequestOptions>>();
  /** Parsing the system's roots takes longer than the rest of a call, so they wait until the likely ones fail. */
  #trustSystem = false;

  constructor(
    private readonly connection: Connection,
    private readonly env: Env,
  ) {}

  async send(request: Outgoing): Promise<Incoming> {
    const reply = await this.#exchange(request, false);
    if (![301, 302, 307].includes(reply.status)) return reply;
    const { location = "" } = reply.headers;
    if (!this.connection.followRedirect || !URL.canParse(location, request.url.href))
      throw new NoReply("REDIRECT");
    const url = new URL(location, request.url);
    if (url.protocol !== "https:" && url.protocol !== request.url.protocol)
      throw new NoReply("DOWNGRADE");
    const second = await this.#exchange({ ...request, url }, true);
    if ([301, 302, 307].includes(second.status)) throw new NoReply("REDIRECT");
    return second;
  }

  async #exchange(request: Outgoing, redirected: boolean): Promise<Incoming> {
    const trustedSystem = this.#trustSystem;
    const key = `${request.url.origin} ${String(trustedSystem)}`;
    const route = this.#routes.get(key) ?? this.#route(request.url);
    this.#routes.set(key, route);
    const options = await route;
    try {
      return await exchange(request, options, this.connection.timeoutMs);
    } catch (error) {
      const code = errorCode(error) ?? "ERROR";
      if (trustedSystem || !UNKNOWN_AUTHORITY.test(code)) throw new NoReply(code, redirected);
      this.#trustSystem = true;
      return this.#exchange(request, redirected);
    }
  }

  async #route(url: URL): Promise<http.RequestOptions> {
    const { socketPath, url: home } = this.connection;
    if (socketPath && url.origin === home.origin)
      return { socketPath, agent: await agentFor(url, undefined) };
    const agent = await agentFor(url, proxyFor(url, this.env));
    if (url.protocol === "http:") return { agent };
    const { rememberRoot, systemAuthorities } = await import("../../../network/authorities.js");
    const { likelyAuthorities, ownAuthorities, tlsOptions } = await import("./tls.js");
    const likely = this.#trustSystem ? [] : likelyAuthorities(this.env, url);
    const ca =
      likely.length > 0 ? likely : [...ownAuthorities(this.env), ...systemAuthorities(this.env)];
    return {
      agent,
      ...tlsOptions(this.env, ca),
      defaultPort: 443,
      ...(likely.length === 0 && { checkServerIdentity: rememberRoot(this.env, url) }),
    };
  }
}

function exchange(
  { method, url, headers, body }: Outgoing,
  route: http.RequestOptions,
  timeoutMs: number,
): Promise<Incoming> {
  return new Promise((resolve, reject) => {
    const send =
      url.protocol === "https:" ? process.getBuiltinModule("node:https").request : http.request;
    const request = send(url, { ...route, method, headers });
    const fail = (error: Error): void => {
      clearTimeout(timer);
      request.destroy();
      reject(error);
    };
    // For the whole exchange: a server that trickles must not keep us forever.
    const timer = setTimeout(() => fail(new NoReply("TIMEOUT")), timeoutMs);
    // The agent would replay a proxy's refusal as if the store had given it.
    request.on("proxyConnect", ({ statusCode }: { statusCode?: number }) => {
      if (statusCode !== undefined && statusCode !== 200) fail(new NoReply("PROXY"));
    });
    request.on("error", fail).on("response", (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      response.on("error", fail).on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        if ((size += chunk.length) > MAX_REPLY_BYTES) fail(new NoReply("TOO_LARGE"));
      });
      response.on("end", () => {
        clearTimeout(timer);
        resolve({
          status: response.statusCode ?? 0,
          headers: response.headers,
          text: Buffer.concat(chunks).toString(),
        });
      });
    });
    request.end(body);
  });
}
