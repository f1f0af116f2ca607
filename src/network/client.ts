// warden's one HTTP client. It follows no redirect, so a request reaches only the origin given.
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { Writable } from "node:stream";
import { errorCode } from "../os/files.js";
import { type Dialer, endpointOf, proxyLogin } from "./dial.js";
import { CONTENT_LENGTH, endToEnd, fromRaw, type Header, headerIn, without } from "./headers.js";
import type { Http2Connection } from "./http2.js";
import {
  HttpRefusal,
  type HttpReply,
  type HttpRequest,
  MAX_HEADER_BYTES,
  readWhole,
  type ReplyHead,
  sendBody,
} from "./messages.js";

const MAX_WHOLE_REPLY_BYTES = 64 * 1024 * 1024;
/** How a request fails on an idle connection that the host has just closed. */
const STALE_CONNECTION = ["ECONNRESET", "EPIPE"];

export interface WholeReply extends ReplyHead {
  text: string;
}

export function addressedTo(url: URL): Pick<HttpRequest, "authority" | "path"> {
  return { authority: url.host, path: url.pathname + url.search };
}

/** The connections to one origin, which are kept open between requests. */
export class HttpClient {
  readonly #agent = new http.Agent({ keepAlive: true });
  /** A plain request is handed to the user's proxy whole. For TLS, the dialer opens a tunnel. */
  readonly #plainProxy: URL | undefined;
  /** Resolves to undefined for a host that speaks only HTTP/1.1. */
  #http2: Promise<Http2Connection | undefined> | undefined;
  /** The connection on which that host said so. The next request uses it. */
  #unused: Socket | undefined;

