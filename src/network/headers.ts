// Headers as a list, which keeps their order, their capitals and any repeats.
export type Header = readonly [name: string, value: string];

/** These describe one connection, so whoever passes a message on leaves them out. */
const HOP_BY_HOP =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|host|expect)$/i;

export const CONTENT_LENGTH = /^content-length$/i;

export function without(headers: readonly Header[], names: RegExp): Header[] {
  return headers.filter(([name]) => !names.test(name));
}

export function endToEnd(headers: readonly Header[]): Header[] {
  return without(headers, HOP_BY_HOP);
}

/** `name` is in lower case. Repeated headers are joined. */
export function headerIn(headers: readonly Header[], name: string): string | undefined {
  const found = headers.filter(
    ([each]) => each.length === name.length && each.toLowerCase() === name,
  );
  return found.length > 0 ? found.map(([, value]) => value).join(",") : undefined;
}

/** From Node's `rawHeaders`, where names and values alternate. */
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
  for (const [name, value] of headers) {
    const key = name.toLowerCase();
    grouped.set(key, [...(grouped.get(key) ?? []), value]);
  }
  // Node refuses to repeat most of the headers that it knows.
  const joined = (name: string, values: string[]): string | string[] =>
    /^(?:set-)?cookie$|-bin$/.test(name) ? values : [...new Set(values)].join(", ");
  return Object.fromEntries([...grouped].map(([name, values]) => [name, joined(name, values)]));
}
