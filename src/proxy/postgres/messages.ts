// The few messages of PostgreSQL's protocol that come before a session's first query.
import type { Duplex } from "node:stream";
import { int32, readBytes, readSized } from "../reader.js";

/** What a first message has in place of a version. */
export const REQUESTS = { cancel: 80877102, tls: 80877103, gss: 80877104 };
export const AUTHENTICATION = {
  ok: 0,
  cleartext: 3,
  md5: 5,
  sasl: 10,
  saslContinue: 11,
  saslFinal: 12,
};

const MAX_BYTES = 64 * 1024;

export interface PostgresMessage {
  type: string;
  body: Buffer;
}

/** A first message has no type. */
export function encode(type: string, ...parts: (Buffer | string)[]): Buffer {
  const body = Buffer.concat(
    parts.map((part) => (typeof part === "string" ? Buffer.from(part) : part)),
  );
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
}

export const readFirst = (stream: Duplex): Promise<Buffer> => readSized(stream, MAX_BYTES, 4);

export async function readMessage(stream: Duplex): Promise<PostgresMessage> {
  return { type: (await readBytes(stream, 1)).toString("latin1"), body: await readFirst(stream) };
}

export function parametersIn(startup: Buffer): Map<string, string> {
  const pairs = startup.toString("utf8", 4).matchAll(/([^\0]+)\0([^\0]*)\0/gy);
  return new Map(Array.from(pairs, ([, name = "", value = ""]) => [name, value]));
}

export function startupWith(version: Buffer, parameters: ReadonlyMap<string, string>): Buffer {
  return encode(
    "",
    version,
    ...[...parameters].map(([name, value]) => `${name}\0${value}\0`),
    "\0",
  );
}

/** `code` is an SQLSTATE. */
export function fatal(code: string, text: string): Buffer {
  return encode("E", `SFATAL\0VFATAL\0C${code}\0Mwarden: ${text}\0\0`);
}
