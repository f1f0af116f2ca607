export const hex = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");

export function block(
  type: "raw" | "repeated" | "compressed",
  body: Buffer,
  { size = body.length, isLast = false } = {},
) {
  const header = Buffer.alloc(3);
  header.writeUIntLE(
    (size << 3) | (["raw", "repeated", "compressed"].indexOf(type) << 1) | Number(isLast),
    0,
    3,
  );
  return Buffer.concat([header, body]);
}

export function frame(windowLog: number, ...blocks: Buffer[]) {
  const header = Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3);
  return Buffer.concat([header, ...blocks, block("raw", hex(""), { isLast: true })]);
}

/** Each block asks for 98,047 copies of 64 KiB, which is 6 GB where 128 KiB are allowed. */
export const ENDLESS_COPIES = frame(
  17,
  block("raw", Buffer.from("some text")),
  ...Array(100).fill(block("compressed", hex("00 ffffff 54 000034 01"))),
);

/** The same numbers below `limit` for the same seed. */
export function seeded(seed: number) {
  let state = seed;
  return (limit: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

/** With a few bytes changed, dropped or repeated. */
export function mutated(original: Buffer, below: (limit: number) => number) {
  let bytes = Buffer.from(original);
  for (let left = 1 + below(3); left > 0; left--) {
    const at = below(bytes.length);
    const kind = below(8);
    if (kind < 4) bytes[at] ^= 1 << below(8);
    else if (kind < 7) bytes[at] = [0, 0xff, below(256)][kind - 4];
    else
      bytes = Buffer.concat([
        bytes.subarray(0, at),
        bytes.subarray(Math.max(0, at + below(40) - 20)),
      ]);
  }
  return bytes;
}
