import { setImmediate as nextTurn } from "node:timers/promises";
import type { Finder } from "../mask/search/finder.js";
import { Masker, type MaskerState } from "../mask/masker.js";
import { errorCode } from "../os/files.js";
import type { Output } from "./child.js";
import type { Gate } from "./gate.js";
import { openSink, type Sink } from "./sink.js";

/** How long a silence counts as a pause. Output that stops inside a line is more likely to go on. */
const PAUSE_MS = { afterLine: 3, onTerminal: 8, insideLine: 40 };
/** Once a pipe has had some output, its reader can no longer be spared all of it. So the first pause is longer. */
const FIRST_PAUSE_MS = 100;
/** Output that trickles and never pauses is let through this often. */
const LONGEST_HOLD_MS = 300;
/** More than a pipe or socket holds, and so all that a child can leave unread when it ends. */
const LEFT_BEHIND_BYTES = 1024 * 1024;
/** A terminal gives 4 KiB in a turn of the loop, and holds less than this many times that. */
const MOST_TURNS = 32;
const READER_GONE = ["EPIPE", "ECONNRESET", "EIO"];

/** Milliseconds on a clock that is never set back. `performance` would have to be loaded first. */
const now = (): number => process.uptime() * 1000;

export interface RelayState {
  masker?: MaskerState;
}

interface RelayOptions {
  /** For a stream that another program may take for data. */
  gate?: Gate;
  sink?: Sink;
  /** Of the relay that this one takes over from. */
  state?: RelayState;
}

/** Carries one of the child's streams through a masker, as fast as the reader takes it and no faster. */
export class Relay {
  /** Settles when the stream has ended and all of it is written. */
  readonly done: Promise<void>;
  /** Why output was lost, unless the reader simply left. */
  failure: Error | undefined;
  endsInsideLine = false;
  hasLostReader = false;
  readonly gate: Gate | undefined;
  #chunksTaken = 0;
  #masker: Masker | undefined;
  #sink: Sink | undefined;
  #memory = Buffer.alloc(0);
  #finish: () => void = () => undefined;
  #ended = false;
  #unwritten = 0;
  #mayQueue = 0;
  #pause: NodeJS.Timeout | undefined;
  /** When the silence since the last chunk becomes a pause, and when the timer will look. */
  #pauseAt = 0;
  #timerAt = Infinity;
  #heldSince: number | undefined;

