// The broker's plain data as lines of JSON. Here a Secret crosses from a session's parent to a caller inside it.
import { join } from "node:path";
import type { OperationName, Reply } from "../../broker/broker.js";
import { Secret } from "../../model/secret.js";

/** Far above the largest file that can be imported, and the values of thousands of lanes. */
const MAX_LINE_BYTES = 256 * 1024 * 1024;
const NEWLINE = 0x0a;

/** A caller's first line. */
export interface Greeting {
  version: string;
  /** The real path of the catalog that it would use by itself. */
  catalog?: string;
}

export interface Question {
  number: number;
  name: OperationName;
  request: unknown;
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

function untag(
  _: string,
  value: { $secret?: unknown; isJson?: boolean; $bytes?: unknown } | null,
): unknown {
  if (typeof value?.$secret === "string") return new Secret(value.$secret, value.isJson);
  return typeof value?.$bytes === "string" ? Buffer.from(value.$bytes, "base64") : value;
}

/** Takes a stream chunk by chunk, and keeps each. Throws at a line that is no message, or is past the limit. */
export function messageReader(listener: (message: unknown) => void): (chunk: Buffer) => void {
  let pending: Buffer[] = [];
  let size = 0;
  return (chunk) => {
    let rest = chunk;
    for (let end; (end = rest.indexOf(NEWLINE)) !== -1; rest = rest.subarray(end + 1)) {
      const line = Buffer.concat([...pending, rest.subarray(0, end)]);
      pending = [];
      size = 0;
      listener(JSON.parse(line.toString(), untag));
    }
    pending.push(rest);
    if ((size += rest.length) > MAX_LINE_BYTES) throw new RangeError("the message is too long");
  };
}
