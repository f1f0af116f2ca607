/** The symbols of a value's bytes as some encoder prints them: no spacing, and in lower case. */
export interface Encoding {
  text: string;
  kind: "hex" | "encoded";
  /** How much of `text` shows whatever surrounds the value. */
  certain: number;
  /** The shortest stretch that is no accident, where digits alone say less than a usual fragment. */
  fragment?: number;
}

/** The rarer encodings are several times a value's size, so the largest values go without. */
const MAX_DUMPED_BYTES = 16 * 1024;
const MAX_LISTED_BYTES = 1024;

function encoded(text: string, fragment?: number): Encoding {
  return { text, kind: "encoded", certain: text.length, fragment };
}

/** At each alignment, without the first characters, which depend on what precedes the value. */
function alignedBase64(bytes: Buffer): { text: string; certain: number }[] {
  const padded = Buffer.concat([Buffer.alloc(2), bytes]);
  return [0, 1, 2].map((lead) => {
    const skipped = Math.ceil((lead * 4) / 3);
    const text = padded.toString("base64", 2 - lead).slice(skipped);
    return { text, certain: Math.floor(((lead + bytes.length) * 4) / 3) - skipped };
  });
}

export function base64Of(bytes: Buffer, fragment?: number): Encoding[] {
  return alignedBase64(bytes).map(({ text, certain }) => ({
    ...encoded(text.toLowerCase(), fragment),
    certain,
  }));
}

/** As a Kubernetes secret holds the login in a registry's JSON. */
export function doubleBase64Of(bytes: Buffer): Encoding[] {
  if (bytes.length > MAX_DUMPED_BYTES) return [];
  return alignedBase64(bytes).flatMap(({ text, certain }) =>
    base64Of(Buffer.from(text.slice(0, certain)), 16),
  );
}

export function hexOf(bytes: Buffer): Encoding {
  return { ...encoded(bytes.toString("hex")), kind: "hex" };
}

/** With commas, as JavaScript and Python print an array of bytes, and with spaces, as Go and `od -tu1` do. */
export function decimalOf(bytes: Buffer): Encoding[] {
  return bytes.length > MAX_DUMPED_BYTES ? [] : [encoded(bytes.join(","), 28), encoded(bytes.join(""), 24)];
}

/** As `od`, `od -b`, `od -x`, `hexdump`, `xxd -i` and `openssl` print bytes. */
export function dumpsOf(bytes: Buffer): Encoding[] {
  if (bytes.length > MAX_DUMPED_BYTES) return [];
  const dumps = [encoded(octal(bytes), 24)];
  for (const lead of [0, 1]) {
    const words = Buffer.from(bytes.subarray(lead, bytes.length - ((bytes.length - lead) % 2)));
    dumps.push(
      encoded(octal(new Uint16Array(new Uint8Array(words).buffer)), 24),
      encoded(words.swap16().toString("hex"), 16),
    );
  }
  if (bytes.length > MAX_LISTED_BYTES) return dumps;
  const pairs = bytes.toString("hex").match(/../g) ?? [];
  return [...dumps, encoded(`0x${pairs.join(",0x")}`, 40), encoded(pairs.join(":"), 24)];
}

/** `od -c` prints bytes outside ASCII in octal, with no backslash. */
export function octalOutsideAscii(bytes: Buffer): string {
  return bytes.toString("latin1").replace(/[\x80-\xff]/g, (byte) => ` ${byte.charCodeAt(0).toString(8)}`);
}

/** Each number as so many octal digits. */
function octal(numbers: Uint8Array | Uint16Array): string {
  const width = 3 * numbers.BYTES_PER_ELEMENT;
  const digits = Buffer.alloc(numbers.length * width);
  for (let at = 0; at < digits.length; at += 3) {
    const number = (numbers[(at / width) | 0] ?? 0) >> (width === 6 && at % 6 === 0 ? 9 : 0);
    digits[at] = 0x30 | ((number >> 6) & 7);
    digits[at + 1] = 0x30 | ((number >> 3) & 7);
    digits[at + 2] = 0x30 | (number & 7);
  }
  return digits.toString("latin1");
}
