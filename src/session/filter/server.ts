// A loopback stand-in for the model's address. It masks each request, and streams the reply back.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { explain, usageError, WardenError } from "../../model/errors.js";
import { Secret } from "../../model/secret.js";
import { isOtherUsers } from "../../network/peer.js";
import { errorCode } from "../../os/files.js";
import type { Env } from "../../os/folders.js";
import { readBody } from "./body.js";
import { ReplyEditor } from "./reply.js";
import { RelayedCalls } from "./tool-calls.js";
import { Upstream } from "./upstream.js";

/** These describe one connection, and not the message. */
const OF_CONNECTION = /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;
const OF_BODY_AS_SENT = /^(?:host|expect|content-length|content-encoding|accept-encoding)$/;

export interface Masking {
  mask(body: Buffer): Buffer;
  maskText(text: string): string;
}

export class FilterServer {
  readonly calls = new RelayedCalls();

  /** Why requests were not sent on, and how many for each cause. */
  readonly refusals = new Map<string, number>();
  /** Only the session's processes are told this, as the first part of each base URL's path. */
  readonly #password = randomBytes(16).toString("hex");
  readonly #upstreams: Upstream[] = [];
  /** By origin. Absent unless a route has asked for the relay. */
  #relayed: Map<string, Upstream> | undefined;
  readonly #isForeign = new WeakMap<object, Promise<boolean>>();
  readonly #server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    this.#relay(request, response).catch((error: unknown) => this.#fail(response, error));
  });

  /** `masking` is asked before each request, and brings what it knows up to date. */
  constructor(
    private readonly env: Env,
    private readonly masking: (body: Buffer) => Promise<Masking>,
    private readonly onSent: (headers: IncomingHttpHeaders) => void,
    private readonly restore: (tool: string, input: string) => string,
  ) {}

  get password(): Secret {
    return new Secret(this.#password);
  }

  async listen(): Promise<void> {
    // After this answer a harness falls back from a WebSocket to plain requests.
    this.#server.on("upgrade", (_, socket) =>
      socket
        .on("error", () => undefined)
        .end("HTTP/1.1 426 Upgrade Required\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"),
    );
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
  }

  baseUrlFor(upstream: string, env: Env = this.env): string {
    if (!/^https?:\/\//i.test(upstream) || !URL.canParse(upstream))
      throw usageError(
        "the model's base URL is not an http:// or https:// address",
        "correct it, or unset it",
      );
    const at = this.#upstreams.push(new Upstream(new URL(upstream), env)) - 1;
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/${this.#password}/${at}`;
  }

  /** A base URL under which each request names its own upstream, as `/https/HOST/PATH`. */
  openRelay(): string {
    this.#relayed ??= new Map();
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/${this.#password}`;
  }

  /** `at` is a number from `baseUrlFor`, or the relay's `SCHEME/HOST`. */
  #upstreamAt(at: string): Upstream | undefined {
    if (!at.includes("/")) return this.#upstreams[Number(at)];
    const origin = at.replace("/", "://");
    if (URL.canParse(origin) && !this.#relayed?.has(origin))
      this.#relayed?.set(origin, new Upstream(new URL(origin), this.env));
    return this.#relayed?.get(origin);
  }

  /** Other users can read a process's arguments. Where the password is among those, it is not enough. */
  guardAgainstReadersOf(args: readonly string[]): void {
    if (!args.some((arg) => arg.includes(this.#password))) return;
    this.#server.on("connection", (socket) => this.#isForeign.set(socket, isOtherUsers(socket)));
  }

  async #relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, password = "", at = "", rest = ""] =
      /^\/([\da-f]{32})\/(\d+|https?\/[^/?@]+)([/?].*)?$/.exec(request.url ?? "") ?? [];
    const hasPassword =
      password !== "" && timingSafeEqual(Buffer.from(password), Buffer.from(this.#password));
    const upstream = hasPassword && this.#upstreamAt(at);
    if (!upstream || (await this.#isForeign.get(request.socket))) {
      response.writeHead(404, { connection: "close" }).end();
      return;
    }
    const plain = await readBody(request);
    const masking = await this.masking(plain);
    const body = plain.length > 0 ? masking.mask(plain) : plain;
    const outgoing = await upstream.open(request.method, maskedPath(rest, masking), {
      ...without(request.headers, OF_CONNECTION, OF_BODY_AS_SENT),
      // The reply is read for its tool calls.
      "accept-encoding": "identity",
      ...(body.length > 0 && { "content-length": body.length }),
    });
    if (body.length > 0) this.onSent(request.headers);
    response.on("close", () => response.writableFinished || outgoing.destroy());
    outgoing.on("error", () => undefined).end(body);
    const [reply] = (await once(outgoing, "response").catch((error: unknown) => {
      const cause = `${upstream.base.host} could not be reached (${errorCode(error) ?? "unknown cause"})`;
      throw new WardenError("unreachable", cause, "check the network, the proxy and the base URL");
    })) as [IncomingMessage];

    const { statusCode = 502, headers } = reply;
    if (headers.location !== undefined && statusCode >= 300 && statusCode < 400) {
      reply.destroy();
      const cause = `${upstream.base.host} redirects the request, which would then bypass the filter`;
      throw new WardenError(
        "refused",
        cause,
        "use the address that it redirects to as the base URL",
      );
    }
    this.calls.noteRequest(request.headers);
    // An edit's values change the length.
    response
      .writeHead(statusCode, without(headers, OF_CONNECTION, /^content-length$/))
      .flushHeaders();
    await pipeline(
      reply.on("data", this.calls.watchIds()),
      (chunks) => this.#edited(chunks),
      response,
    );
  }

  async *#edited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    const editor = new ReplyEditor(this.restore, (call) => this.calls.add(call));
    for await (const chunk of chunks) yield editor.read(chunk);
    yield editor.end();
  }

  /** In the shape that every provider's client shows. A 400 is not tried again, and a 502 is. */
  #fail(response: ServerResponse, error: unknown): void {
    if (response.headersSent || response.destroyed) return void response.destroy();
    const { code, message, hint } = explain(error);
    this.refusals.set(message, (this.refusals.get(message) ?? 0) + 1);
    const status = code === "unreachable" ? 502 : 400;
    const body = {
      type: "error",
      error: {
        type: "invalid_request_error",
        code: status,
        message: `warden: ${message}; ${hint}`,
      },
    };
    response
      .writeHead(status, { "content-type": "application/json", connection: "close" })
      .end(JSON.stringify(body));
  }
}

function without(headers: IncomingHttpHeaders, ...patterns: RegExp[]): IncomingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !patterns.some((each) => each.test(name))),
  );
}

/** Gemini's `key` parameter is the harness's own login, as a header is for the others. */
function maskedPath(rest: string, masking: Masking): string {
  const hide = (text: string): string =>
    masking.maskText(text).replace(/\[warden:masked [^\]]*\]/g, encodeURIComponent);
  return rest
    .split(/([?&]key=[^&]*)/)
    .map((part, at) => (at % 2 === 1 ? part : hide(part)))
    .join("");
}
