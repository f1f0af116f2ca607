// Unpacks a reply that is compressed although warden asked for none. What cannot be read cannot be masked.
import { Duplex, pipeline, type Readable } from "node:stream";
import { Refusal } from "./messages.js";

/** Four bytes of zstd can stand for 128 KiB, and its decoder gives all that it can at once. */
const ZSTD_STEP = 256;

async function* unpackZstd(source: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const unpacked: Buffer[] = [];
  const decoder = new (await import("fzstd")).Decompress((bytes) => unpacked.push(Buffer.from(bytes)));
  for await (const chunk of source) {
    for (let at = 0; at < chunk.length; at += ZSTD_STEP) {
      decoder.push(chunk.subarray(at, at + ZSTD_STEP));
      yield* unpacked.splice(0);
    }
  }
  decoder.push(Buffer.alloc(0), true);
  yield* unpacked;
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
