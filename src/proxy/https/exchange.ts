// One request to a bound host: check it, add the value, send it on, and mask the reply.
import {
  formatHost,
  type Host,
  parseDestination,
  type Destination,
} from "../../model/hosts/hosts.js";
import { type Dialer, unreachable } from "../../network/dial.js";
import { allowsRequest } from "../../rules/requests.js";
import type { ProxiedValue } from "../bound-value.js";
import { Masking } from "../reply-masker.js";
import type { ProxyGroup, Use } from "../group.js";
import type { SignedRequest } from "./aws.js";
import { answer, type Downstream } from "./downstream.js";
import { diagnose, type Outcome, sentAsItIs, watchBody } from "./diagnosis.js";
import {
  endToEnd,
  type Header,
  headerIn,
  Refusal,
  type Reply,
  type Request,
  without,
} from "./messages.js";
import { maskHead, relayReply } from "./reply.js";
import { substitute } from "./substitute.js";
import { Upstream } from "./upstream.js";

const METHOD = /^[A-Z][A-Z-]{0,19}$/;
/** Each would have the host compress what must be masked. */
const OFFERS_COMPRESSION = /^(?:(?:grpc-)?accept-encoding|sec-websocket-extensions)$/i;
/** What a host says of a value that has expired. */
const REJECTIONS = [401, 403];

interface Prepared {
  request: Request;
  used: ProxiedValue[];
}

export class BoundHost {
  readonly name: string;
  readonly masking: Masking;
  readonly #routes: Map<ProxiedValue, Destination[]>;
  readonly #credentials: ProxiedValue[];
  readonly #upstream: Upstream;
  /** The last spelling of this host that a request had. */
  #authority: string | undefined;

  /** `host` is the one that the client connected to, and whose certificate is verified. */
  constructor(
    private readonly host: Host,
    private readonly all: readonly ProxiedValue[],
    private readonly dialer: Dialer,
    private readonly scope: ProxyGroup,
  ) {
    this.name = formatHost(host);
    const routes = all.map((credential) => [credential, credential.routesTo(host)] as const);
    this.#routes = new Map(routes.filter(([, open]) => open.length > 0));
    this.#credentials = [...this.#routes.keys()];
    this.#upstream = new Upstream(host, dialer);
    this.masking = new Masking(this.#credentials, () =>
      scope.note(`a reply from ${this.name} held a bound value, and the command got it masked`),
    );
  }

  /** Does ahead what the first request would wait for. */
  prepare(): void {
    this.dialer.prepare(this.host);
    this.masking.areClean([this.name]);
  }

  async serve(client: Downstream): Promise<void> {
    let unreported: readonly ProxiedValue[] = [];
    try {
      const { request, signed } = await this.#read(client);
      const bodyStart = watchBody(request);
      const send = async (): Promise<[Reply, ProxiedValue[]]> => {
        const prepared = this.#prepare(request, signed);
        unreported = prepared.used;
        const reply = await this.#upstream.send(prepared.request, client);
        const isRejected = REJECTIONS.includes(reply.status);
        this.#report(lanesOf(prepared.used), request, isRejected ? "denied" : "ok", reply.status);
        this.#explain({ request, bodyStart: bodyStart(), used: prepared.used, isRejected });
        unreported = [];
        return [reply, prepared.used];
      };
      const [first, used] = await send();
      // A body that was streamed is gone, so then the client's own retry gets the new value.
      const isOutdated = REJECTIONS.includes(first.status) && (await refreshed(used));
      const resends = isOutdated && (!request.body || Buffer.isBuffer(request.body));
      if (resends) first.body?.resume();
      await this.#relay(resends ? (await send())[0] : first, client, signed);
    } catch (error) {
      this.#fail(client, error, unreported);
    }
  }

