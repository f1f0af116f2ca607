// Bedrock streams a reply in binary frames. They are read as server-sent events, and framed again.
import { Readable } from "node:stream";
import { crc32 } from "node:zlib";
import { CONTENT_LENGTH, headerIn, without } from "../../network/headers.js";
import type { HttpReply } from "../../network/messages.js";
import { parseJson } from "../../text/text.js";

const FRAMED = "application/vnd.amazon.eventstream";

/** The frame's length, its headers' length, and a checksum of those. Another ends the frame. */
const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
/** Above AWS's own limit. */
const LONGEST_FRAME = 32 * 1024 * 1024;
const EVENT = /event: (wrapped|plain) (.*)\ndata: ([^\n]*)\n\n/g;

type Chunks = AsyncIterable<Buffer>;

/** The reply with its body passed through `change`, which never sees a frame. */
export function withChangedBody(reply: HttpReply, change: (chunks: Chunks) => Chunks): HttpReply {
  const { body, headers } = reply;
  if (!body) return reply;
  const isFramed = headerIn(headers, "content-type") === FRAMED;
  const chunks = isFramed ? asFrames(change(asEvents(body))) : change(body);
  return {
    ...reply,
    headers: without(headers, CONTENT_LENGTH),
    body: Readable.from(chunks, { objectMode: false }),
  };
}

/** Each event carries its frame's headers, so that `asFrames` needs to remember nothing. */
export async function* asEvents(chunks: Chunks): Chunks {
  let rest = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= PRELUDE_BYTES) {
      const length = rest.readUInt32BE(0);
      if (length < PRELUDE_BYTES + CHECKSUM_BYTES || length > LONGEST_FRAME) throw damaged();
      if (rest.length < length) break;
      yield eventOf(rest.subarray(0, length));
      rest = rest.subarray(length);
    }
  }
  if (rest.length > 0) throw damaged();
}

const damaged = (): Error => new Error("the reply has a damaged frame");

function eventOf(frame: Buffer): Buffer {
  const end = frame.length - CHECKSUM_BYTES;
  if (crc32(frame.subarray(0, end)) !== frame.readUInt32BE(end)) throw damaged();
  const start = PRELUDE_BYTES + frame.readUInt32BE(4);
  const headers = frame.toString("base64", PRELUDE_BYTES, start);
  const payload = frame.toString("utf8", start, end);
  const { bytes } = (parseJson(payload) ?? {}) as { bytes?: unknown };
  const isWrapped = typeof bytes === "string";
  const json = isWrapped ? Buffer.from(bytes, "base64").toString() : payload;
  const kind = isWrapped ? "wrapped" : "plain";
  return Buffer.from(`event: ${kind} ${headers}\ndata: ${json.replace(/[\r\n]/g, " ")}\n\n`);
}

/** Each chunk must hold whole events. An error of warden's has no frame, and cuts the reply off. */
export async function* asFrames(chunks: Chunks): Chunks {
  for await (const chunk of chunks) {
    if (chunk.toString("latin1", 0, 12) === "event: error")
      throw new Error("the reply was stopped");
    for (const [, kind, headers = "", json = ""] of chunk.toString().matchAll(EVENT)) {
      const payload =
        kind === "wrapped" ? JSON.stringify({ bytes: Buffer.from(json).toString("base64") }) : json;
      yield frameOf(Buffer.from(headers, "base64"), Buffer.from(payload));
    }
  }
}

function frameOf(headers: Buffer, payload: Buffer): Buffer {
  const end = PRELUDE_BYTES + headers.length + payload.length;
  const frame = Buffer.concat(
    [Buffer.alloc(PRELUDE_BYTES), headers, payload],
    end + CHECKSUM_BYTES,
  );
  frame.writeUInt32BE(frame.length, 0);
  frame.writeUInt32BE(headers.length, 4);
  frame.writeUInt32BE(crc32(frame.subarray(0, 8)), 8);
  frame.writeUInt32BE(crc32(frame.subarray(0, end)), end);
  return frame;
}
