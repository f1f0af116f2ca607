// Unpacks untrusted zstd with the libzstd in zstddec. That package's own loop is not used, since it
// never ends on damaged input.
import { setImmediate as nextTurn } from "node:timers/promises";

interface Libzstd {
  memory: { buffer: ArrayBuffer };
  malloc: (size: number) => number;
  ZSTD_createDCtx: () => number;
  ZSTD_decompressStream: (context: number, output: number, input: number) => number;
}
declare const WebAssembly: {
  Instance: new (module: object, imports: object) => { exports: Libzstd };
};

const MAX_BLOCK = 128 * 1024;
const BLOCK_HEADER = 3;
/** The most that libzstd accepts. */
const MAX_WINDOW = 128 * 1024 * 1024;
/** A ZSTD_inBuffer or ZSTD_outBuffer: an address, a size and a position. */
const CURSOR_SIZE = 12;
const TURN_MS = 10;
const ERROR_KINDS: Record<number, ZstdError["kind"]> = { 16: "window", 32: "dictionary" };

export class ZstdError extends Error {
  constructor(readonly kind: "damaged" | "window" | "dictionary") {
    super(`unreadable zstd: ${kind}`);
  }
}

let compiled: Promise<object> | undefined;

/** zstddec shows its compiled module only to its internal `_init`, so its version is pinned. */
async function compile(): Promise<object> {
  const { ZSTDDecoder } = await import("zstddec/stream");
  return new Promise((resolve, reject) => {
    const loader = new ZSTDDecoder();
    loader._init = ({ module }: { module: object }) => resolve(module);
    loader.init().catch(reject);
  });
}

/** Yields at most 128 KiB at a time, and lets other work run. The caller limits the total. */
export async function* unpackZstd(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  maxWindow = MAX_WINDOW,
): AsyncGenerator<Buffer> {
  compiled ??= compile();
  const step = startDecoder(await compiled, maxWindow);
  let wanted = 0;
  let turnStart = Date.now();
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      // A step that fails loses its output. So each stops before the next block's header, which
      // may be damaged.
      const length = Math.min(Math.max(wanted - BLOCK_HEADER, 1), MAX_BLOCK);
      const result = step(chunk.subarray(0, length));
      chunk = chunk.subarray(result.taken);
      wanted = result.wanted;
      if (result.block.length > 0) yield result.block;
      if (Math.abs(Date.now() - turnStart) < TURN_MS) continue;
      await nextTurn();
      turnStart = Date.now();
    }
  }
  if (wanted > 0) throw new ZstdError("damaged");
}

/** Each stream has an instance of its own, whose memory is collected with it. */
function startDecoder(module: object, maxWindow: number) {
  const imports = { env: { emscripten_notify_memory_growth: () => undefined } };
  const { memory, malloc, ...zstd } = new WebAssembly.Instance(module, imports).exports;
  const context = zstd.ZSTD_createDCtx();
  const source = malloc(MAX_BLOCK);
  const target = malloc(MAX_BLOCK);
  const cursors = malloc(2 * CURSOR_SIZE);
  // This build has no setting for a smaller window. So take all the spare memory: any further
  // growth is then the window, and can be measured.
  malloc(memory.buffer.byteLength);
  const maxMemory = memory.buffer.byteLength + maxWindow + 4 * MAX_BLOCK;
  return (bytes: Buffer) => {
    new Uint8Array(memory.buffer).set(bytes, source);
    new Uint32Array(memory.buffer, cursors).set([source, bytes.length, 0, target, MAX_BLOCK, 0]);
    const wanted = zstd.ZSTD_decompressStream(context, cursors + CURSOR_SIZE, cursors);
    if (wanted < 0) throw new ZstdError(ERROR_KINDS[-wanted] ?? "damaged");
    if (memory.buffer.byteLength > maxMemory) throw new ZstdError("window");
    const [, , taken, , , given] = new Uint32Array(memory.buffer, cursors, 6);
    return { wanted, taken, block: Buffer.from(new Uint8Array(memory.buffer, target, given)) };
  };
}
