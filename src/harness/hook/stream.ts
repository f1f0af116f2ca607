// `warden hook output`: masks what a command prints, before the harness has stored any of it.
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Surroundings } from "../../catalog/load.js";
import { markerFor, type RequestMasker } from "../../mask/request/request-masker.js";
import { END_OF_COMMAND } from "./masked-shell.js";
import { HookSecrets } from "./secrets.js";

/** Output waits this long, because each release first looks for new secrets. */
const HOLD_MS = 200;
const LARGEST_BATCH = 4 * 1024 * 1024;
/** Enough on each side of a cut for a private key. */
const CONTEXT = 16 * 1024;

interface StreamEnds {
  input: Readable;
  write(bytes: Buffer): void;
  /** Called once, when all that the command itself printed has been written. */
  onCommandEnd(): void;
}

export async function maskStream(
  surroundings: Surroundings,
  cwd: string,
  ends: StreamEnds,
): Promise<void> {
  const secrets = await new HookSecrets(surroundings, cwd).learn();
  const held = new HeldOutput(secrets.masker);
  const release = async (cut: number): Promise<void> => {
    if (cut === 0) return;
    // The command may have just written the value that it prints.
    await secrets.learn();
    ends.write(held.release(cut));
  };
  let isRunning = true;
  for await (const { chunks, isIdle } of batchesOf(ends.input)) {
    held.add(chunks);
    const end = isRunning ? held.removeEnd() : undefined;
    await release(end ?? held.safeCut(isIdle));
    if (end === undefined) continue;
    if (secrets.warning) ends.write(Buffer.from(`\n${secrets.warning}\n`));
    isRunning = false;
    ends.onCommandEnd();
  }
  await release(held.length);
  if (isRunning) ends.onCommandEnd();
}

/** After a batch that no more follows, it gives an idle one. */
async function* batchesOf(input: Readable): AsyncGenerator<{ chunks: Buffer[]; isIdle: boolean }> {
  const source = input[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  let next = source.next();
  let isIdle = true;
  for (;;) {
    if (isIdle) await next;
    const due = sleep(HOLD_MS, undefined, { ref: false });
    const chunks: Buffer[] = [];
    for (let size = 0; size < LARGEST_BATCH;) {
      const read = await Promise.race([due, next]);
      if (!read) break;
      if (read.done) {
        yield { chunks, isIdle: false };
        return;
      }
      next = source.next();
      chunks.push(read.value);
      size += read.value.length;
      if (read.value.includes(END_OF_COMMAND)) break;
    }
    isIdle = chunks.length === 0;
    yield { chunks, isIdle };
  }
}

/** What has not been written yet, after the end of what has. A secret may begin in one and end in the other. */
class HeldOutput {
  #written: Buffer = Buffer.alloc(0);
  #held: Buffer = Buffer.alloc(0);
  #endsInMarker = false;

  constructor(private readonly masker: RequestMasker) {}

  get length(): number {
    return this.#held.length;
  }

  add(chunks: readonly Buffer[]): void {
    this.#held = Buffer.concat([this.#held, ...chunks]);
  }

  /** Takes `END_OF_COMMAND` out, and returns where it was. */
  removeEnd(): number | undefined {
    const held = this.#held;
    const at = held.indexOf(END_OF_COMMAND);
    if (at === -1) return undefined;
    this.#held = Buffer.concat([held.subarray(0, at), held.subarray(at + END_OF_COMMAND.length)]);
    return at;
  }

  /** Whole lines, and after a silence whole words, since the last word may be the start of a token. */
  safeCut(isIdle: boolean): number {
    const breaks = isIdle ? ["\n", "\r", " "] : ["\n"];
    const ends = breaks.map((each) => this.#held.lastIndexOf(each) + 1);
    return Math.max(...ends, this.length - CONTEXT);
  }

  release(length: number): Buffer {
    const bytes = Buffer.concat([this.#written, this.#held]);
    const cut = this.#written.length + length;
    const pieces: Buffer[] = [];
    let at = this.#written.length;
    for (const hit of this.masker.hitsIn(bytes)) {
      if (hit.end <= at || hit.start >= cut) continue;
      const continues = hit.start < at && this.#endsInMarker;
      if (!continues) pieces.push(bytes.subarray(at, hit.start), Buffer.from(markerFor(hit)));
      at = Math.min(hit.end, cut);
    }
    pieces.push(bytes.subarray(at, cut));
    this.#endsInMarker = at === cut;
    this.#written = bytes.subarray(Math.max(0, cut - CONTEXT), cut);
    this.#held = bytes.subarray(cut);
    return Buffer.concat(pieces);
  }
}
