// Unpacks zstd (RFC 8878) from anyone. Node 20 has none, and fzstd bounds neither a block's work nor its memory.
import { setImmediate as nextTurn } from "node:timers/promises";
import xxhash, { type XXHashAPI } from "xxhash-wasm";
import { check, ForwardBits, littleEndian, ZstdError } from "./bits.js";
import { Literals } from "./literals.js";
import { Sequences } from "./sequences.js";
import { MAX_BLOCK, Window } from "./window.js";

const FRAME = 0xfd2fb528;
/** With any last four bits. */
const SKIPPABLE = 0x184d2a5;
const BLOCKS = { raw: 0, repeated: 1, compressed: 2 };
/** The most that the zstd program accepts by default. */
const MAX_WINDOW = 128 * 1024 * 1024;
const TURN_MS = 10;

type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

let hashes: Promise<XXHashAPI> | undefined;

/**
 * Gives at most 128 KiB at a time, in time that is linear in the bytes read and given, and lets signals and other
 * work through meanwhile. How much to take in all is the caller's to limit.
 */
export async function* unpackZstd(chunks: Chunks, maxWindow = MAX_WINDOW): AsyncGenerator<Buffer> {
  const input = new ChunkReader(chunks);
  const window = new Window();
  for (let magic = await input.upTo(4); magic.length > 0; magic = await input.upTo(4)) {
    const kind = littleEndian(magic);
    if (kind === FRAME) yield* readFrame(input, window, maxWindow);
    else {
      check(kind >>> 4 === SKIPPABLE);
      for (let left = await input.number(4); left > 0; left -= MAX_BLOCK)
        await input.exactly(Math.min(left, MAX_BLOCK));
    }
  }
}

async function* readFrame(input: ChunkReader, window: Window, maxWindow: number): AsyncGenerator<Buffer> {
  const { windowSize, contentSize, hasChecksum } = await readHeader(input);
  if (windowSize > maxWindow) throw new ZstdError("window");
  const hash = hasChecksum ? (await (hashes ??= xxhash())).create64() : undefined;
  const literals = new Literals();
  const sequences = new Sequences();
  window.startFrame(windowSize);
  let total = 0;
  for (let isLast = false; !isLast;) {
    const header = await input.number(3);
    const type = (header >> 1) & 3;
    const size = header >> 3;
    isLast = (header & 1) === 1;
    check(size <= MAX_BLOCK);
    window.startBlock();
    if (type === BLOCKS.raw) window.append(await input.upTo(size));
    else if (type === BLOCKS.repeated) window.append(Buffer.alloc(size, await input.number(1)));
    else {
      check(type === BLOCKS.compressed);
      const coded = new ForwardBits(await input.exactly(size));
      sequences.run(coded, literals.read(coded, MAX_BLOCK), window);
    }
    const block = window.block();
    hash?.update(block);
    total += block.length;
    if (block.length > 0) yield block;
    // What there is of a raw block is worth having, even if it is cut off.
    check(type !== BLOCKS.raw || block.length === size);
  }
  check(total === (contentSize ?? total));
  if (hash) check((await input.number(4)) === Number(hash.digest() & 0xffffffffn));
}

interface FrameHeader {
  windowSize: number;
  contentSize: number | undefined;
  hasChecksum: boolean;
}

async function readHeader(input: ChunkReader): Promise<FrameHeader> {
  const flags = await input.number(1);
  check((flags & 8) === 0);
  const isOneSegment = (flags & 0x20) !== 0;
  const scale = await input.number(isOneSegment ? 0 : 1);
  if ((await input.number((1 << (flags & 3)) >> 1)) !== 0) throw new ZstdError("dictionary");
  const sizeBytes = flags >> 6 > 0 ? 1 << (flags >> 6) : Number(isOneSegment);
  const size = (await input.number(sizeBytes)) + (sizeBytes === 2 ? 256 : 0);
  return {
    windowSize: isOneSegment ? size : 2 ** (10 + (scale >> 3)) * (1 + (scale & 7) / 8),
    contentSize: sizeBytes > 0 ? size : undefined,
    hasChecksum: (flags & 4) !== 0,
  };
}

class ChunkReader {
  readonly #chunks: AsyncIterator<Buffer> | Iterator<Buffer>;
  #waiting: Buffer = Buffer.alloc(0);
  #turnStart = Date.now();

  constructor(chunks: Chunks) {
    this.#chunks =
      Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  }

  /** Gives fewer bytes only at the end. */
  async upTo(length: number): Promise<Buffer> {
    if (Math.abs(Date.now() - this.#turnStart) > TURN_MS) {
      await nextTurn();
      this.#turnStart = Date.now();
    }
    const parts = [this.#waiting];
    for (let size = this.#waiting.length; size < length;) {
      const next = await this.#chunks.next();
      if (next.done) break;
      parts.push(next.value);
      size += next.value.length;
    }
    const all = parts.length > 1 ? Buffer.concat(parts) : this.#waiting;
    this.#waiting = all.subarray(length);
    return all.subarray(0, length);
  }

  async exactly(length: number): Promise<Buffer> {
    const bytes = await this.upTo(length);
    check(bytes.length === length);
    return bytes;
  }

  async number(length: number): Promise<number> {
    return littleEndian(await this.exactly(length));
  }
}
