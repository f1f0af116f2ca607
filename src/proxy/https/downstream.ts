// The command's side of one exchange, over HTTP/1.1 or HTTP/2.
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { IncomingHttpHeaders, ServerHttp2Stream } from "node:http2";
import type { Duplex, Writable } from "node:stream";
import {
  fromHttp2,
  fromRaw,
  type Head,
  type Header,
  type Request,
  toHttp2,
  toRaw,
} from "./messages.js";

const INTERNAL_ERROR = 2;
export const REFUSED_STREAM = 7;

export interface Downstream {
  request: Request;
  isHttp2: boolean;
  /** Takes the reply's body, and closes when the exchange is over or the client has gone. */
  sink: Writable;
  /** The connection, if the client asks to leave HTTP. */
  upgrade?: Duplex;
  start(head: Head, hasBody: boolean): void;
  /** Sends a head that would wait for the body's first bytes. */
  flush(): void;
  end(last: Buffer, trailers: readonly Header[]): void;
  /** Ends a reply in a way that the client cannot take for complete. */
  abort(): void;
  /** Says that the host has not looked at the request, so that the client may send it again. */
  turnAway?(): void;
}

function requestOf(message: IncomingMessage): Request {
  const { method = "", url = "", headers, rawHeaders } = message;
  const hasBody =
    headers["transfer-encoding"] !== undefined || Number(headers["content-length"]) > 0;
  const authority = headers.host ?? "";
  return {
    method,
    target: url,
    authority,
    headers: fromRaw(rawHeaders),
    body: hasBody ? message : undefined,
  };
}

export function http1Client(message: IncomingMessage, response: ServerResponse): Downstream {
  response.sendDate = false;
  response.on("error", () => undefined);
  return {
    request: requestOf(message),
    isHttp2: false,
    sink: response,
    start({ status, message: text, headers }, hasBody) {
      response.writeHead(status, text || STATUS_CODES[status], toRaw(headers));
      if (!hasBody) response.end();
    },
    flush: () => response.flushHeaders(),
    end(last, trailers) {
      if (trailers.length > 0) response.addTrailers(trailers as [string, string][]);
      response.end(last);
    },
    abort: () => response.destroy(),
  };
}

/** Node hands over the bare connection for these, so any answer but a 101 ends by closing it. */
export function upgradingClient(
  message: IncomingMessage,
  socket: Duplex,
  early: Buffer,
): Downstream {
  if (early.length > 0) socket.unshift(early);
  return {
    request: { ...requestOf(message), body: undefined },
    isHttp2: false,
    sink: socket,
    upgrade: socket,
    start({ status, message: text, headers }, hasBody) {
      const all = status === 101 ? headers : [...headers, ["Connection", "close"]];
      const lines = [`HTTP/1.1 ${status} ${text}`, ...all.map((header) => header.join(": "))];
      socket.write(`${lines.join("\r\n")}\r\n\r\n`, "latin1");
      if (!hasBody) socket.end();
    },
    flush: () => undefined,
    end: (last) => void socket.end(last),
    abort: () => socket.destroy(),
  };
}

export function http2Client(stream: ServerHttp2Stream, given: IncomingHttpHeaders): Downstream {
  const {
    ":method": method = "",
    ":path": target = "",
    ":authority": authority = given.host ?? "",
  } = given;
  stream.on("error", () => undefined);
  return {
    request: {
      method,
      target,
      authority,
      headers: fromHttp2(given),
      body: stream.endAfterHeaders ? undefined : stream,
    },
    isHttp2: true,
    sink: stream,
    start({ status, headers }, hasBody) {
      stream.respond(
        { ...toHttp2(headers), ":status": status },
        { endStream: !hasBody, waitForTrailers: hasBody },
      );
    },
    flush: () => undefined,
    end(last, trailers) {
      stream.once("wantTrailers", () => {
        try {
          stream.sendTrailers(toHttp2(trailers));
        } catch {
          stream.close(INTERNAL_ERROR);
        }
      });
      stream.end(last);
    },
    abort: () => stream.destroy(new Error()),
    turnAway: () => stream.close(REFUSED_STREAM),
  };
}

/** Answers in warden's own words. */
export function answer(
  client: Downstream,
  status: number,
  text: string,
  more: readonly Header[] = [],
): void {
  const body = Buffer.from(`warden: ${text}\n`);
  const headers: Header[] = [
    ["Content-Type", "text/plain; charset=utf-8"],
    ["Content-Length", String(body.length)],
    ...more,
  ];
  const hasBody = client.request.method !== "HEAD";
  try {
    client.start({ status, message: STATUS_CODES[status] ?? "", headers }, hasBody);
    if (hasBody) client.end(body, []);
  } catch {
    // The reply had begun, or the client has gone.
    client.abort();
  }
}
