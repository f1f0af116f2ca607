// The verified connections to one host. No redirect is followed, so a value reaches no other.
import http, { type IncomingMessage } from "node:http";
import type { ClientHttp2Session } from "node:http2";
import type { Writable } from "node:stream";
import type { TLSSocket } from "node:tls";
import { addressOf, type Host } from "../../model/hosts.js";
import type { Dialer } from "../../network/dial.js";
import { errorCode } from "../../os/files.js";
import { type Client, REFUSED_STREAM } from "./client.js";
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
const WINDOW_BYTES = 4 * 1024 * 1024;
const MOST_ORIGINS = 1000;
export const MAX_HEADER_BYTES = 256 * 1024;

/** An idle connection that the host closed just as it was used again. */
const isStale = (error: unknown): boolean => ["ECONNRESET", "EPIPE"].includes(errorCode(error) ?? "");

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
  #session: Promise<ClientHttp2Session | undefined> | undefined;

  constructor(
    private readonly host: Host,
    private readonly dialer: Dialer,
  ) {}

  #connect(protocols: string[]): Promise<TLSSocket> {
    return this.dialer.secure(() => this.dialer.open(this.host), this.host, protocols);
  }

  /** Speaks the client's version of HTTP if the host does, and gives up when the client goes. */
  async send(request: Request, client: Client): Promise<Reply> {
    const session = client.isHttp2 ? await (this.#session ??= this.#openSession()) : undefined;
    if (client.sink.destroyed) throw new Error();
    if (!session) return this.#overHttp1(request, client);
    return overHttp2(session, request, client);
  }

  async #openSession(): Promise<ClientHttp2Session | undefined> {
    const socket = await this.#connect(["h2", "http/1.1"]).catch((error: unknown) => {
      this.#session = undefined;
      throw error;
    });
    if (socket.alpnProtocol !== "h2") {
      this.#pool.adopt(socket);
      return undefined;
    }
    const opening = this.#session;
    const forget = (): void => {
      if (this.#session === opening) this.#session = undefined;
    };
    const session = process.getBuiltinModule("node:http2").connect(`https://${addressOf(this.host)}`, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: 100,
    });
    session.once("connect", () => session.destroyed || session.setLocalWindowSize(4 * WINDOW_BYTES));
    // Node keeps every origin that a host announces.
    session.on("origin", () => (session.originSet?.length ?? 0) > MOST_ORIGINS && session.destroy());
    return session.on("error", forget).on("goaway", forget).on("close", forget);
  }

  #overHttp1(request: Request, client: Client): Promise<Reply> {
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
        reject(new Refusal(502, "the host switched to another protocol, though the request asked for none"));
        socket.destroy();
      };
      sent.on("response", (message) =>
        message.statusCode === 101 && !client.upgrade
          ? refuseSwitch(message.socket)
          : resolve(replyOf(message, method)),
      );
      sent.on("error", (error) => {
        const mayResend = sent.reusedSocket && isStale(error) && !body && /^(?:GET|HEAD)$/.test(method);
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

function overHttp2(session: ClientHttp2Session, request: Request, client: Client): Promise<Reply> {
  const { method, target, authority, headers, body } = request;
  const pseudo = { ":method": method, ":path": target, ":authority": authority, ":scheme": "https" };
  const te = headerIn(client.request.headers, "te") && { te: "trailers" };
  return new Promise((resolve, reject) => {
    // `stream.close` would end the body before it resets the stream, and the host would take it for whole.
    const cancel = new AbortController();
    const options = { endStream: !body, signal: cancel.signal };
    const stream = session.request({ ...pseudo, ...toHttp2(headers), ...te }, options);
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
