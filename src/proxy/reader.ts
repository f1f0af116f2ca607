import type { Duplex } from "node:stream";

function moreIn(stream: Duplex): Promise<void> {
  const events = ["readable", "end", "close"];
  return new Promise((resolve) => {
    const wake = (): void => {
      for (const event of events) stream.off(event, wake);
      resolve();
    };
    for (const event of events) stream.on(event, wake);
  });
}

/** Exactly this many bytes, leaving the rest in the stream. It fails if the stream ends first. */
export async function readBytes(stream: Duplex, length: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for (let missing = length; missing > 0;) {
    const chunk = stream.read(Math.min(missing, stream.readableLength || 1)) as Buffer | null;
    if (chunk) {
      chunks.push(chunk);
      missing -= chunk.length;
    } else if (stream.readableEnded || stream.destroyed)
      throw new Error("the connection has closed");
    else await moreIn(stream);
  }
  return Buffer.concat(chunks);
}

/** What follows a four-byte length. `counted` is how much of that length is its own. */
export async function readSized(stream: Duplex, limit: number, counted = 0): Promise<Buffer> {
  const length = (await readBytes(stream, 4)).readUInt32BE() - counted;
  if (length < 0 || length > limit) throw new RangeError("the message is too long");
  return readBytes(stream, length);
}

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
