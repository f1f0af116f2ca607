// Carries one of the child's streams to warden's own stdout or stderr, masked.
import { setImmediate as nextTurn } from "node:timers/promises";
import { Masker, type MaskerState } from "../mask/masker.js";
import { MaskingRelay, now, type Occasion } from "../mask/relay.js";
import type { Finder } from "../mask/search/finder.js";
import { errorCode } from "../os/files.js";
import type { Output } from "./child.js";
import type { Gate } from "./gate.js";
import { openSink, type Sink } from "./sink.js";

/** How long a silence counts as a pause. Output that stops inside a line is more likely to go on. */
const PAUSE_MS = { afterLine: 3, onTerminal: 8, insideLine: 40 };
/** The first pause is longer: until then, a gate can still keep all output from the reader. */
const FIRST_PAUSE_MS = 100;
/** Output that trickles and never pauses is let through this often. */
const LONGEST_HOLD_MS = 300;
/** More than a pipe or socket holds, and so all that a child can leave unread when it ends. */
const LEFT_BEHIND_BYTES = 1024 * 1024;
/** A terminal gives 4 KiB in a turn of the event loop, and holds less than this many times that. */
const MOST_TURNS = 32;
const READER_GONE = /^(?:EPIPE|ECONNRESET|EIO|ECANCELED|ERR_STREAM.*)$/;
const NEWLINE = 0x0a;

export interface RelayState {
  masker?: MaskerState;
}

interface RelayOptions {
  /** For a stream that another program may take for data. */
  gate?: Gate;
  sink?: Sink;
  /** The state of the relay that this one takes over from. */
  state?: RelayState;
}

export class Relay {
  /** Settles when the stream has ended and all of it is written, or the relay is abandoned. */
  readonly done: Promise<void>;
  /** Why output was lost, unless the reader simply left. */
  failure: Error | undefined;
  endsInsideLine = false;
  hasLostReader = false;
  readonly gate: Gate | undefined;
  readonly #masking: MaskingRelay;
  #sink: Sink | undefined;
  #finish: () => void = () => undefined;
  #chunksTaken = 0;
  #allowedBacklog = 0;
  #heldSince: number | undefined;

  constructor(
    readonly output: Output,
    finder: () => Finder,
    { gate, sink, state }: RelayOptions = {},
  ) {
    this.gate = gate;
    this.#sink = sink;
    this.#masking = new MaskingRelay(
      output.source,
      (allocate) => new Masker(finder(), allocate),
      (bytes, done, occasion) => this.#send(bytes, done, occasion),
    );
    if (state?.masker) this.#masking.masker.resume(state.masker);
    this.done = new Promise((resolve) => {
      this.#finish = resolve;
    });
    void this.#masking.flushed.then(this.#finish);
    output.source
      .on("data", (chunk: Buffer) => this.#take(chunk))
      // A terminal reports its end as an error.
      .on("error", () => undefined)
      .on("close", () => this.#masking.end());
  }

  get hasMasked(): boolean {
    return this.#masking.hasMasked;
  }

  get isOpen(): boolean {
    return !this.output.source.destroyed && !this.output.source.readableEnded;
  }

  /** Reads what the child left in the pipe now, however slow the reader is. */
  childEnded(): void {
    this.#allowedBacklog = (this.#sink?.backlog() ?? 0) + LEFT_BEHIND_BYTES;
    this.output.source.resume();
  }

  /** Settles when nothing more is waiting to be read, or more was read than the child can have left. */
  async caughtUp(): Promise<void> {
    for (let turn = 0; turn < MOST_TURNS; turn++) {
      const takenBefore = this.#chunksTaken;
      await nextTurn();
      if (this.#chunksTaken === takenBefore) return;
    }
  }

  /** Writes what is certain, and leaves the rest to another relay, which must have the stream by now. */
  handOver(): RelayState {
    const { source } = this.output;
    while (source.readableLength > 0) source.read();
    this.#masking.pause();
    const masker = this.#masking.hasMasker ? this.#masking.masker.suspend() : undefined;
    source.destroy();
    return { masker };
  }

  /** Gives up on a reader that takes nothing. */
  abandon(): void {
    this.output.source.destroy();
    this.#sink?.abandon();
    this.#finish();
  }

  #take(chunk: Buffer): void {
    this.#chunksTaken++;
    // The rest is read and dropped, so that the command goes on.
    if (this.gate?.isShut) return;
    this.#masking.write(chunk);
    this.#heldSince ??= now();
    if (now() - this.#heldSince > LONGEST_HOLD_MS) this.#masking.pause();
    this.#masking.pauseAfter(this.#pauseMsAfter(chunk));
  }

  #pauseMsAfter(chunk: Buffer): number {
    if (this.gate?.awaitsFirstPause) return FIRST_PAUSE_MS;
    if (chunk[chunk.length - 1] === NEWLINE) return PAUSE_MS.afterLine;
    return this.output.isTerminal ? PAUSE_MS.onTerminal : PAUSE_MS.insideLine;
  }

  #send(masked: Buffer, done: () => void, occasion: Occasion): boolean {
    const isPause = occasion !== "more";
    const bytes = this.gate?.pass(masked, this.hasMasked, isPause) ?? masked;
    if (isPause || bytes.length > 0) this.#heldSince = undefined;
    if (bytes.length === 0) {
      done();
      return true;
    }
    this.endsInsideLine = bytes[bytes.length - 1] !== NEWLINE;
    this.#sink ??= openSink(this.output.fd);
    const rest = bytes.subarray(this.#sink.writeNow(bytes));
    if (rest.length === 0) {
      done();
      return true;
    }
    this.#sink.write(rest, (error) => {
      if (error) this.#loseReader(error);
      done();
    });
    return this.#sink.backlog() <= this.#allowedBacklog;
  }

  /** The child then meets a closed pipe at its next write, as it would have without warden. */
  #loseReader(error: Error): void {
    if (!READER_GONE.test(errorCode(error) ?? "")) this.failure ??= error;
    this.hasLostReader = true;
    this.output.source.destroy();
  }
}
