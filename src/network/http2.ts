// One HTTP/2 connection to a host. It is retired once a request on it stalls or ends badly: it may
// be dead, and a Node host counts each unsent reply against the connection's memory limit for good.
import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from "node:http2";
import type { Writable } from "node:stream";
import type { TLSSocket } from "node:tls";
import { endToEnd, fromHttp2, type Header, toHttp2 } from "./headers.js";
import { type HttpReply, type HttpRequest, sendBody, StreamRefused } from "./messages.js";

const WINDOW_BYTES = 4 * 1024 * 1024;
const MOST_ORIGINS = 1000;
/** How long a reply may take before the host is pinged, and then how long the ping may take. */
const SILENCE_MS = 2000;

export class Http2Connection {
  readonly #session: ClientHttp2Session;
  #isRetired = false;
  #hasAnswered = false;
  #openStreams = 0;

  constructor(origin: URL, socket: TLSSocket) {
    const session = connect(origin.origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: 100,
    });
    session.once("connect", () => {
      if (!session.destroyed) session.setLocalWindowSize(4 * WINDOW_BYTES);
    });
    // Node keeps every origin that a host announces, without limit.
    session.on("origin", () => {
      if ((session.originSet?.length ?? 0) > MOST_ORIGINS) session.destroy();
    });
    this.#session = session.on("error", () => undefined);
  }

  get isUsable(): boolean {
    return !this.#isRetired && !this.#session.closed && !this.#session.destroyed;
  }

  /** A repeatable request is handed to `sendAgain` if this connection turns out to be dead. */
  send(
    request: HttpRequest,
    sink: Writable,
    sendAgain: () => Promise<HttpReply>,
  ): Promise<HttpReply> {
    return new Promise((resolve, reject) => {
      // `stream.close` would end the body first, and the host would take it for whole.
      const cancel = new AbortController();
      const stream = this.#open(request, cancel.signal);
      sink.once("close", () => {
        if (!stream.destroyed) cancel.abort();
      });
      if (request.isRepeatable && this.#hasAnswered)
        this.#whenSilent(stream, () => {
          resolve(sendAgain());
          cancel.abort();
        });

      const fail = (error = new Error()): void =>
        reject(stream.rstCode === constants.NGHTTP2_REFUSED_STREAM ? new StreamRefused() : error);
      stream.on("error", fail).on("close", fail);
      let trailers: Header[] = [];
      stream.on("trailers", (given: Record<string, string>) => {
        trailers = fromHttp2(given);
      });
      stream.on("response", (given, flags) => {
        this.#hasAnswered = true;
        const hasEnded = (flags & constants.NGHTTP2_FLAG_END_STREAM) !== 0;
        const isEmpty = hasEnded || request.method === "HEAD";
        if (isEmpty) stream.resume();
        resolve({
          status: given[":status"] ?? 0,
          statusText: "",
          headers: fromHttp2(given),
          body: isEmpty ? undefined : stream,
          trailers: () => trailers,
        });
      });
      if (request.body) sendBody(request.body, stream);
    });
  }

  #open(request: HttpRequest, signal: AbortSignal): ClientHttp2Stream {
    const headers = {
      ":method": request.method,
      ":path": request.path,
      ":authority": request.authority,
      ":scheme": "https",
      ...toHttp2(endToEnd(request.headers)),
      ...(request.http2?.acceptsTrailers && { te: "trailers" }),
    };
    const stream = this.#session.request(headers, { endStream: !request.body, signal });
    this.#openStreams++;
    // A reader that falls behind may be gone, which Node does not always notice.
    stream.once("pause", () => {
      this.#isRetired = true;
    });
    return stream.once("close", () => {
      this.#openStreams--;
      if (stream.rstCode || !stream.readableEnded) this.#isRetired = true;
      if (this.#isRetired && this.#openStreams === 0) this.#session.close();
    });
  }

  /** Calls back if the host answers neither the request nor a ping. */
  #whenSilent(stream: ClientHttp2Stream, callback: () => void): void {
    const stopWaiting = (): void => clearTimeout(timer);
    let timer = setTimeout(() => {
      timer = setTimeout(() => {
        this.#isRetired = true;
        callback();
      }, SILENCE_MS);
      if (!this.#session.destroyed) this.#session.ping(stopWaiting);
    }, SILENCE_MS);
    stream.once("response", stopWaiting).once("close", stopWaiting);
  }
}
