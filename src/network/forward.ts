// Passes a received request through a list of steps to its host, and the reply back through them.
import type { Duplex, Readable } from "node:stream";
import type { HttpClient } from "./client.js";
import type { Exchange } from "./exchange.js";
import { endToEnd, headerIn } from "./headers.js";
import { type HttpReply, type HttpRequest, StreamRefused, whenOver } from "./messages.js";

export type Next = (request: HttpRequest) => Promise<HttpReply>;

/**
 * A step may change the request before it calls `next`, and the reply afterwards. If it throws
 * before `next`, nothing is sent.
 */
export type Step = (request: HttpRequest, next: Next) => Promise<HttpReply>;

/**
 * The first step is the first to see the request, and the last to see the reply. If this fails,
 * the caller has to answer. A later failure, in the reply's body, cuts the reply off.
 */
export async function forward(
  exchange: Exchange,
  steps: readonly Step[],
  client: HttpClient,
): Promise<void> {
  const runFrom = (index: number, request: HttpRequest): Promise<HttpReply> => {
    const step = steps[index];
    if (!step) return client.send(request, exchange.sink);
    return step(request, (changed) => runFrom(index + 1, changed));
  };
  try {
    sendReply(await runFrom(0, exchange.request), exchange);
  } catch (error) {
    if (error instanceof StreamRefused) exchange.refuseStream?.();
    throw error;
  }
}

function sendReply(reply: HttpReply, exchange: Exchange): void {
  const { body, headers, upgraded } = reply;
  if (body?.destroyed && !body.readableEnded) throw new Error("the reply was cut off");
  exchange.start({ ...reply, headers: endToEnd(headers) }, body !== undefined);
  if (!body) return;

  body.pipe(exchange.sink, { end: false });
  exchange.sink.once("close", () => body.destroy());
  whenOver(body, (isWhole) => {
    if (isWhole) exchange.end(endToEnd(reply.trailers()));
    else exchange.abort();
  });
  if (upgraded && exchange.request.upgrade) sendOn(exchange.request.upgrade, upgraded);
  else if (headerIn(headers, "content-length") === undefined) flushIfSilent(body, exchange);
}

/** A stream of events may stay silent for long, while the sender waits for its head. */
function flushIfSilent(body: Readable, exchange: Exchange): void {
  setImmediate(() => {
    if (!body.readableDidRead && !body.readableEnded && !body.destroyed) exchange.flush?.();
  });
}

/** After a 101, the sender's bytes go to the host as they are. */
function sendOn(sender: Duplex, host: Duplex): void {
  sender.on("finish", () => sender.destroy()).on("close", () => host.end(() => host.destroy()));
  sender.pipe(host);
}