  constructor(
    private readonly origin: URL,
    private readonly dialer: Dialer,
  ) {
    this.#plainProxy = origin.protocol === "http:" ? dialer.proxyFor(origin) : undefined;
    const createConnection = (_: unknown, done: (error: unknown, socket?: Socket) => void): void =>
      void this.#connect().then((socket) => done(null, socket), done);
    Object.assign(this.#agent, { createConnection });
  }

  /** Resolves when the reply's head has come. If `sink` closes, the request is cancelled. */
  async send(request: HttpRequest, sink: Writable): Promise<HttpReply> {
    if (request.http2) this.#http2 ??= this.#connectHttp2();
    const connecting = request.http2 && this.#http2;
    const connection = await connecting;
    if (sink.destroyed) throw new Error("the request was cancelled");
    if (!connection) return this.#sendHttp1(request, sink);
    const sendAgain = (): Promise<HttpReply> => this.send(request, sink);
    if (connection.isUsable) return connection.send(request, sink, sendAgain);
    if (this.#http2 === connecting) this.#http2 = undefined;
    return sendAgain();
  }

  /** The time limit covers the reply's last byte. Past it, the error's code is TIMEOUT. */
  async sendAndRead(request: HttpRequest, timeoutMs: number): Promise<WholeReply> {
    const sink = new Writable();
    const read = async (): Promise<WholeReply> => {
      const { body, ...head } = await this.send(request, sink);
      const bytes = body ? await readWhole(body, MAX_WHOLE_REPLY_BYTES) : "";
      return { ...head, text: bytes.toString() };
    };
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<never>((_, reject) => {
      timer = setTimeout(reject, timeoutMs, Object.assign(new Error(), { code: "TIMEOUT" }));
    });
    try {
      return await Promise.race([read(), timeout]);
    } finally {
      clearTimeout(timer);
      sink.destroy();
    }
  }

  close(): void {
    this.#agent.destroy();
  }

  async #connect(): Promise<Socket> {
    const unused = this.#unused;
    this.#unused = undefined;
    if (unused?.writable) return unused;
    if (this.origin.protocol === "https:") return this.#connectTls(["http/1.1"]);
    const socket = await (this.#plainProxy
      ? this.dialer.toProxy(this.#plainProxy)
      : this.dialer.direct(endpointOf(this.origin)));
    socket.allowHalfOpen = false;
    return socket;
  }

  #connectTls(protocols: string[]): ReturnType<Dialer["secure"]> {
    const endpoint = endpointOf(this.origin);
    return this.dialer.secure(() => this.dialer.open(endpoint), endpoint, { protocols });
  }

  async #connectHttp2(): Promise<Http2Connection | undefined> {
    const socket = await this.#connectTls(["h2", "http/1.1"]).catch((error: unknown) => {
      this.#http2 = undefined;
      throw error;
    });
    if (socket.alpnProtocol === "h2")
      return new (await import("./http2.js")).Http2Connection(this.origin, socket);
    this.#unused = socket;
    return undefined;
  }

  #sendHttp1(request: HttpRequest, sink: Writable): Promise<HttpReply> {
    return new Promise((resolve, reject) => {
      const sent = this.#startHttp1(request);
      const onReply = (message: IncomingMessage, upgraded?: Socket): void => {
        if (message.statusCode !== 101 || request.upgrade) {
          resolve(replyOf(message, request, upgraded));
          return;
        }
        const cause = "the host switched to another protocol, though the request asked for none";
        reject(new HttpRefusal(502, cause));
        message.socket.destroy();
      };
      sent.on("response", onReply).on("upgrade", (message, socket, early) => {
        if (early.length > 0) socket.unshift(early);
        onReply(message, socket);
      });
      sent.on("error", (error) => {
        // If the sender gave up waiting, the other connections may have gone silent too.
        if (sink.destroyed) this.#closeIdle();
        const wasStale = sent.reusedSocket && STALE_CONNECTION.includes(errorCode(error) ?? "");
        if (wasStale && request.isRepeatable) resolve(this.send(request, sink));
        else reject(error);
      });
      sink.once("close", () => sent.destroy());
      sendBody(request.body, sent);
    });
  }

  #startHttp1(request: HttpRequest): ClientRequest {
    const headers: Header[] = [["Host", request.authority], ...framedHeaders(request)];
    if (request.upgrade) headers.push(["Connection", "Upgrade"], ["Upgrade", "websocket"]);
    if (this.#plainProxy) headers.push(...proxyLogin(this.#plainProxy));
    return http.request({
      agent: this.#agent,
      // The dialer knows the host. Given a name, the agent would spend 4 ms on asking if that is an IPv6 address.
      host: "0.0.0.0",
      method: request.method,
      path: this.#plainProxy ? this.origin.origin + request.path : request.path,
      headers: headers.flat(),
      maxHeaderSize: MAX_HEADER_BYTES,
    });
  }

  #closeIdle(): void {
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
  }
}

/** The request's own headers, and the one that tells the host where the body ends. */
function framedHeaders({ method, body, ...request }: HttpRequest): Header[] {
  const headers = endToEnd(request.headers);
  if (Buffer.isBuffer(body))
    return [...without(headers, CONTENT_LENGTH), ["Content-Length", String(body.length)]];
  if (headerIn(headers, "content-length") !== undefined) return headers;
  if (body) return [...headers, ["Transfer-Encoding", "chunked"]];
  if (/^(?:GET|HEAD|DELETE|OPTIONS)$/.test(method)) return headers;
  return [...headers, ["Content-Length", "0"]];
}

function replyOf(message: IncomingMessage, { method }: HttpRequest, upgraded?: Socket): HttpReply {
  const { statusCode: status = 0, statusMessage: statusText = "", rawHeaders } = message;
  const isEmpty = method === "HEAD" || status === 204 || status === 304;
  message.on("error", () => undefined);
  if (isEmpty) message.resume();
  return {
    status,
    statusText,
    headers: fromRaw(rawHeaders),
    body: isEmpty ? undefined : (upgraded ?? message),
    trailers: () => fromRaw(message.rawTrailers),
    upgraded,
  };
}