  async #read({
    request,
    upgrade,
  }: Downstream): Promise<{ request: Request; signed?: SignedRequest }> {
    const { method, target, headers } = request;
    const refuse = (status: number, message: string): Refusal =>
      new Refusal(status, message, lanesOf([...substitute(headers, this.#credentials).used]));
    const hosts = [request.authority, headerIn(headers, "host") ?? request.authority];
    if (
      !hosts.every((each) => this.#isNamedBy(each)) ||
      !(target.startsWith("/") || target === "*")
    )
      throw refuse(421, `a request on a connection to ${this.name} names another host`);
    if (!METHOD.test(method) || /^(?:TRACE|TRACK|CONNECT)$/.test(method))
      throw refuse(405, `that method is not sent to ${this.name}, which might echo the value`);
    if (upgrade && headerIn(headers, "upgrade")?.toLowerCase() !== "websocket")
      throw refuse(501, "only an upgrade to WebSocket can be masked");
    if (!headerIn(headers, "authorization")?.startsWith("AWS4-")) return { request };
    const { recognise, withSignedBody } = await import("./aws.js");
    const whole = await withSignedBody(request);
    return { request: whole, signed: recognise(whole, this.#credentials) };
  }

  #isNamedBy(authority: string): boolean {
    if (authority === this.#authority) return true;
    const named = parseDestination(authority);
    if (!named || formatHost(named) !== this.name) return false;
    this.#authority = authority;
    return true;
  }

  #prepare(request: Request, signed: SignedRequest | undefined): Prepared {
    const plain: Header[] = [
      ...without(endToEnd(request.headers), OFFERS_COMPRESSION),
      ["Accept-Encoding", "identity"],
    ];
    const { headers, used } = substitute(plain, this.#credentials);
    if (signed) used.add(signed.key);
    const line = { ...request, headerNames: plain.map(([name]) => name) };
    for (const credential of used) {
      credential.wasSeen = true;
      if (this.#routes.get(credential)?.some(({ requests }) => allowsRequest(requests, line)))
        continue;
      const message = `this ${request.method} request to ${this.name} is not among the \`requests\` of ${credential.lane}`;
      throw new Refusal(403, message, [credential.lane]);
    }
    return {
      request: { ...request, headers: signed?.signAgain(headers) ?? headers },
      used: [...used],
    };
  }

  #explain(outcome: Outcome): void {
    for (const cause of diagnose(outcome, this.name, this.#credentials, this.all))
      this.scope.note(cause);
  }

  #explainMessage(message: Buffer): void {
    for (const credential of this.#credentials.filter((each) => each.isNamedIn(message))) {
      credential.wasSeen = true;
      this.scope.note(sentAsItIs(credential, this.name, "a WebSocket message"));
    }
  }

  async #relay(reply: Reply, client: Downstream, signed: SignedRequest | undefined): Promise<void> {
    if (!reply.upgraded || !client.upgrade) {
      if (reply.body?.destroyed && !reply.body.readableEnded) throw new Error();
      relayReply(reply, client, this.masking, signed?.isForS3 === true && reply.status < 300);
      return;
    }
    const { relayWebSocket } = await import("./websocket.js");
    const head = maskHead(reply, this.masking);
    const headers: Header[] = [
      ...head.headers,
      ["Connection", "Upgrade"],
      ["Upgrade", "websocket"],
    ];
    client.start({ ...head, headers }, true);
    relayWebSocket(reply.upgraded, client.upgrade, this.masking, (message) =>
      this.#explainMessage(message),
    );
  }

  #fail(client: Downstream, error: unknown, unreported: readonly ProxiedValue[]): void {
    const { request } = client;
    if (error instanceof Refusal) {
      this.#report([...error.lanes, ...lanesOf(unreported)], request, "refused", error.status);
      this.scope.note(error.message);
      answer(client, error.status, error.message);
      return;
    }
    this.#report(lanesOf(unreported), request, "unreachable");
    if (client.sink.destroyed) return;
    const { message, hint } = unreachable(this.host, error);
    this.scope.note(`${message}; ${hint}`);
    answer(client, 502, `${message}; ${hint}`);
  }

  #report(
    lanes: readonly string[],
    { method }: Request,
    outcome: Use["outcome"],
    status?: number,
  ): void {
    const known = METHOD.test(method) ? method : "?";
    for (const lane of new Set(lanes))
      this.scope.report({
        lane,
        protocol: "https",
        host: this.name,
        method: known,
        outcome,
        status,
      });
  }
}

const lanesOf = (credentials: readonly ProxiedValue[]): string[] =>
  credentials.map(({ lane }) => lane);

/** Whether the store had a newer value for any of them. */
async function refreshed(credentials: readonly ProxiedValue[]): Promise<boolean> {
  const before = credentials.map(({ value }) => value);
  await Promise.all(credentials.map((credential) => credential.refresh()));
  return credentials.some(({ value }, at) => value !== before[at]);
}
