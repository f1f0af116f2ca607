import { createGunzip, type Gunzip } from "node:zlib";
import { damaged, type Input, type Sink } from "./input.js";

const CHUNK = 32 * 1024;
const OPTIONS = { chunkSize: 128 * 1024 };

/**
 * zlib drops what it unpacked in the step that met damage, which can be all of a small file. So a
 * scout tries each chunk first, and one that fails it is fed a byte at a time.
 */
export async function unpack(input: Input, sink: Sink): Promise<void> {
  const scout = createGunzip(OPTIONS).resume();
  const reader = createGunzip(OPTIONS);
  reader.on("data", (bytes: Buffer) => {
    try {
      sink(bytes);
    } catch (error) {
      reader.destroy(error as Error);
    }
  });
  try {
    for (let chunk = input.take(CHUNK); chunk.length > 0; chunk = input.take(CHUNK)) {
      const step = await feed(scout, chunk).then(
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
    scout.destroy();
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

/** zlib stops without a word at a zero byte after a member, whatever follows it. */
function expectPadding(first: Buffer, input: Input): void {
  for (let rest = first; rest.length > 0; rest = input.take(CHUNK))
    if (rest.some((byte) => byte !== 0)) throw damaged();
}
