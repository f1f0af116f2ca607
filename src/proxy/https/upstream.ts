// The verified connections to one host. No redirect is followed, so a value reaches no other.
import http, { type IncomingMessage } from "node:http";
import type { Writable } from "node:stream";
import type { TLSSocket } from "node:tls";
import type { Host } from "../../model/hosts/hosts.js";
import type { Dialer } from "../../network/dial.js";
import { errorCode } from "../../os/files.js";
import { type Downstream, REFUSED_STREAM } from "./downstream.js";
import { Http2Link } from "./http2-link.js";
import {
  fromHttp2,
  fromRaw,
  type Header,
  headerIn,
  Refusal,
  type Reply,
  type Request,
  toHttp2,
  wasCancelled,
} from "./messages.js";
import { Pool } from "./pool.js";

const END_STREAM = 1;
export const MAX_HEADER_BYTES = 256 * 1024;

/** An idle connection that the host closed just as it was used again. */
const isStale = (error: unknown): boolean =>
  ["ECONNRESET", "EPIPE"].includes(errorCode(error) ?? "");

const isRepeatable = ({ method, body }: Request): boolean => !body && /^(?:GET|HEAD)$/.test(method);

function sendBody(body: Request["body"], to: Writable): void {
  if (!body || Buffer.isBuffer(body)) {
    to.end(body);
    return;
  }
  // A cancelled body gets no end. Closing the client's stream cuts the request off.
  const end = (): void => {
    // A reset that gives no cause shows only as `aborted`.
    if (wasCancelled(body) || (body as { aborted?: boolean }).aborted) body.destroy();
    else to.end();
  };
  if (body.readableEnded) end();
  else body.once("end", end);
  // A host may answer before it has read all, and the client sends on regardless.
  body.pipe(to, { end: false }).on("close", () => body.resume());
}

export class Upstream {
  readonly #pool = new Pool(() => this.#connect(["http/1.1"]));
  /** Holds undefined for a host that speaks only HTTP/1.1. */
  #link: Promise<Http2Link | undefined> | undefined;

  constructor(
    private readonly host: Host,
    private readonly dialer: Dialer,
  ) {}

  #connect(protocols: string[]): Promise<TLSSocket> {
    return this.dialer.secure(() => this.dialer.open(this.host), this.host, { protocols });
  }

  /** Speaks the client's version of HTTP if the host does, and gives up when the client goes. */
  async send(request: Request, client: Downstream): Promise<Reply> {
    const opening = client.isHttp2 ? (this.#link ??= this.#openLink()) : undefined;
    const link = await opening;
    if (client.sink.destroyed) throw new Error();
    if (!link) return this.#overHttp1(request, client);
    if (link.isUsable) return overHttp2(link, request, client, () => this.send(request, client));
    if (this.#link === opening) this.#link = undefined;
    return this.send(request, client);
  }

  async #openLink(): Promise<Http2Link | undefined> {
    const socket = await this.#connect(["h2", "http/1.1"]).catch((error: unknown) => {
      this.#link = undefined;
      throw error;
    });
    if (socket.alpnProtocol === "h2") return new Http2Link(this.host, socket);
    this.#pool.adopt(socket);
    return undefined;
  }

  #overHttp1(request: Request, client: Downstream): Promise<Reply> {
    const { method, target, authority, headers, body } = request;
    const all: Header[] = [["Host", authority], ...headers, ...framingOf(request)];
    if (client.upgrade) all.push(["Connection", "Upgrade"], ["Upgrade", "websocket"]);
    return new Promise((resolve, reject) => {
      const sent = http.request({
        agent: this.#pool as unknown as http.Agent,
        method,
        path: target,
        headers: all.flat(),
        maxHeaderSize: MAX_HEADER_BYTES,
      });
      client.sink.once("close", () => sent.destroy());
      const refuseSwitch = (socket: Writable): void => {
        reject(
          new Refusal(
            502,
            "the host switched to another protocol, though the request asked for none",
          ),
        );
        socket.destroy();
      };
      sent.on("response", (message) =>
        message.statusCode === 101 && !client.upgrade
          ? refuseSwitch(message.socket)
          : resolve(replyOf(message, method)),
      );
      sent.on("error", (error) => {
        const mayResend = sent.reusedSocket && isStale(error) && isRepeatable(request);
        // The client gave up waiting, so the other connections may have gone silent too.
        if (client.sink.destroyed) this.#pool.closeIdle();
        if (mayResend && !client.sink.destroyed) resolve(this.#overHttp1(request, client));
        else reject(error);
      });
      sent.on("upgrade", (message, socket, early) => {
        if (client.upgrade) {
          if (early.length > 0) socket.unshift(early);
          resolve({ ...replyOf(message, method), upgraded: socket });
        } else refuseSwitch(socket);
      });
      sendBody(body, sent);
    });
  }
}

function framingOf({ method, headers, body }: Request): Header[] {
  if (headerIn(headers, "content-length") !== undefined) return [];
  if (body) return [["Transfer-Encoding", "chunked"]];
  return /^(?:GET|HEAD|DELETE|OPTIONS)$/.test(method) ? [] : [["Content-Length", "0"]];
}

function replyOf(message: IncomingMessage, method: string): Reply {
  const { statusCode: status = 0, statusMessage = "", rawHeaders } = message;
  const isEmpty = method === "HEAD" || status === 204 || status === 304;
  message.on("error", () => undefined);
  if (isEmpty) message.resume();
  return {
    status,
    message: statusMessage,
    headers: fromRaw(rawHeaders),
    body: isEmpty ? undefined : message,
    trailers: () => fromRaw(message.rawTrailers),
  };
}

function overHttp2(
  link: Http2Link,
  request: Request,
  client: Downstream,
  resend: () => Promise<Reply>,
): Promise<Reply> {
  const { method, target, authority, headers, body } = request;
  const pseudo = {
    ":method": method,
    ":path": target,
    ":authority": authority,
    ":scheme": "https",
  };
  const te = headerIn(client.request.headers, "te") && { te: "trailers" };
  return new Promise((resolve, reject) => {
    // `stream.close` would end the body before it resets the stream, and the host would take it for whole.
    const cancel = new AbortController();
    const options = { endStream: !body, signal: cancel.signal };
    const onSilence = (): void => {
      resolve(resend());
      cancel.abort();
    };
    const all = { ...pseudo, ...toHttp2(headers), ...te };
    const stream = link.request([all, options], isRepeatable(request) ? onSilence : undefined);
    let trailers: Header[] = [];
    client.sink.once("close", () => stream.destroyed || cancel.abort());
    const fail = (error = new Error()): void => {
      if (stream.rstCode === REFUSED_STREAM) client.turnAway?.();
      reject(error);
    };
    stream.on("error", fail).on("close", fail);
    stream.on("trailers", (given: Record<string, string>) => (trailers = fromHttp2(given)));
    stream.on("response", (given, flags) => {
      const isEmpty = (flags & END_STREAM) !== 0 || method === "HEAD";
      if (isEmpty) stream.resume();
      const head = { status: given[":status"] ?? 0, message: "", headers: fromHttp2(given) };
      resolve({ ...head, body: isEmpty ? undefined : stream, trailers: () => trailers });
    });
    if (body) sendBody(body, stream);
  });
}
