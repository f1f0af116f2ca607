import { unpackZstd, ZstdError } from "../../os/zstd.js";
import type { Input, Sink } from "./input.js";

/** How each format opens a file, in hex. The others are xz, bzip2, zip, lz4, 7z, compress and pg_dump's own. */
const OPENINGS = {
  gzip: /^1f8b08/,
  zstd: /^(?:28b52ffd|5.2a4d18)/,
  other: /^(?:fd377a585a00|425a683.314159|504b0304|04224d18|377abcaf271c|1f9d|5047444d50)/,
};
export type Compression = keyof typeof OPENINGS;

/** An archive may unpack to this much, plus `MAX_RATIO` times its own size. Transcripts shrink about tenfold. */
const ALLOWANCE = 4 * 1024 ** 3;
const MAX_RATIO = 100;
const ZSTD_CHUNK = 128 * 1024;

/** Why an archive was not read to its end. */
const REASONS = {
  damaged: "a damaged or truncated archive, searched as far as it goes",
  dictionary: "zstd that needs a dictionary",
  window: "zstd with a window over the limit of 128 MiB; unpack it into `warden scan -`",
  size: `it unpacks to over the limit of ${ALLOWANCE / 1024 ** 3} GiB plus ${MAX_RATIO} times its size; unpack it into \`warden scan -\``,
};

class TooLarge extends Error {}

export function compressionOf(opening: Buffer): Compression | undefined {
  const hex = opening.toString("hex", 0, 8);
  return (Object.keys(OPENINGS) as Compression[]).find((format) => OPENINGS[format].test(hex));
}

/** Streams the content to `sink`. If that was not all of it, returns why. */
export async function unpack(
  format: "gzip" | "zstd",
  input: Input,
  sink: Sink,
  allowance = ALLOWANCE,
): Promise<string | undefined> {
  let size = 0;
  const limitedSink: Sink = (bytes) => {
    sink(bytes);
    size += bytes.length;
    if (size > allowance + MAX_RATIO * input.bytesTaken) throw new TooLarge();
  };
  try {
    if (format === "gzip") await (await import("./gzip.js")).unpackGzip(input, limitedSink);
    else for await (const block of unpackZstd(input.chunks(ZSTD_CHUNK))) limitedSink(block);
    return undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw error;
    if (error instanceof TooLarge) return REASONS.size;
    // Any other error's message may quote the data.
    return REASONS[error instanceof ZstdError ? error.kind : "damaged"];
  }
}
