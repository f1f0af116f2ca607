import { unpackZstd, ZstdError } from "../../os/zstd.js";
import { type Input, type Sink, UnreadArchive } from "./input.js";

const CHUNK = 128 * 1024;
const REASONS = {
  dictionary: "zstd that needs a dictionary",
  window: "zstd with a window over the limit of 128 MiB; unpack it into `warden scan -`",
};

export async function unpack(input: Input, sink: Sink): Promise<void> {
  try {
    for await (const block of unpackZstd(chunksOf(input))) sink(block);
  } catch (error) {
    throw error instanceof ZstdError && error.kind !== "damaged"
      ? new UnreadArchive(REASONS[error.kind])
      : error;
  }
}

function* chunksOf(input: Input): Generator<Buffer> {
  for (let chunk = input.take(CHUNK); chunk.length > 0; chunk = input.take(CHUNK)) yield chunk;
}
