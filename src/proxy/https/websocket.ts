// After a 101: the client's frames pass as they are, and each of the host's messages is masked whole.
import type { Duplex } from "node:stream";
import { Receiver, Sender } from "ws";
import type { Masking } from "../reply-masker.js";

const OPCODES = { text: 1, binary: 2, close: 8, ping: 9, pong: 10 };
const NO_STATUS = 1005;
const MAX_MESSAGE_BYTES = 100 * 1024 * 1024;

export function relayWebSocket(host: Duplex, client: Duplex, masking: Masking): void {
  const send = (opcode: number, payload: Buffer): void => {
    const frame = Sender.frame(masking.whole(payload), { fin: true, opcode, mask: false, rsv1: false });
    if (!client.write(Buffer.concat(frame))) host.pause();
  };
  const closing = (status: number, reason: Buffer): Buffer =>
    status === NO_STATUS ? reason : Buffer.concat([Buffer.of(status >> 8, status & 0xff), reason]);
  // No extension was offered, so a compressed frame is an error.
  const receiver = new Receiver({ maxPayload: MAX_MESSAGE_BYTES, skipUTF8Validation: true })
    .on("message", (data: Buffer, isBinary: boolean) => send(isBinary ? OPCODES.binary : OPCODES.text, data))
    .on("ping", (data: Buffer) => send(OPCODES.ping, data))
    .on("pong", (data: Buffer) => send(OPCODES.pong, data))
    .on("conclude", (status: number, reason: Buffer) => send(OPCODES.close, closing(status, reason)))
    .on("error", () => host.destroy());
  host.on("data", (chunk: Buffer) => receiver.writable && receiver.write(chunk));
  host.on("close", () => client.end(() => client.destroy()));
  client.on("drain", () => host.resume()).on("close", () => host.end(() => host.destroy()));
  client.pipe(host);
}
