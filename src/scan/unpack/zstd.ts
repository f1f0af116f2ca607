// Walks the frames of RFC 8878 and leaves their blocks to fzstd, which by itself would allocate
// whatever window a header asks for, and checks no checksum.
import { Decompress } from "fzstd";
import xxhash, { type XXHashAPI } from "xxhash-wasm";
import { damaged, type Input, type Sink, UnreadArchive } from "./input.js";

const FRAME = 0xfd2fb528;
/** With any last four bits. */
const SKIPPABLE = 0x184d2a5;
const MAX_BLOCK = 128 * 1024;
/** The most that the zstd program accepts by default. */
const MAX_WINDOW = 128 * 1024 * 1024;
const [RAW, REPEATED] = [0, 1];

let hashes: Promise<XXHashAPI> | undefined;

export async function unpack(input: Input, sink: Sink): Promise<void> {
  const hasher = await (hashes ??= xxhash());
  for (let magic = input.take(4); magic.length > 0; magic = input.take(4)) {
    const kind = numberIn(magic);
    if (kind === FRAME) readFrame(input, magic, hasher, sink);
    else if (kind >>> 4 !== SKIPPABLE) throw damaged();
    else
      for (let left = numberIn(exactly(input, 4)); left > 0; left -= MAX_BLOCK)
        exactly(input, Math.min(left, MAX_BLOCK));
  }
}

function readFrame(input: Input, magic: Buffer, hasher: XXHashAPI, sink: Sink): void {
  const { header, hasChecksum } = readHeader(input);
  const hash = hasher.create64();
  const decoder = new Decompress((bytes) => {
    if (hasChecksum) hash.update(bytes);
    sink(bytes);
  });
  decoder.push(Buffer.concat([magic, header]));
  for (let isLast = false; !isLast;) {
    const opening = exactly(input, 3);
    const bits = numberIn(opening);
    const [type, size] = [(bits >> 1) & 3, bits >> 3];
    if (size > MAX_BLOCK) throw damaged();
    const length = type === REPEATED ? 1 : size;
    const body = input.take(length);
    if (body.length < length) {
      if (type === RAW) sink(body);
      throw damaged();
    }
    isLast = (bits & 1) === 1;
    // The decoder skips the checksum, so a stand-in lets it finish even where the real one is cut off.
    decoder.push(Buffer.concat([opening, body, Buffer.alloc(isLast && hasChecksum ? 4 : 0)]), isLast);
  }
  if (hasChecksum && numberIn(exactly(input, 4)) !== Number(hash.digest() & 0xffffffffn)) throw damaged();
}

function readHeader(input: Input): { header: Buffer; hasChecksum: boolean } {
  const flags = numberIn(exactly(input, 1));
  const isOneSegment = (flags & 0x20) !== 0;
  const window = exactly(input, isOneSegment ? 0 : 1);
  const dictionary = exactly(input, (1 << (flags & 3)) >> 1);
  const size = exactly(input, flags >> 6 > 0 ? 1 << (flags >> 6) : Number(isOneSegment));
  if (numberIn(dictionary) !== 0) throw new UnreadArchive("zstd that needs a dictionary");
  const scale = numberIn(window);
  if ((isOneSegment ? numberIn(size) : 2 ** (10 + (scale >> 3)) * (1 + (scale & 7) / 8)) > MAX_WINDOW)
    throw new UnreadArchive("zstd with a window over the limit of 128 MiB; unpack it into `warden scan -`");
  return {
    header: Buffer.concat([Buffer.of(flags), window, dictionary, size]),
    hasChecksum: (flags & 4) !== 0,
  };
}

function exactly(input: Input, length: number): Buffer {
  const bytes = input.take(length);
  if (bytes.length < length) throw damaged();
  return bytes;
}

function numberIn(littleEndian: Buffer): number {
  return littleEndian.reduceRight((sum, byte) => sum * 256 + byte, 0);
}
