// warden's one decoder for compressed HTTP bodies. What cannot be unpacked cannot be masked.
import { Duplex, pipeline, Readable } from "node:stream";
import { unpackZstd } from "../os/zstd.js";

const MOST_CODINGS = 4;
const ZLIB_OPTIONS = { chunkSize: 128 * 1024 };

/** Loaded at the first need, since few bodies are compressed. */
const zlib = (): typeof import("node:zlib") => process.getBuiltinModule("node:zlib");

const DECODERS = new Map<string, (maxZstdWindow?: number) => Duplex>([
  ["gzip", () => zlib().createUnzip(ZLIB_OPTIONS)],
  ["x-gzip", () => zlib().createUnzip(ZLIB_OPTIONS)],
  ["deflate", () => Duplex.from(inflate)],
  ["br", () => zlib().createBrotliDecompress(ZLIB_OPTIONS)],
  ["zstd", (limit) => Duplex.from((chunks: AsyncIterable<Buffer>) => unpackZstd(chunks, limit))],
]);

/** Some hosts leave zlib's header out of `deflate`. The first byte tells whether it is there. */
async function* inflate(source: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const chunks = source[Symbol.asyncIterator]();
  const first = await chunks.next();
  if (first.done) return;
  const [byte = 0] = first.value;
  const hasHeader = (byte & 0x0f) === 8 || byte === 0x1f;
  const decoder = hasHeader ? zlib().createUnzip() : zlib().createInflateRaw();
  decoder.write(first.value);
  const rest = Readable.from({ [Symbol.asyncIterator]: () => chunks }, { objectMode: false });
  yield* pipeline(rest, decoder, () => undefined);
}

/** The compressions that these headers name, in the order in which they were applied. */
export function codingsIn(...headerValues: (string | undefined)[]): string[] {
  const list = headerValues.join().toLowerCase();
  return list.split(/[\s,]+/).filter((coding) => !["", "identity", "chunked"].includes(coding));
}

export function canDecode(codings: readonly string[]): boolean {
  return codings.length <= MOST_CODINGS && codings.every((coding) => DECODERS.has(coding));
}

/** Ask `canDecode` first. Damage shows as an error of the stream that this returns. */
export function decode(
  body: Readable,
  codings: readonly string[],
  maxZstdWindow?: number,
): Readable {
  return codings.reduceRight((packed, coding) => {
    const createDecoder = DECODERS.get(coding);
    if (!createDecoder) throw new Error("unknown compression");
    return pipeline(packed, createDecoder(maxZstdWindow), () => undefined);
  }, body);
}
