// Unpacks a reply that is compressed although warden asked for none. What cannot be read cannot be masked.
import { Duplex, pipeline, type Readable } from "node:stream";
import { Refusal } from "./messages.js";

/** The most that HTTP allows, by RFC 9659. A host may have many replies under way. */
const ZSTD_WINDOW = 8 * 1024 * 1024;

async function* unpackZstd(source: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  yield* (await import("../../os/zstd.js")).unpackZstd(source, ZSTD_WINDOW);
}

function decoderFor(coding: string): Duplex {
  const zlib = process.getBuiltinModule("node:zlib");
  if (/^(?:(?:x-)?gzip|deflate)$/.test(coding)) return zlib.createUnzip();
  if (coding === "br") return zlib.createBrotliDecompress();
  if (coding === "zstd") return Duplex.from(unpackZstd);
  throw unreadableEncoding();
}

export function unreadableEncoding(): Refusal {
  return new Refusal(502, "the reply has an encoding that warden cannot read, and so cannot mask");
}

/** In the order in which they were applied. */
export function codingsIn(...lists: (string | undefined)[]): string[] {
  const codings = lists
    .join()
    .toLowerCase()
    .split(/[\s,]+/);
  return codings.filter((coding) => !["", "identity", "chunked"].includes(coding));
}

export function decode(body: Readable, codings: readonly string[]): Readable {
  if (codings.length > 4) throw unreadableEncoding();
  const decoders = codings.map(decoderFor).reverse();
  // A failure reaches the last stream, whose reader cuts the reply off.
  pipeline([body, ...decoders], () => undefined);
  return decoders.at(-1) ?? body;
}
