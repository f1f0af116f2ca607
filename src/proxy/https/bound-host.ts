// One bound host: the steps that its requests go through, and what the log and the user hear of them.
import { type Destination, formatHost, type Host } from "../../model/hosts/hosts.js";
import { HttpClient } from "../../network/client.js";
import { type Dialer, httpsUrlOf } from "../../network/dial.js";
import type { Exchange } from "../../network/exchange.js";
import { forward, type Step } from "../../network/forward.js";
import { HttpRefusal, type HttpReply, type HttpRequest } from "../../network/messages.js";
import type { ProxiedValue } from "../bound-value.js";
import type { ProxyGroup, Use } from "../group.js";
import { ReplyMasking } from "../reply-masking.js";
import { addValues, isRejection, type ValueSender } from "./add-values.js";
import { answerFailure } from "./answers.js";
import { checkRequests, METHOD } from "./check-request.js";
import { diagnose, sentAsItIs, watchBody } from "./diagnosis.js";
import { maskReplies } from "./mask-reply.js";
import { RefusedUse } from "./substitute.js";

export class BoundHost implements ValueSender {
  readonly name: string;
  readonly isSecure = true;
  readonly routes: Map<ProxiedValue, Destination[]>;
  readonly values: ProxiedValue[];
  readonly #masking: ReplyMasking;
  readonly #client: HttpClient;
  readonly #steps: Step[];

  /** `host` is the one that the client connected to, and whose certificate is verified. */
  constructor(
    private readonly host: Host,
    private readonly allValues: readonly ProxiedValue[],
    private readonly dialer: Dialer,
    private readonly group: ProxyGroup,
  ) {
    this.name = formatHost(host);
    this.values = allValues.filter((proxied) => proxied.routesTo(host).length > 0);
    this.routes = new Map(this.values.map((proxied) => [proxied, proxied.routesTo(host)]));
    this.#client = new HttpClient(httpsUrlOf(host), dialer);
    this.#masking = new ReplyMasking(this.values, () =>
      group.note(`a reply from ${this.name} held a bound value, and the command got it masked`),
    );
    this.#steps = [
      checkRequests(this.name, this.values),
      maskReplies(this.#masking),
      addValues(this),
    ];
  }

  prepare(): void {
    // That request will meet and report any failure.
    this.dialer.prepare(this.host).catch(() => undefined);
    this.#masking.areClean([this.name]);
  }

  async serve(exchange: Exchange): Promise<void> {
    try {
      await forward(exchange, this.#steps, this.#client);
    } catch (error) {
      if (error instanceof RefusedUse)
        this.#report(error.values, exchange.request, "refused", error.status);
      answerFailure(exchange, this.host, error, this.group);
    }
  }

  async record(
    request: HttpRequest,
    used: readonly ProxiedValue[],
    send: () => Promise<HttpReply>,
  ): Promise<HttpReply> {
    const bodyStart = watchBody(request);
    const reply = await send().catch((error: unknown) => {
      if (error instanceof HttpRefusal) this.#report(used, request, "refused", error.status);
      else this.#report(used, request, "unreachable");
      throw error;
    });
    const isRejected = isRejection(reply);
    this.#report(used, request, isRejected ? "denied" : "ok", reply.status);
    const sent = { request, bodyStart: bodyStart(), used, isRejected };
    for (const cause of diagnose(sent, this.name, this.values, this.allValues))
      this.group.note(cause);
    if (reply.upgraded && request.upgrade) {
      const { watchMessages } = await import("./websocket.js");
      watchMessages(request.upgrade, (message) => this.#diagnoseMessage(message));
    }
    return reply;
  }

  #diagnoseMessage(message: Buffer): void {
    for (const proxied of this.values.filter((each) => each.isNamedIn(message))) {
      proxied.wasSeen = true;
      this.group.note(sentAsItIs(proxied, this.name, "a WebSocket message"));
    }
  }

  #report(
    values: readonly ProxiedValue[],
    request: HttpRequest,
    outcome: Use["outcome"],
    status?: number,
  ): void {
    const method = METHOD.test(request.method) ? request.method : "?";
    for (const lane of new Set(values.map((proxied) => proxied.lane)))
      this.group.report({ lane, protocol: "https", host: this.name, method, outcome, status });
  }
}
