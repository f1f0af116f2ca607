// The parts of two libraries that their published types leave out.
declare module "ws" {
  import { Writable } from "node:stream";

  export class Receiver extends Writable {
    constructor(options: {
      maxPayload: number;
      maxFragments: number;
      maxBufferedChunks: number;
      skipUTF8Validation: boolean;
      isServer?: boolean;
    });
  }
  export const Sender: {
    frame(
      data: Buffer,
      options: { fin: boolean; opcode: number; mask: boolean; rsv1: boolean },
    ): Buffer[];
  };
}

declare module "pg/lib/crypto/sasl.js" {
  import type { TLSSocket } from "node:tls";

  export interface Session {
    mechanism: string;
    response: string;
  }
  export function startSession(mechanisms: string[], stream?: TLSSocket): Session;
  export function continueSession(
    session: Session,
    password: string,
    serverData: string,
    stream?: TLSSocket,
  ): Promise<void>;
  export function finalizeSession(session: Session, serverData: string): void;
}
