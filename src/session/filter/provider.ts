// The real address of a model, to which the filter sends requests on.
import { explain, hasCode, WardenError } from "../../model/errors.js";
import { HttpClient } from "../../network/client.js";
import { basicLogin, type Dialer, reasonOf } from "../../network/dial.js";
import { answer, type Exchange } from "../../network/exchange.js";
import { forward, type Step } from "../../network/forward.js";
import { headerIn } from "../../network/headers.js";
import type { SigningTerms } from "./signing.js";

/** What all the providers of a session share. */
export interface Filtering {
  step: Step;
  /** Why requests were not sent on, and how many for each cause. */
  refusals: Map<string, number>;
}

export class Provider {
  #client: HttpClient | undefined;
  #signing: Promise<Step> | undefined;

  constructor(
    private readonly base: URL,
    private readonly dialer: Dialer,
    private readonly filtering: Filtering,
    private readonly signer: SigningTerms,
  ) {}

  /** `path` is what followed the base URL in the harness's request. */
  serve(exchange: Exchange, path: string): Promise<void> {
    return this.#forward(exchange, path, [this.filtering.step, this.#addBaseUrl, this.#signAgain]);
  }

  /** For a request that holds nothing of a conversation. */
  passUntouched(exchange: Exchange): Promise<void> {
    return this.#forward(exchange, exchange.request.path, [this.#addBaseUrl]);
  }

  async #forward(exchange: Exchange, path: string, steps: Step[]): Promise<void> {
    try {
      this.#client ??= new HttpClient(this.base, this.dialer);
      const request = { ...exchange.request, authority: this.base.host, path };
      await forward({ ...exchange, request }, steps, this.#client);
    } catch (error) {
      if (!exchange.sink.destroyed) this.#refuse(exchange, error);
    }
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
      if (reason === "PROXY" || hasCode(error, "usage", "refused")) throw error;
      const cause = `${base.host} could not be reached (${reason})`;
      throw new WardenError("unreachable", cause, "check the network, the proxy and the base URL");
    }
  };

  readonly #signAgain: Step = async (request, next) => {
    if (!headerIn(request.headers, "authorization")?.startsWith("AWS4-")) return next(request);
    this.#signing ??= import("./signing.js").then(({ signingStep }) => signingStep(this.signer));
    return (await this.#signing)(request, next);
  };

  /** In the shape that every provider's client shows. A client tries again after 502, not after 400. */
  #refuse(exchange: Exchange, failure: unknown): void {
    const { code, message, hint } = explain(failure);
    const { refusals } = this.filtering;
    refusals.set(message, (refusals.get(message) ?? 0) + 1);
    const status = code === "unreachable" ? 502 : 400;
    const error = {
      type: "invalid_request_error",
      code: status,
      message: `warden: ${message}; ${hint}`,
    };
    // Bedrock's clients look for the message at the top.
    const body = JSON.stringify({ type: "error", error, message: error.message });
    answer(exchange, status, body, [["content-type", "application/json"]]);
  }
}
