// Carries a reply to the client, masked, as fast as the client takes it and no faster.
import type { Readable } from "node:stream";
import { REACH } from "../../mask/search/finder.js";
import type { Search } from "../../mask/masker.js";
import { type Masking, ReplyMasker } from "../reply-masker.js";
import type { Downstream } from "./downstream.js";
import { codingsIn, decode, unreadableEncoding } from "./decode.js";
import {
  endToEnd,
  type Head,
  type Header,
  headerIn,
  type Reply,
  wasCancelled,
  without,
} from "./messages.js";

/** The masker and the socket both work best on this much at a time. */
const BATCH_BYTES = 256 * 1024;
/** Room for a batch, and for what the masker keeps of the one before. */
const SLAB_BYTES = BATCH_BYTES + 4 * REACH;
const MOST_UNWRITTEN = 4 * BATCH_BYTES;
/** How long a silence inside a line counts as a pause. */
const PAUSE_MS = 10;
const NEWLINE = 0x0a;
/** The end of a word that may go on. It is long enough for the start of a value, escaped, that is too short to be found. */
const OPEN_WORD = /[^ \t\r\n]{0,23}[^ \t\r\n}\]]$/;
/** A message in these may end in any byte, and its sender may then wait for an answer. */
const BINARY_FRAMING = /^application\/(?:grpc|connect\+|vnd\.amazon\.eventstream|.*proto)/i;

/** Goes by no value, so that what is held back cannot tell whether a guess at one is right. */
function holdingOpenWord(search: Search): Search {
  const undecidedFrom = (bytes: Buffer): number => {
    const [word = ""] = OPEN_WORD.exec(bytes.subarray(-24).toString("latin1")) ?? [];
    return Math.min(search.undecidedFrom(bytes), bytes.length - word.length);
  };
  return { find: (bytes) => search.find(bytes), undecidedFrom };
}

/** A header whose name shows a value is dropped. */
export function maskHeaders(headers: readonly Header[], masking: Masking): readonly Header[] {
  if (masking.areClean(headers.map(([name, value]) => `${name}: ${value}`))) return headers;
  return headers
    .filter(([name]) => masking.text(name) === name)
    .map(([name, value]) => [name, masking.text(`${name}: ${value}`).slice(name.length + 2)]);
}

export function maskHead({ status, message, headers }: Head, masking: Masking): Head {
  // Alt-Svc would lead the client round the proxy.
  const kept = without(endToEnd(headers), /^alt-svc$/i);
  return {
    status,
    message: masking.areClean([message]) ? message : masking.text(message),
    headers: maskHeaders(kept, masking),
  };
}

/** With `isStoredObject`, Content-Encoding is part of the user's data, and stays as it is. */
export function relayReply(
  reply: Reply,
  client: Downstream,
  masking: Masking,
  isStoredObject: boolean,
): void {
  const { body, headers } = reply;
  if (!body) {
    client.start(maskHead(reply, masking), false);
    return;
  }
  if (codingsIn(headerIn(headers, "grpc-encoding")).length > 0) throw unreadableEncoding();
  const content = isStoredObject ? undefined : headerIn(headers, "content-encoding");
  const codings = codingsIn(content, headerIn(headers, "transfer-encoding"));
  const isPacked = codings.length > 0 && headerIn(headers, "content-length") !== "0";
  // A range of packed bytes cannot be unpacked.
  if (isPacked && reply.status === 206 && codingsIn(content).length > 0) throw unreadableEncoding();
  const source = isPacked ? decode(body, codings) : body;
  const kept = isPacked ? without(headers, /^content-(?:encoding|length|md5|digest)$/i) : headers;
  client.start(maskHead({ ...reply, headers: kept }, masking), true);
  const isOpenEnded = headerIn(kept, "content-length") === undefined;
  const isFramed = BINARY_FRAMING.test(headerIn(headers, "content-type") ?? "");
  const search = isFramed ? masking.finder : holdingOpenWord(masking.finder);
  new BodyRelay(source, client, masking, search, isOpenEnded).run(() =>
    maskHeaders(endToEnd(reply.trailers()), masking),
  );
}

/** Serves every relay, since each is done with it before the next runs. */
let batch: Buffer | undefined;

