// The real base URL of a model, to which the filter's server sends requests on.
import { hasCode, WardenError } from "../../model/errors.js";
import { HttpClient } from "../../network/client.js";
import { basicLogin, Dialer, reasonOf } from "../../network/dial.js";
import type { Exchange } from "../../network/exchange.js";
import { forward, type Step } from "../../network/forward.js";
import { headerIn } from "../../network/headers.js";
import type { Env } from "../../os/folders.js";

export class Provider {
  #client: HttpClient | undefined;

  constructor(
    private readonly base: URL,
    private readonly env: Env,
  ) {}

  /** `path` is what followed the base URL in the harness's request. */
  forward(exchange: Exchange, path: string, filter: Step): Promise<void> {
    this.#client ??= new HttpClient(this.base, new Dialer(this.env));
    const request = { ...exchange.request, authority: this.base.host, path };
    return forward({ ...exchange, request }, [filter, this.#addBaseUrl], this.#client);
  }

  /** It runs after the filter, since a gateway's address may hold a secret that has to get there. */
  readonly #addBaseUrl: Step = async (request, next) => {
    const { base } = this;
    const separator = request.path.includes("?") ? "&" : "?";
    const query = base.search.replace("?", separator);
    const joined = base.pathname.replace(/\/$/, "") + request.path + query;
    const path = joined.startsWith("/") ? joined : `/${joined}`;
    const hasLogin = headerIn(request.headers, "authorization") !== undefined;
    const login = hasLogin ? [] : basicLogin("authorization", base);
    try {
      return await next({ ...request, path, headers: [...request.headers, ...login] });
    } catch (error) {
      const reason = reasonOf(error) ?? "unknown cause";
      if (reason === "PROXY" || hasCode(error, "usage")) throw error;
      const cause = `${base.host} could not be reached (${reason})`;
      throw new WardenError("unreachable", cause, "check the network, the proxy and the base URL");
    }
  };
}
