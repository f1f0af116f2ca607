import type { Reader } from "./reader.js";

const HOLD_BYTES = 64 * 1024;
const NOTHING = Buffer.alloc(0);

/**
 * Stops output with a marker from reaching a program that would take it for data, such as gzip. The reader
 * is identified only once a secret has shown. Until then output is held for a pause or 64 KiB, so that
 * such a program gets nothing of a small document with a secret in it, rather than its first half.
 */
export class Gate {
  /** Known once a secret has shown. */
  reader: Reader | undefined;
  #held: Buffer[] = [];
  #room = HOLD_BYTES;

  constructor(
    private readonly findReader: () => Reader,
    private readonly onShut: (reader: Reader) => void,
    /** Whether nothing has been passed on, and a longer wait may keep it so. */
    public awaitsFirstPause = false,
  ) {}

  get isShut(): boolean {
    return this.reader?.kind === "data";
  }

  /** What may be written now. The bytes may be reused once this returns. */
  pass(bytes: Buffer, hasMasked: boolean, isPause: boolean): Buffer {
    if (hasMasked && !this.reader) {
      this.reader = this.findReader();
      if (this.isShut) this.onShut(this.reader);
    }
    if (this.isShut) return NOTHING;
    this.#room = isPause ? HOLD_BYTES : this.#room - bytes.length;
    if (!isPause && !this.reader && this.#room > 0) {
      if (bytes.length > 0) this.#held.push(Buffer.from(bytes));
      return NOTHING;
    }
    const passed = this.#held.length > 0 ? Buffer.concat([...this.#held.splice(0), bytes]) : bytes;
    if (passed.length > 0 || this.reader) this.awaitsFirstPause = false;
    return passed;
  }
}
