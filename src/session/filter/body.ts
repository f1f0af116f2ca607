// Reads and masks a request's body. What cannot be read cannot be masked, and so is never sent on.
import type { RequestMasker } from "../../mask/request/request-masker.js";
import { Readable } from "node:stream";
import { WardenError } from "../../model/errors.js";
import { decode } from "../../network/decode.js";
import { headerIn } from "../../network/headers.js";
import { BodyTooLarge, type HttpRequest, readWhole } from "../../network/messages.js";

/** Providers take at most 32 to 100 MB. */
const MAX_BODY_BYTES = 128 * 1024 * 1024;

const unreadable = (cause: string): WardenError =>
  new WardenError("refused", cause, "nothing was sent to the model");

export async function readBody({ headers, body }: HttpRequest): Promise<Buffer> {
  const bytes = await bytesOf(body);
  const encoding = headerIn(headers, "content-encoding")?.toLowerCase() ?? "identity";
  if (encoding === "identity") return bytes;
  if (encoding !== "gzip" && encoding !== "zstd")
    throw unreadable("the request has an encoding that warden cannot read");
  const unpacked = decode(Readable.from(bytes), [encoding]);
  try {
    return await readWhole(unpacked, MAX_BODY_BYTES);
  } catch {
    unpacked.destroy();
    throw unreadable(`the request's ${encoding} is damaged, or unpacks to over 128 MiB`);
  }
}

export type Masks = Pick<RequestMasker, "mask" | "maskText" | "hitsIn">;

export function maskBody(plain: Buffer, { headers }: HttpRequest, masker: Masks): Buffer {
  const type = headerIn(headers, "content-type") ?? "";
  // Telemetry. Each text follows its length, so that has to stay.
  if (type.startsWith("application/x-protobuf")) {
    for (const { start, end } of masker.hitsIn(plain)) plain.fill("*", start, end);
    return plain;
  }
  if (!type.startsWith("multipart/form-data")) return masker.mask(plain);
  if (masker.hitsIn(plain).length > 0) throw unreadable("an uploaded file holds a secret");
  return plain;
}

async function bytesOf(body: HttpRequest["body"] = Buffer.alloc(0)): Promise<Buffer> {
  if (Buffer.isBuffer(body)) return body;
  try {
    return await readWhole(body, MAX_BODY_BYTES);
  } catch (error) {
    if (!(error instanceof BodyTooLarge)) throw error;
    throw unreadable("the request is over the limit of 128 MiB");
  }
}
