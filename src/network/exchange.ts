// One request that warden has received, over HTTP/1.1 or HTTP/2, and the means to answer it.
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { IncomingHttpHeaders, ServerHttp2Stream } from "node:http2";
import type { Duplex, Writable } from "node:stream";
import { CONTENT_LENGTH, fromHttp2, fromRaw, type Header, toHttp2, without } from "./headers.js";
import type { HttpRequest, ReplyHead } from "./messages.js";

const INTERNAL_ERROR = 2;
const REFUSED_STREAM = 7;

export interface Exchange {
  request: HttpRequest;
  /** Takes the reply's body. It closes when the reply is complete or the sender has gone. */
  sink: Writable;
  start(head: ReplyHead, hasBody: boolean): void;
  /** Sends a head that would otherwise wait for the body's first bytes. */
  flush?(): void;
  end(trailers: readonly Header[]): void;
  /** Ends the reply in a way that the sender cannot take for complete. */
  abort(): void;
  /** Tells an HTTP/2 sender that the host has not looked at the request. */
  refuseStream?(): void;
}

const isRead = (method: string): boolean => method === "GET" || method === "HEAD";

function requestOf(message: IncomingMessage): HttpRequest {
  const { method = "", url = "", headers, rawHeaders } = message;
  const hasBody =
    headers["transfer-encoding"] !== undefined || Number(headers["content-length"]) > 0;
  return {
    method,
    path: url,
    authority: headers.host ?? "",
    headers: fromRaw(rawHeaders),
    body: hasBody ? message : undefined,
    isRepeatable: !hasBody && isRead(method),
  };
}

export function http1Exchange(message: IncomingMessage, response: ServerResponse): Exchange {
  response.sendDate = false;
  response.on("error", () => undefined);
  return {
    request: requestOf(message),
    sink: response,
    start({ status, statusText, headers }, hasBody) {
      // The length goes last. After it, Node would re-encode Content-Disposition and then refuse it.
      const length = headers.filter(([name]) => CONTENT_LENGTH.test(name));
      const ordered = [...without(headers, CONTENT_LENGTH), ...length];
      response.writeHead(status, statusText || STATUS_CODES[status], ordered.flat());
      if (!hasBody) response.end();
    },
    flush: () => response.flushHeaders(),
    end(trailers) {
      if (trailers.length > 0) response.addTrailers(trailers as [string, string][]);
      response.end();
    },
    abort: () => response.destroy(),
  };
}

/** For CONNECT and Upgrade, Node hands over the bare connection. Any answer but 101 closes it. */
export function upgradeExchange(message: IncomingMessage, socket: Duplex, early: Buffer): Exchange {
  if (early.length > 0) socket.unshift(early);
  return {
    request: { ...requestOf(message), body: undefined, upgrade: socket },
    sink: socket,
    start({ status, statusText, headers }, hasBody) {
      const lines = [
        `HTTP/1.1 ${status} ${statusText}`,
        ...headers.map((header) => header.join(": ")),
        status === 101 ? "Connection: Upgrade\r\nUpgrade: websocket" : "Connection: close",
      ];
      socket.write(`${lines.join("\r\n")}\r\n\r\n`, "latin1");
      if (!hasBody) socket.end();
    },
    end: () => void socket.end(),
    abort: () => socket.destroy(),
  };
}

export function http2Exchange(stream: ServerHttp2Stream, given: IncomingHttpHeaders): Exchange {
  const method = given[":method"] ?? "";
  stream.on("error", () => undefined);
  return {
    request: {
      method,
      path: given[":path"] ?? "",
      authority: given[":authority"] ?? given.host ?? "",
      headers: fromHttp2(given),
      body: stream.endAfterHeaders ? undefined : stream,
      isRepeatable: stream.endAfterHeaders && isRead(method),
      http2: { acceptsTrailers: Boolean(given.te) },
    },
    sink: stream,
    start({ status, headers }, hasBody) {
      stream.respond(
        { ...toHttp2(headers), ":status": status },
        { endStream: !hasBody, waitForTrailers: hasBody },
      );
    },
    end(trailers) {
      stream.once("wantTrailers", () => {
        try {
          stream.sendTrailers(toHttp2(trailers));
        } catch {
          stream.close(INTERNAL_ERROR);
        }
      });
      stream.end();
    },
    abort: () => stream.destroy(new Error()),
    refuseStream: () => stream.close(REFUSED_STREAM),
  };
}

/** Answers with a body of warden's own. */
export function answer(exchange: Exchange, status: number, body: string, headers: Header[]): void {
  const length: Header = ["Content-Length", String(Buffer.byteLength(body))];
  const head = { status, statusText: STATUS_CODES[status] ?? "", headers: [...headers, length] };
  const hasBody = exchange.request.method !== "HEAD";
  try {
    exchange.start(head, hasBody);
    if (!hasBody) return;
    exchange.sink.write(body);
    exchange.end([]);
  } catch {
    // The reply had begun, or the sender has gone.
    exchange.abort();
  }
}
