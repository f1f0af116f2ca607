import { createGunzip, type Gunzip } from "node:zlib";
import type { Input, Sink } from "./input.js";

const CHUNK = 32 * 1024;
const OPTIONS = { chunkSize: 128 * 1024 };

/**
 * Unlike the decoder for HTTP, this gives all that comes before any damage. zlib drops the output
 * of the write that meets damage, which can be all of a small file. So a second decoder tries each
 * chunk first, and if that fails, the chunk is written a byte at a time.
 */
export async function unpackGzip(input: Input, sink: Sink): Promise<void> {
  const trial = createGunzip(OPTIONS).resume();
  const reader = createGunzip(OPTIONS);
  reader.on("data", (bytes: Buffer) => {
    try {
      sink(bytes);
    } catch (error) {
      reader.destroy(error as Error);
    }
  });
  try {
    for (const chunk of input.chunks(CHUNK)) {
      const step = await feed(trial, chunk).then(
        () => chunk.length,
        () => 1,
      );
      for (let at = 0; at < chunk.length; at += step)
        await feed(reader, chunk.subarray(at, at + step));
      const unused = input.bytesTaken - reader.bytesWritten;
      if (unused > 0) {
        expectPadding(chunk.subarray(-unused), input);
        return;
      }
    }
    await new Promise((resolve, reject) => reader.once("error", reject).once("end", resolve).end());
  } finally {
    trial.destroy();
    reader.destroy();
  }
}

function feed(gunzip: Gunzip, bytes: Buffer): Promise<void> {
  return new Promise((resolve, reject) => {
    gunzip.once("error", reject).write(bytes, (error) => {
      if (error ?? gunzip.errored) return;
      gunzip.off("error", reject);
      resolve();
    });
  });
}

/** zlib silently stops at a zero byte after a member. Anything but zeros there would go unread. */
function expectPadding(first: Buffer, input: Input): void {
  for (let rest = first; rest.length > 0; rest = input.take(CHUNK))
    if (rest.some((byte) => byte !== 0)) throw new Error("data after the last member");
}
