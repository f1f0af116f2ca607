// Requests and replies, in the terms that HTTP/1.1 and HTTP/2 share.
import type { Duplex, Readable } from "node:stream";

/** In order, and with the sender's capitals. */
export type Header = readonly [name: string, value: string];

export interface Request {
  method: string;
  /** The path and query. */
  target: string;
  /** The Host header, or `:authority`. */
  authority: string;
  headers: readonly Header[];
  /** Absent if it has none. */
  body?: Readable | Buffer;
}

export interface Head {
  status: number;
  message: string;
  headers: readonly Header[];
}

export interface Reply extends Head {
  /** Absent if the head is all of it. */
  body?: Readable;
  /** Once the body has ended. */
  trailers(): Header[];
  /** The connection, after a 101. */
  upgraded?: Duplex;
}

/** These describe one connection, and not the message. */
const OF_CONNECTION =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|host|expect)$/i;

export function endToEnd(headers: readonly Header[]): Header[] {
  return without(headers, OF_CONNECTION);
}

export function without(headers: readonly Header[], names: RegExp): Header[] {
  return headers.filter(([name]) => !names.test(name));
}

/** `name` is in lower case. Repeated headers are joined. */
export function headerIn(headers: readonly Header[], name: string): string | undefined {
  const found = headers.filter(
    ([each]) => each.length === name.length && each.toLowerCase() === name,
  );
  return found.length > 0 ? found.map(([, value]) => value).join(",") : undefined;
}

/** For `writeHead`. Once Node has seen a length, it re-encodes Content-Disposition, and refuses the result. */
export function toRaw(headers: readonly Header[]): string[] {
  const length = /^content-length$/i;
  return [...without(headers, length), ...headers.filter(([name]) => length.test(name))].flat();
}

/** Node ends an HTTP/2 stream that was cancelled as if it were whole. */
export const wasCancelled = (body: Readable): boolean =>
  Boolean((body as { rstCode?: number }).rstCode);

export function fromRaw(raw: readonly string[]): Header[] {
  const headers: Header[] = [];
  for (let at = 0; at < raw.length; at += 2) headers.push([raw[at] ?? "", raw[at + 1] ?? ""]);
  return headers;
}

export function fromHttp2(headers: NodeJS.Dict<string | string[] | number>): Header[] {
  return Object.entries(headers).flatMap(([name, values = []]) =>
    name.startsWith(":") ? [] : [values].flat().map((value): Header => [name, String(value)]),
  );
}

export function toHttp2(headers: readonly Header[]): Record<string, string | string[]> {
  const grouped = new Map<string, string[]>();
  for (const [name, value] of headers)
    grouped.set(name.toLowerCase(), [...(grouped.get(name.toLowerCase()) ?? []), value]);
  // Node refuses to repeat most of the headers that it knows.
  const joined = (name: string, values: string[]): string | string[] =>
    /^(?:set-)?cookie$|-bin$/.test(name) ? values : [...new Set(values)].join(", ");
  return Object.fromEntries([...grouped].map(([name, values]) => [name, joined(name, values)]));
}

/** A request that warden answers itself, or a reply that it holds back. It quotes neither. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** The lanes whose values were asked for. */
    readonly lanes: readonly string[] = [],
  ) {
    super(message);
  }
}
