// After a 101: the client's frames pass as they are, and each of the host's messages is masked whole.
import { type Duplex, Transform } from "node:stream";
import { Receiver, Sender } from "ws";
import { type Masking, TURN_BYTES } from "../reply-masker.js";
import { WATCHED_BYTES } from "./diagnosis.js";

const OPCODES = { text: 1, binary: 2, close: 8, ping: 9, pong: 10 };
const NO_STATUS = 1005;
/** Those of ws's own client. A piece of one byte takes a hundred times that to keep. */
const LIMITS = {
  maxPayload: 100 * 1024 * 1024,
  maxFragments: 16 * 1024,
  maxBufferedChunks: 256 * 1024,
};

interface Message {
  opcode: number;
  payload: Buffer;
}

/** Turns messages into masked frames, in their order. */
function maskingFramer(masking: Masking): Transform {
  return new Transform({
    writableObjectMode: true,
    writableHighWaterMark: 2,
    transform({ opcode, payload }: Message, _, done) {
      const frame = (masked: Buffer): void =>
        done(
          null,
          Buffer.concat(Sender.frame(masked, { fin: true, opcode, mask: false, rsv1: false })),
        );
      if (payload.length <= TURN_BYTES) frame(masking.whole(payload));
      else masking.inTurns(payload).then(frame, done);
    },
  });
}

/** Shows the client's first messages. */
function watch(client: Duplex, onMessage: (message: Buffer) => void): void {
  const receiver = new Receiver({ ...LIMITS, skipUTF8Validation: true, isServer: true })
    .on("message", onMessage)
    .on("error", () => undefined);
  let size = 0;
  client.on("data", (chunk: Buffer) => {
    // A copy, since the receiver unmasks in place.
    if (size < WATCHED_BYTES && receiver.writable) receiver.write(Buffer.from(chunk));
    size += chunk.length;
  });
}

export function relayWebSocket(
  host: Duplex,
  client: Duplex,
  masking: Masking,
  onClientMessage?: (message: Buffer) => void,
): void {
  const framer = maskingFramer(masking);
  const send = (opcode: number, payload: Buffer): void => {
    if (!framer.write({ opcode, payload })) host.pause();
  };
  const closing = (status: number, reason: Buffer): Buffer =>
    status === NO_STATUS ? reason : Buffer.concat([Buffer.of(status >> 8, status & 0xff), reason]);
  // No extension was offered, so a compressed frame is an error.
  const receiver = new Receiver({ ...LIMITS, skipUTF8Validation: true })
    .on("message", (data: Buffer, isBinary: boolean) =>
      send(isBinary ? OPCODES.binary : OPCODES.text, data),
    )
    .on("ping", (data: Buffer) => send(OPCODES.ping, data))
    .on("pong", (data: Buffer) => send(OPCODES.pong, data))
    .on("conclude", (status: number, reason: Buffer) =>
      send(OPCODES.close, closing(status, reason)),
    )
    .on("error", () => host.destroy());
  host.on("data", (chunk: Buffer) => receiver.writable && receiver.write(chunk));
  host.on("close", () => framer.end());
  framer.on("drain", () => host.resume()).on("error", () => client.destroy());
  client.on("finish", () => client.destroy()).on("close", () => host.end(() => host.destroy()));
  framer.pipe(client);
  client.pipe(host);
  if (onClientMessage) watch(client, onClientMessage);
}
