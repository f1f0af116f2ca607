// The broker's plain data as lines of JSON. Here a Secret crosses from a session's parent to a caller inside it.
import { join } from "node:path";
import type { Reply } from "../../broker/broker.js";
import type { CallerPlace } from "../../broker/session/projects.js";
import { Secret } from "../../model/secret.js";

/** Far above the largest file that can be imported, and the values of thousands of lanes. */
const MAX_LINE_BYTES = 256 * 1024 * 1024;
const NEWLINE = 0x0a;

/** A caller's first line. */
export interface Greeting extends CallerPlace {
  version: string;
}

export interface Answer {
  number: number;
  reply: Reply<unknown>;
}

/** The two pipes of the caller with this id. */
export function pipesOf(folder: string, id: string): { questions: string; answers: string } {
  return { questions: join(folder, `${id}.in`), answers: join(folder, `${id}.out`) };
}

export function encode(message: object): string {
  function tag(this: Record<string, unknown>, key: string, value: unknown): unknown {
    const raw = this[key];
    if (raw instanceof Secret) return { $secret: raw.reveal(), isJson: raw.isJson };
    return Buffer.isBuffer(raw) ? { $bytes: raw.toString("base64") } : value;
  }
  return `${JSON.stringify(message, tag)}\n`;
}

type Tagged = { $secret?: unknown; isJson?: unknown; $bytes?: unknown } | null;

function untag(_: string, value: Tagged): unknown {
  if (typeof value?.$secret === "string") return new Secret(value.$secret, value.isJson === true);
  return typeof value?.$bytes === "string" ? Buffer.from(value.$bytes, "base64") : value;
}

/**
 * Returns a function to call with each chunk of a stream. It keeps the chunks, so do not reuse them.
 * It throws at a line that is not JSON, or is past the limit.
 */
export function messageReader(listener: (message: unknown) => void): (chunk: Buffer) => void {
  let pending: Buffer[] = [];
  let size = 0;
  return (chunk) => {
    let rest = chunk;
    for (let end = rest.indexOf(NEWLINE); end !== -1; end = rest.indexOf(NEWLINE)) {
      const line = Buffer.concat([...pending, rest.subarray(0, end)]);
      pending = [];
      size = 0;
      rest = rest.subarray(end + 1);
      listener(JSON.parse(line.toString(), untag));
    }
    pending.push(rest);
    size += rest.length;
    if (size > MAX_LINE_BYTES) throw new RangeError("the message is too long");
  };
}
