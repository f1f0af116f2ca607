import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { decompress } from "fzstd";
import { mockServer } from "../../../support/mock-server.js";

export interface ToolCall {
  tool: string;
  input: unknown;
}

/** What the model does next. A function runs when its turn comes, so it can change files in mid-session. */
export type Step = ToolCall | (() => ToolCall);
export type Turn = (ToolCall & { id: string }) | { text: string };

export interface ModelRequest {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  /** Decompressed. */
  body: string;
}

/** Answers one request. It calls `next` only for the agent's own turns: not for a title, or a list of models. */
export type Protocol = (request: ModelRequest, response: ServerResponse, next: () => Turn) => void;

export const FINAL_TEXT = "The script has ended.";

const DECODERS = { gzip: gunzipSync, zstd: (bytes: Buffer) => Buffer.from(decompress(bytes)) };

/** A model that makes these tool calls, one to a turn, and then says FINAL_TEXT. It records every request. */
export async function scriptedModel(protocol: Protocol, steps: Step[] = []) {
  const requests: ModelRequest[] = [];
  let turns = 0;
  const next = (): Turn => {
    const step = steps[turns++];
    if (!step) return { text: FINAL_TEXT };
    return { ...(typeof step === "function" ? step() : step), id: `call_${server.port}_${turns}` };
  };
  const server = await mockServer(async (request, response) => {
    const { method, url, headers } = request;
    const bytes = await buffer(request).catch(() => Buffer.alloc(0));
    const body = (DECODERS[headers["content-encoding"]]?.(bytes) ?? bytes).toString();
    requests.push({ method, url, headers, body });
    protocol({ method, url, headers, body }, response, next);
  });
  server.listener.on("upgrade", (_request, socket) => {
    socket.on("error", () => {}).end("HTTP/1.1 426 Upgrade Required\r\nContent-Length: 0\r\n\r\n");
  });
  /** Every body that the model received. */
  const received = () => requests.map(({ body }) => body).join("\n");
  return {
    address: server.address,
    port: server.port,
    listener: server.listener,
    requests,
    received,
  };
}

export function sendJson(response: ServerResponse, data: unknown, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(data));
}

/** Server-sent events. One that has a `type` is named after it, and a string is sent as it is. */
export function sendEvents(response: ServerResponse, events: (string | Record<string, unknown>)[]) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    if (typeof event === "string") response.write(`data: ${event}\n\n`);
    else
      response.write(
        `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
      );
  }
  response.end();
}
