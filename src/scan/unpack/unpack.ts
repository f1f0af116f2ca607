import { damaged, type Input, type Sink, UnreadArchive } from "./input.js";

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
  const decoder = await (format === "gzip" ? import("./gzip.js") : import("./zstd.js"));
  let size = 0;
  try {
    await decoder.unpack(input, (bytes) => {
      sink(bytes);
      size += bytes.length;
      if (size > allowance + MAX_RATIO * input.bytesTaken) {
        const limit = `${ALLOWANCE / 1024 ** 3} GiB plus ${MAX_RATIO} times its size`;
        throw new UnreadArchive(
          `it unpacks to over the limit of ${limit}; unpack it into \`warden scan -\``,
        );
      }
    });
    return undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw error;
    // A library's message may quote the data.
    return (error instanceof UnreadArchive ? error : damaged()).message;
  }
}