class BodyRelay {
  readonly #masker: ReplyMasker;
  #chunks: Buffer[] = [];
  #size = 0;
  #unwritten = 0;
  /** Slabs whose write has finished. Fresh memory costs more than masking. */
  readonly #spare: Buffer[] = [];
  #turn: NodeJS.Immediate | undefined;
  #pause: NodeJS.Timeout | undefined;
  #hasEnded = false;
  #hasWritten = false;

  /** Only an open-ended reply, such as server-sent events, is let through at its pauses. */
  constructor(
    private readonly source: Readable,
    private readonly client: Downstream,
    private readonly masking: Masking,
    search: Search,
    private readonly isOpenEnded: boolean,
  ) {
    this.#masker = new ReplyMasker(search, (size) => this.#allocate(size));
  }

  run(trailers: () => readonly Header[]): void {
    const { source, client } = this;
    const giveUp = (): void => {
      if (this.#stop()) client.abort();
      source.destroy();
    };
    source.on("data", (chunk: Buffer) => this.#take(chunk)).on("error", giveUp);
    source.on("close", () => this.#hasEnded || giveUp());
    source.on("end", () => {
      if (wasCancelled(source)) {
        giveUp();
        return;
      }
      if (!this.#stop()) return;
      const last = Buffer.concat([this.#maskBatch(), this.#masker.end()]);
      if (this.#masker.hasMasked) this.masking.onMasked();
      client.end(last, trailers());
    });
    client.sink.once("close", () => this.#hasEnded || giveUp());
    this.#endTurnSoon();
  }

  /** False if it had stopped already. */
  #stop(): boolean {
    clearImmediate(this.#turn);
    clearTimeout(this.#pause);
    return !this.#hasEnded && (this.#hasEnded = true);
  }

  #take(chunk: Buffer): void {
    if (this.#hasEnded) return;
    if (this.#size + chunk.length > BATCH_BYTES) this.#write(this.#maskBatch());
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    this.#endTurnSoon();
  }

  #endTurnSoon(): void {
    this.#turn ??= setImmediate(() => {
      this.#turn = undefined;
      const endsLine = this.#size < BATCH_BYTES / 16 && this.#chunks.at(-1)?.at(-1) === NEWLINE;
      this.#write(this.#maskBatch());
      if (!this.isOpenEnded) return;
      if (endsLine) this.#write(this.#masker.pause());
      else
        (this.#pause ??= setTimeout(
          () => setImmediate(() => this.#onSilence()),
          PAUSE_MS,
        )).refresh();
      if (!this.#hasWritten) this.client.flush();
      this.#hasWritten = true;
    });
  }

  #onSilence(): void {
    if (this.#hasEnded || this.#turn) return;
    if (this.source.isPaused()) this.#pause?.refresh();
    else this.#write(this.#masker.pause());
  }

  #maskBatch(): Buffer {
    const chunks = this.#chunks;
    const size = this.#size;
    this.#chunks = [];
    this.#size = 0;
    if (chunks.length <= 1) return this.#masker.write(chunks[0] ?? Buffer.alloc(0));
    const joined = (batch ??= Buffer.allocUnsafeSlow(BATCH_BYTES));
    chunks.reduce((at, chunk) => at + chunk.copy(joined, at), 0);
    return this.#masker.write(joined.subarray(0, size));
  }

  #allocate(size: number): Buffer {
    if (size < BATCH_BYTES / 8 || size > SLAB_BYTES) return Buffer.allocUnsafe(size);
    return (this.#spare.pop() ?? Buffer.allocUnsafeSlow(SLAB_BYTES)).subarray(0, size);
  }

  #write(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.#hasWritten = true;
    this.#unwritten += bytes.length;
    this.client.sink.write(bytes, () => {
      this.#unwritten -= bytes.length;
      if (bytes.buffer.byteLength === SLAB_BYTES) this.#spare.push(Buffer.from(bytes.buffer));
      if (this.#unwritten <= MOST_UNWRITTEN / 2 && this.source.isPaused()) this.source.resume();
    });
    if (this.#unwritten > MOST_UNWRITTEN) this.source.pause();
  }
}
