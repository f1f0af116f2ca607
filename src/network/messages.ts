// Requests and replies, in the terms that HTTP/1.1 and HTTP/2 share.
import type { Duplex, Readable, Writable } from "node:stream";
import type { Header } from "./headers.js";

export const MAX_HEADER_BYTES = 256 * 1024;

export interface HttpRequest {
  method: string;
  /** With the query. */
  path: string;
  /** The Host header, or `:authority`. */
  authority: string;
  headers: readonly Header[];
  body?: Readable | Buffer;
  /** It may be sent again if its connection turns out to be dead. */
  isRepeatable?: boolean;
  /** Set for a request that came by HTTP/2, and so goes on by HTTP/2 if the host has it. */
  http2?: { acceptsTrailers: boolean };
  /** The sender's connection, if it asks to switch to WebSocket. */
  upgrade?: Duplex;
}

export interface ReplyHead {
  status: number;
  statusText: string;
  headers: readonly Header[];
}

export interface HttpReply extends ReplyHead {
  /** Absent if the head is the whole reply. After a 101, it is all that the host goes on to send. */
  body?: Readable;
  /** Call it once the body has ended. */
  trailers: () => readonly Header[];
  /** The connection to the host, after a 101. */
  upgraded?: Duplex;
}

/** Why warden answers a request itself, with this status. It quotes neither request nor reply. */
export class HttpRefusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** An HTTP/2 host did not look at the request, so its sender may safely try again. */
export class StreamRefused extends Error {
  readonly code = "ERR_HTTP2_STREAM_ERROR";
}

export class BodyTooLarge extends Error {
  readonly code = "TOO_LARGE";
}

/** Calls back once, when the body has ended or was cut off. */
export function whenOver(body: Readable, callback: (isWhole: boolean) => void): void {
  const finish = (): void => {
    body.off("end", finish).off("close", finish);
    // Node ends a cancelled HTTP/2 stream as if it were whole.
    callback(body.readableEnded && !(body as { rstCode?: number }).rstCode);
  };
  body.on("error", () => undefined);
  if (body.readableEnded || body.destroyed) finish();
  else body.on("end", finish).on("close", finish);
}

/** Past the limit it fails and drops the rest, so that the sender can still be answered. */
export function readWhole(body: Readable, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    body.on("error", reject).on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
      else reject(new BodyTooLarge());
    });
    whenOver(body, (isWhole) => {
      if (isWhole) resolve(Buffer.concat(chunks));
      else reject(new Error("the body was cut off"));
    });
  });
}

/** A body that was cut off gets no end, so that the host cannot take it for whole. */
export function sendBody(body: HttpRequest["body"], to: Writable): void {
  if (!body || Buffer.isBuffer(body)) {
    to.end(body);
    return;
  }
  whenOver(body, (isWhole) => {
    // An HTTP/2 reset that gives no cause shows only as `aborted`.
    if (isWhole && !(body as { aborted?: boolean }).aborted) to.end();
    else body.destroy();
  });
  // A host may answer before it has read everything. The sender goes on, so the rest is dropped.
  body.pipe(to, { end: false }).on("close", () => body.resume());
}
