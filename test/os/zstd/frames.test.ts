import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { unpackZstd, ZstdError } from "../../../src/os/zstd.js";
import { block, ENDLESS_COPIES, frame, hex, mutated, seeded } from "./support.js";

/** From the zstd program, with checksums: a log at levels 1 and 19, that log in a 1 KiB window, and seven kinds of byte. */
const SAMPLES = readFileSync(new URL("samples.txt", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => Buffer.from(line, "base64"));

async function unpacked(...chunks: Buffer[]) {
  const blocks = [];
  for await (const each of unpackZstd(chunks)) blocks.push(each);
  expect(blocks.every(({ length }) => length <= 128 * 1024)).toBe(true);
  return Buffer.concat(blocks);
}

test("unpacks what the zstd program packs, however it arrives", async () => {
  const contents = await Promise.all(SAMPLES.map((sample) => unpacked(sample)));
  expect(String(contents[0])).toMatch(/^line 0 of the first log: \nline 1 of the second log: =\n/);
  expect(contents.slice(1)).toEqual([
    contents[0],
    contents[0],
    expect.objectContaining({ length: 600 }),
  ]);
  const bytes = [...Buffer.concat(SAMPLES)].map((byte) => Buffer.of(byte));
  expect(await unpacked(...bytes)).toEqual(Buffer.concat(contents));
});

test("reaches back a whole window after that has moved", async () => {
  const filler = block("repeated", hex("2e"), { size: 1018 });
  // No literals, and six bytes from 1,024 back.
  const copy = block("compressed", hex("00 01 54 000a03 0304"));
  const rounds = Array(1000).fill([filler, copy]).flat();
  const content = await unpacked(frame(10, block("raw", Buffer.from("marker")), ...rounds));
  expect(String(content)).toBe(`marker${`${".".repeat(1018)}marker`.repeat(1000)}`);
});

test.each([
  ["more copies than a block holds", ENDLESS_COPIES, "damaged"],
  [
    "a copy from before the start",
    frame(17, block("compressed", hex("00 01 54 000a03 0304"))),
    "damaged",
  ],
  ["a block of 2 MiB", frame(23, block("repeated", hex("00"), { size: 2 ** 21 - 1 })), "damaged"],
  ["less than its header says", hex("28b52ffd 20 05 090000 61"), "damaged"],
  ["a window of 1 GiB", frame(30), "window"],
  ["a dictionary", hex("28b52ffd 01 00 07 010000"), "dictionary"],
])("refuses %s", async (_, bytes, kind) => {
  await expect(unpacked(bytes)).rejects.toMatchObject({ kind });
});

test("takes a window at the caller's limit, and refuses the next size", async () => {
  const limit = 8 * 1024 * 1024;
  const growing = [10, 20, 22, 23].map((windowLog) => frame(windowLog));
  expect(await unpackZstd(growing, limit).next()).toMatchObject({ done: true });
  const nineMiB = hex("28b52ffd 00 69 010000");
  await expect(unpackZstd([nineMiB], limit).next()).rejects.toMatchObject({ kind: "window" });
});

test("refuses a frame that is cut off anywhere", async () => {
  for (let length = 1; length < SAMPLES[2].length; length++)
    await expect(unpacked(SAMPLES[2].subarray(0, length))).rejects.toMatchObject({
      kind: "damaged",
    });
});

test("gives the block before a damaged header", async () => {
  const blocks = unpackZstd([frame(17, block("raw", Buffer.from("before")), hex("ffffff"))]);
  expect(String((await blocks.next()).value)).toBe("before");
  await expect(blocks.next()).rejects.toMatchObject({ kind: "damaged" });
});

test("a large window costs nothing until it is filled", async () => {
  const letter = block("raw", Buffer.from("a"));
  const frames = [
    frame(27, ...Array(20_000).fill(letter)),
    ...Array(20_000).fill(frame(27, letter)),
  ];
  expect(await unpacked(Buffer.concat(frames))).toHaveLength(40_000);
});

test("other work goes on during input that unpacks to nothing", async () => {
  let hadTurn = false;
  setImmediate(() => (hadTurn = true));
  function* emptyFrames() {
    for (let left = 1e6; left > 0 && !hadTurn; left--) yield frame(17);
  }
  await unpackZstd(emptyFrames()).next();
  expect(hadTurn).toBe(true);
});

test.each(SAMPLES.map((_, at) => at))(
  "sample %i, mutated, unpacks as it was or is refused",
  async (at) => {
    const below = seeded(at);
    const content = await unpacked(SAMPLES[at]);
    const outcomes = new Set();
    for (let round = 0; round < 400; round++) {
      const outcome = await unpacked(mutated(SAMPLES[at], below)).then(
        (bytes) => (bytes.equals(content) ? "same" : `other bytes in round ${round}`),
        (error) => (error instanceof ZstdError ? "refused" : `${error} in round ${round}`),
      );
      outcomes.add(outcome);
    }
    outcomes.delete("same");
    expect([...outcomes]).toEqual(["refused"]);
  },
);
