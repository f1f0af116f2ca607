// Unpacks a reply that is compressed although warden asked for none. What cannot be read cannot be masked.
import { Duplex, pipeline, Readable } from "node:stream";
import { Refusal } from "./messages.js";

/** The most that HTTP allows, by RFC 9659. A host may have many replies under way. */
const ZSTD_WINDOW = 8 * 1024 * 1024;

async function* unpackZstd(source: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  yield* (await import("../../os/zstd.js")).unpackZstd(source, ZSTD_WINDOW);
}

/** Some hosts leave zlib's header out of `deflate`. No bare stream starts as that header does, or as gzip's. */
async function* inflate(source: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const zlib = process.getBuiltinModule("node:zlib");
  const chunks = source[Symbol.asyncIterator]();
  const first = await chunks.next();
  if (first.done) return;
  const [byte = 0] = first.value;
  const hasHeader = (byte & 0x0f) === 8 || byte === 0x1f;
  const decoder = hasHeader ? zlib.createUnzip() : zlib.createInflateRaw();
  decoder.write(first.value);
  const rest = Readable.from({ [Symbol.asyncIterator]: () => chunks }, { objectMode: false });
  yield* pipeline(rest, decoder, () => undefined);
}

function decoderFor(coding: string): Duplex {
  const zlib = process.getBuiltinModule("node:zlib");
  if (/^(?:x-)?gzip$/.test(coding)) return zlib.createUnzip();
  if (coding === "deflate") return Duplex.from(inflate);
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
