// Masks a reply's body as it streams.
import { Readable } from "node:stream";
import type { Search } from "../../mask/masker.js";
import { MaskingRelay } from "../../mask/relay.js";
import { type Header, headerIn } from "../../network/headers.js";
import { whenOver } from "../../network/messages.js";
import { type ReplyMasking, SameLengthMasker } from "../reply-masking.js";

/** TLS gives 16 KiB at a time. Masking and writing are much faster in larger pieces. */
const BATCH_BYTES = 256 * 1024;
/** A batch below this size that ends a line is an event, and is let through at once. */
const EVENT_BYTES = 16 * 1024;
/** After any other batch, a silence of this length counts as a pause. */
const PAUSE_MS = 10;
const NEWLINE = 0x0a;
/** A last word that may go on. 24 bytes cover the escaped start of a value, too short to be found. */
const OPEN_WORD = /[^ \t\r\n]{0,23}[^ \t\r\n}\]]$/;
/** A message of these types may end in any byte, and its sender may then wait for an answer. */
const BINARY_FRAMING = /^application\/(?:grpc|connect\+|vnd\.amazon\.eventstream|.*proto)/i;

/**
 * At a pause, holds back the last word whatever the value is. If only the start of a value were
 * held back, a host that echoes could be used to confirm a guess, letter by letter.
 */
function holdingOpenWord(search: Search): Search {
  const undecidedFrom = (bytes: Buffer): number => {
    const [word = ""] = OPEN_WORD.exec(bytes.subarray(-24).toString("latin1")) ?? [];
    return Math.min(search.undecidedFrom(bytes), bytes.length - word.length);
  };
  return { find: (bytes) => search.find(bytes), undecidedFrom };
}

/** It is destroyed without an end if the source is cut off. */
export class MaskedBody extends Readable {
  readonly #relay: MaskingRelay;
  /** Only a reply of unknown length, such as a stream of events, is let through at its pauses. */
  readonly #hasPauses: boolean;
  #batch: Buffer[] = [];
  #batchSize = 0;
  #endOfTurn: NodeJS.Immediate | undefined;

  constructor(
    private readonly source: Readable,
    headers: readonly Header[],
    masking: ReplyMasking,
  ) {
    super({ highWaterMark: 4 * BATCH_BYTES });
    this.#hasPauses = headerIn(headers, "content-length") === undefined;
    const isFramed = BINARY_FRAMING.test(headerIn(headers, "content-type") ?? "");
    const search = isFramed ? masking.finder : holdingOpenWord(masking.finder);
    this.#relay = new MaskingRelay(
      source,
      // Not the relay's own memory, since a stream cannot tell when its reader is done with it.
      () => new SameLengthMasker(search, (size) => Buffer.allocUnsafe(size)),
      (bytes, done) => {
        done();
        if (bytes.length > 0 && !this.push(bytes)) source.pause();
        return true;
      },
    );
    source.on("data", (chunk: Buffer) => this.#take(chunk));
    whenOver(source, (isWhole) => {
      if (!isWhole) return void this.destroy();
      this.#maskBatch();
      this.#relay.end();
      if (this.#relay.hasMasked) masking.onMasked();
      this.push(null);
    });
  }

  override _read(): void {
    this.source.resume();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    clearImmediate(this.#endOfTurn);
    this.#relay.stop();
    this.source.destroy();
    done(error);
  }

  #take(chunk: Buffer): void {
    if (this.#batchSize + chunk.length > BATCH_BYTES) this.#maskBatch();
    this.#batch.push(chunk);
    this.#batchSize += chunk.length;
    this.#endOfTurn ??= setImmediate(() => this.#endTurn());
  }

  #endTurn(): void {
    this.#endOfTurn = undefined;
    const isEvent = this.#batchSize < EVENT_BYTES && this.#batch.at(-1)?.at(-1) === NEWLINE;
    this.#maskBatch();
    if (!this.#hasPauses || this.source.readableEnded) return;
    if (isEvent) this.#relay.pause();
    else this.#relay.pauseAfter(PAUSE_MS);
  }

  #maskBatch(): void {
    const bytes = Buffer.concat(this.#batch.splice(0), this.#batchSize);
    this.#batchSize = 0;
    this.#relay.write(bytes);
  }
}
