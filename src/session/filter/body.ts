// Reads a model request's body. What cannot be read cannot be masked, and so is never sent on.
import type { IncomingMessage } from "node:http";
import { gunzipSync } from "node:zlib";
import { WardenError } from "../../model/errors.js";

/** Providers take at most 32 to 100 MB. */
const MAX_BODY_BYTES = 128 * 1024 * 1024;

const unreadable = (cause: string): WardenError =>
  new WardenError("refused", cause, "nothing was sent to the model");

export async function readBody(request: IncomingMessage): Promise<Buffer> {
  if (request.headers.authorization?.startsWith("AWS4-"))
    throw unreadable("the request is signed, and masking would break its signature");
  const body = new BoundedBytes();
  for await (const chunk of request as AsyncIterable<Buffer>) body.add(chunk);
  const encoding = request.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding === "identity") return body.bytes();
  if (encoding !== "gzip" && encoding !== "zstd")
    throw unreadable("the request has an encoding that warden cannot read");
  try {
    if (encoding === "gzip") return gunzipSync(body.bytes(), { maxOutputLength: MAX_BODY_BYTES });
    const { unpackZstd } = await import("../../os/zstd.js");
    const unpacked = new BoundedBytes();
    for await (const block of unpackZstd([body.bytes()])) unpacked.add(block);
    return unpacked.bytes();
  } catch {
    throw unreadable(`the request's ${encoding} is damaged, or unpacks to over 128 MiB`);
  }
}

class BoundedBytes {
  readonly #chunks: Uint8Array[] = [];
  #size = 0;

  add(chunk: Uint8Array): void {
    if ((this.#size += chunk.length) > MAX_BODY_BYTES)
      throw unreadable("the request is over the limit of 128 MiB");
    this.#chunks.push(chunk);
  }

  bytes(): Buffer {
    return Buffer.concat(this.#chunks, this.#size);
  }
}
