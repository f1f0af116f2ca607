// Where a filtered request goes: the provider, through the person's proxy if they have one.
import http, { type ClientRequest, type OutgoingHttpHeaders, type RequestOptions } from "node:http";
import { agentFor } from "../../network/agent.js";
import { standardProxyFor } from "../../network/proxy.js";
import type { Env } from "../../os/folders.js";

export class Upstream {
  #options: Promise<RequestOptions> | undefined;

  constructor(
    readonly base: URL,
    private readonly env: Env,
  ) {}

  /** `rest` is what followed the base URL in the harness's request. */
  async open(
    method: string | undefined,
    rest: string,
    headers: OutgoingHttpHeaders,
  ): Promise<ClientRequest> {
    const { base } = this;
    const query = base.search && `${rest.includes("?") ? "&" : "?"}${base.search.slice(1)}`;
    const path = `${base.pathname.replace(/\/$/, "")}${rest}${query}`.replace(/^(?!\/)/, "/");
    const send =
      base.protocol === "https:" ? process.getBuiltinModule("node:https").request : http.request;
    return send(base, {
      ...(await (this.#options ??= this.#connectionOptions())),
      method,
      path,
      headers,
    });
  }

  async #connectionOptions(): Promise<RequestOptions> {
    const agent = await agentFor(this.base, standardProxyFor(this.base, this.env));
    if (this.base.protocol === "http:") return { agent };
    const { createSecureContext } = process.getBuiltinModule("node:tls");
    const { systemAuthorities } = await import("../../network/authorities.js");
    // Explicit, or NODE_TLS_REJECT_UNAUTHORIZED would decide.
    const secure = {
      secureContext: createSecureContext({ ca: systemAuthorities(this.env) }),
      rejectUnauthorized: true,
    };
    return { agent, defaultPort: 443, ...secure };
  }
}