  constructor(
    readonly output: Output,
    private readonly finder: () => Finder,
    { gate, sink, state }: RelayOptions = {},
  ) {
    this.gate = gate;
    this.#sink = sink;
    if (state?.masker) this.#openMasker().resume(state.masker);
    this.done = new Promise((resolve) => (this.#finish = resolve));
    output.source
      .on("data", (chunk: Buffer) => this.#take(chunk))
      // A terminal reports its end as an error.
      .on("error", () => undefined)
      .on("close", () => this.#end());
  }

  get hasMasked(): boolean {
    return this.#masker?.hasMasked ?? false;
  }

  get isOpen(): boolean {
    return !this.output.source.destroyed && !this.output.source.readableEnded;
  }

  /** Reads what the child left in the pipe now, however slow the reader is. */
  childEnded(): void {
    this.#mayQueue = this.#unwritten + LEFT_BEHIND_BYTES;
    this.output.source.resume();
  }

  /** Settles when nothing more is waiting to be read, or more was read than the child can have left. */
  async caughtUp(): Promise<void> {
    for (let turns = 0, taken; taken !== this.#chunksTaken && turns < MOST_TURNS; turns++) {
      taken = this.#chunksTaken;
      await nextTurn();
    }
  }

  /** Writes what is certain, and leaves the rest to another relay, which must have the stream by now. */
  handOver(): RelayState {
    while (this.output.source.readableLength > 0) this.output.source.read();
    this.#release();
    const masker = this.#masker?.suspend();
    this.#cutOff();
    return { masker };
  }

  #cutOff(): void {
    this.output.source.destroy();
  }

  /** Gives up on a reader that takes nothing. */
  abandon(): void {
    this.#cutOff();
    this.#sink?.abandon();
    this.#finish();
  }

  #take(chunk: Buffer): void {
    this.#chunksTaken++;
    // The rest is read and dropped, so that the command goes on.
    if (this.gate?.isShut) return;
    this.#write(this.#openMasker().write(chunk), false);
    const time = now();
    if (time - (this.#heldSince ??= time) > LONGEST_HOLD_MS) this.#release();
    const insideLine = this.output.isTerminal ? PAUSE_MS.onTerminal : PAUSE_MS.insideLine;
    const pause = chunk[chunk.length - 1] === 0x0a ? PAUSE_MS.afterLine : insideLine;
    this.#awaitPause(time + (this.gate?.awaitsFirstPause ? FIRST_PAUSE_MS : pause));
  }

  #openMasker(): Masker {
    return (this.#masker ??= new Masker(this.finder(), (size) => this.#allocate(size)));
  }

  /** The same memory each time, unless a write still needs it: fresh memory costs as much as masking. */
  #allocate(size: number): Buffer {
    if (this.#unwritten > 0 || size > this.#memory.length)
      this.#memory = Buffer.allocUnsafeSlow(size);
    return this.#memory.subarray(0, size);
  }

  /** A timer that is due earlier is left to run, since setting one for each chunk slows large output. */
  #awaitPause(pauseAt: number): void {
    this.#pauseAt = pauseAt;
    if (this.#timerAt <= pauseAt) return;
    clearTimeout(this.#pause);
    this.#timerAt = pauseAt;
    this.#pause = setTimeout(
      () => {
        const due = this.#timerAt;
        // Timers run before input is looked at, so only a turn later is the silence the child's own.
        setImmediate(() => this.#onTimer(due));
      },
      Math.max(0, Math.ceil(pauseAt - now())),
    );
  }

  #onTimer(due: number): void {
    if (this.#ended || due !== this.#timerAt) return;
    this.#timerAt = Infinity;
    if (this.output.source.isPaused()) this.#awaitPause(now() + PAUSE_MS.insideLine);
    else if (this.#pauseAt > due) this.#awaitPause(this.#pauseAt);
    else this.#release();
  }

  #release(): void {
    this.#heldSince = undefined;
    if (this.#masker) this.#write(this.#masker.pause(), true);
  }

  #end(): void {
    clearTimeout(this.#pause);
    if (this.#masker) this.#write(this.#masker.end(), true);
    this.#ended = true;
    if (this.#unwritten === 0) this.#finish();
  }

  #write(masked: Buffer, isPause: boolean): void {
    const bytes = this.gate?.pass(masked, this.hasMasked, isPause) ?? masked;
    if (bytes.length === 0) return;
    this.#heldSince = undefined;
    this.endsInsideLine = bytes[bytes.length - 1] !== 0x0a;
    const sink = (this.#sink ??= openSink(this.output.fd));
    const written = sink.writeNow(bytes);
    if (written < bytes.length) this.#queue(sink, bytes.subarray(written));
  }

  #queue(sink: Sink, bytes: Buffer): void {
    const { source } = this.output;
    this.#unwritten += bytes.length;
    sink.write(bytes, (error) => {
      this.#unwritten -= bytes.length;
      // The child then meets a closed pipe at its next write, as it would have without warden.
      if (error) this.#fail(error);
      if (this.#unwritten > 0) return;
      if (this.#ended) this.#finish();
      else if (source.isPaused()) source.resume();
    });
    if (sink.backlog() > this.#mayQueue) source.pause();
  }

  #fail(error: Error): void {
    const code = errorCode(error) ?? "";
    if (!READER_GONE.includes(code) && !code.startsWith("ERR_STREAM") && code !== "ECANCELED")
      this.failure ??= error;
    this.hasLostReader = true;
    this.#cutOff();
  }
}
