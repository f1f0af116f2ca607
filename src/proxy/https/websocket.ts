// Reads WebSocket frames, so that each of the host's messages is masked whole.
import { type Duplex, type Readable, Transform } from "node:stream";
import { Receiver, Sender } from "ws";
import { type ReplyMasking, TURN_BYTES } from "../reply-masking.js";
import { WATCHED_BYTES } from "./diagnosis.js";

const OPCODES = { text: 1, binary: 2, close: 8, ping: 9, pong: 10 };
const NO_STATUS = 1005;
/** The limits of ws's own client. Keeping a fragment of one byte takes a hundred bytes. */
const RECEIVER_OPTIONS = {
  maxPayload: 100 * 1024 * 1024,
  maxFragments: 16 * 1024,
  maxBufferedChunks: 256 * 1024,
  skipUTF8Validation: true,
};

interface WebSocketMessage {
  opcode: number;
  payload: Buffer;
}

/** Turns messages into frames with the values masked, in their order. */
function maskingFramer(masking: ReplyMasking): Transform {
  return new Transform({
    writableObjectMode: true,
    writableHighWaterMark: 2,
    transform({ opcode, payload }: WebSocketMessage, _, done) {
      const options = { fin: true, opcode, mask: false, rsv1: false };
      const frame = (masked: Buffer): void =>
        done(null, Buffer.concat(Sender.frame(masked, options)));
      if (payload.length <= TURN_BYTES) frame(masking.mask(payload));
      else masking.maskInTurns(payload).then(frame, done);
    },
  });
}

function closePayload(status: number, reason: Buffer): Buffer {
  if (status === NO_STATUS) return reason;
  return Buffer.concat([Buffer.of(status >> 8, status & 0xff), reason]);
}

/** All that the host sends, to be passed to the client. */
export function maskedFrames(host: Duplex, masking: ReplyMasking): Readable {
  const framer = maskingFramer(masking);
  const send = (opcode: number, payload: Buffer): void => {
    if (!framer.write({ opcode, payload })) host.pause();
  };
  // No extension was offered, so a compressed frame is an error.
  const receiver = new Receiver(RECEIVER_OPTIONS)
    .on("message", (data: Buffer, isBinary: boolean) =>
      send(isBinary ? OPCODES.binary : OPCODES.text, data),
    )
    .on("ping", (data: Buffer) => send(OPCODES.ping, data))
    .on("pong", (data: Buffer) => send(OPCODES.pong, data))
    .on("conclude", (status: number, reason: Buffer) =>
      send(OPCODES.close, closePayload(status, reason)),
    )
    .on("error", () => host.destroy());
  host.on("data", (chunk: Buffer) => {
    if (receiver.writable) receiver.write(chunk);
  });
  host.on("close", () => framer.end());
  return framer.on("drain", () => host.resume());
}

/** Calls back with each of the client's first messages. */
export function watchMessages(client: Duplex, onMessage: (message: Buffer) => void): void {
  const receiver = new Receiver({ ...RECEIVER_OPTIONS, isServer: true })
    .on("message", onMessage)
    .on("error", () => undefined);
  let size = 0;
  // Unlike `on`, this does not make the stream flow.
  client.prependListener("data", (chunk: Buffer) => {
    // A copy, since the receiver changes the bytes.
    if (size < WATCHED_BYTES && receiver.writable) receiver.write(Buffer.from(chunk));
    size += chunk.length;
  });
}
