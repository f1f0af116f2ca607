// Carries a stream through a masker, as fast as its reader takes it and no faster.
import type { Masker } from "./masker.js";

/** While the relay itself holds the input up, it looks this often for a real silence. */
const RECHECK_MS = 40;

/** Milliseconds on a clock that is never set back. `performance` would have to be loaded first. */
export const now = (): number => process.uptime() * 1000;

/** The part of a readable stream that lets the relay slow it down. */
interface Input {
  pause(): unknown;
  resume(): unknown;
  isPaused(): boolean;
}

/** Why the masker let bytes go: enough input followed them, the input paused, or it ended. */
export type Occasion = "more" | "pause" | "end";

/**
 * Passes masked bytes on, and returns false if the reader is behind. It must call `done` once it no
 * longer needs the bytes, since their memory is used again. There may be no bytes.
 */
export type Send = (bytes: Buffer, done: () => void, occasion: Occasion) => boolean;

/**
 * A masker holds back the end of its input, which could be the start of a secret. A prompt or an
 * event would wait there for ever, so the relay releases what is safe when the input falls silent.
 */
export class MaskingRelay {
  /** Settles once `end` has been called and every `send` is done. */
  readonly flushed: Promise<void>;
  #onFlushed: () => void = () => undefined;
  #masker: Masker | undefined;
  #memory = Buffer.alloc(0);
  #sendsUnderWay = 0;
  #hasStopped = false;
  #timer: NodeJS.Timeout | undefined;
  #timerDueAt = Infinity;
  /** When the silence since the last chunk will count as a pause. */
  #pauseAt = 0;

  /** `createMasker` is called at the first need, since many streams stay empty. */
  constructor(
    private readonly input: Input,
    private readonly createMasker: (allocate: (size: number) => Buffer) => Masker,
    private readonly send: Send,
  ) {
    this.flushed = new Promise((resolve) => {
      this.#onFlushed = resolve;
    });
  }

  get masker(): Masker {
    this.#masker ??= this.createMasker((size) => this.#allocate(size));
    return this.#masker;
  }

  get hasMasker(): boolean {
    return this.#masker !== undefined;
  }

  get hasMasked(): boolean {
    return this.#masker?.hasMasked ?? false;
  }

  /** The chunk may be reused once this returns. */
  write(chunk: Buffer): void {
    this.#send(this.masker.write(chunk), "more");
  }

  /** Sends all that cannot be the start of a secret. */
  pause(): void {
    if (this.#masker) this.#send(this.#masker.pause(), "pause");
  }

  /** Calls `pause` after so long, unless this is called again first. Call it for each chunk. */
  pauseAfter(milliseconds: number): void {
    this.#pauseAt = now() + milliseconds;
    // A timer that is due earlier is left to run: setting one for each chunk slows large output.
    if (this.#pauseAt < this.#timerDueAt) this.#setTimer();
  }

  /** Sends all that is left. */
  end(): void {
    this.#send(this.#masker?.end() ?? Buffer.alloc(0), "end");
    this.stop();
  }

  /** Stops waiting for a pause. What the masker holds back is not sent. */
  stop(): void {
    clearTimeout(this.#timer);
    this.#hasStopped = true;
    if (this.#sendsUnderWay === 0) this.#onFlushed();
  }

  /** The same memory each time, unless a send still needs it: fresh memory costs as much as masking. */
  #allocate(size: number): Buffer {
    if (this.#sendsUnderWay > 0 || size > this.#memory.length) {
      this.#memory = Buffer.allocUnsafeSlow(size);
    }
    return this.#memory.subarray(0, size);
  }

  #setTimer(): void {
    clearTimeout(this.#timer);
    const dueAt = this.#pauseAt;
    this.#timerDueAt = dueAt;
    // Node runs timers before it reads input, so wait one more turn to be sure of the silence.
    const lookSoon = (): void => void setImmediate(() => this.#onTimer(dueAt));
    this.#timer = setTimeout(lookSoon, Math.max(0, Math.ceil(dueAt - now())));
  }

  #onTimer(dueAt: number): void {
    if (this.#hasStopped || dueAt !== this.#timerDueAt) return;
    this.#timerDueAt = Infinity;
    if (this.input.isPaused()) this.pauseAfter(RECHECK_MS);
    else if (this.#pauseAt > dueAt) this.#setTimer();
    else this.pause();
  }

  #send(bytes: Buffer, occasion: Occasion): void {
    this.#sendsUnderWay++;
    const keepsUp = this.send(bytes, () => this.#onSent(), occasion);
    if (!keepsUp && this.#sendsUnderWay > 0) this.input.pause();
  }

  #onSent(): void {
    this.#sendsUnderWay--;
    if (this.#sendsUnderWay > 0) return;
    if (this.#hasStopped) this.#onFlushed();
    else if (this.input.isPaused()) this.input.resume();
  }
}
