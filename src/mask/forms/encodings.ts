/** The symbols of a value's bytes as some encoder prints them: no spacing, and in lower case. */
export interface Encoding {
  text: string;
  kind: "hex" | "encoded";
  /** How much of `text` is the same whatever follows the value. */
  certain: number;
  /** The shortest stretch that counts, if more than usual: a row of digits matches by chance more easily. */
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
  return bytes.length > MAX_DUMPED_BYTES
    ? []
    : [encoded(bytes.join(","), 28), encoded(bytes.join(""), 24)];
}

/** Two bytes to a word, from the first byte and from the second. */
const wordsOf = (bytes: Buffer): Buffer[] =>
  [0, 1].map((lead) =>
    Buffer.from(bytes.subarray(lead, bytes.length - ((bytes.length - lead) % 2))),
  );

/** As `od -x` and `hexdump` print bytes. */
function hexWordsOf(bytes: Buffer): Encoding[] {
  if (bytes.length > MAX_DUMPED_BYTES) return [];
  return wordsOf(bytes).map((words) => encoded(words.swap16().toString("hex"), 16));
}

/** A number for each byte or word: in decimal, and as `od`, `od -b`, `xxd -i` and `openssl` print them. */
function listingsOf(bytes: Buffer): Encoding[] {
  if (bytes.length > MAX_DUMPED_BYTES) return [];
  const words = wordsOf(bytes).map((each) => new Uint16Array(new Uint8Array(each).buffer));
  const numbers = [
    ...decimalOf(bytes),
    ...[bytes, ...words].map((each) => encoded(octal(each), 24)),
  ];
  if (bytes.length > MAX_LISTED_BYTES) return numbers;
  const pairs = bytes.toString("hex").match(/../g) ?? [];
  return [...numbers, encoded(`0x${pairs.join(",0x")}`, 40), encoded(pairs.join(":"), 24)];
}

interface RareEncoding {
  of: (bytes: Buffer) => Encoding[];
  /** Whether a text may hold it, going by the text as written or by its symbols. */
  mayBeIn: (written: string, symbols: string) => boolean;
}

/** These make up most of an index, and a quick test shows that most texts hold none of them. */
export const RARE_ENCODINGS = {
  hex: {
    of: (bytes) => [hexOf(bytes), ...hexWordsOf(bytes)],
    mayBeIn: (_, symbols) => /[\da-f]{8}/.test(symbols),
  },
  listings: {
    of: listingsOf,
    mayBeIn: (_, symbols) => /[\d,]{24}|(?:0x..,){7}|(?::[\da-f]{2}){7}/.test(symbols),
  },
  twice: {
    of: doubleBase64Of,
    // The characters that each of the first three places can have, when base64 encodes base64.
    mayBeIn: (written) =>
      /(?:[K-OQ-WYZa-e][C-HS-Xi-nyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589].){3}/.test(written),
  },
} satisfies Record<string, RareEncoding>;

/** `od -c` prints bytes outside ASCII in octal, with no backslash. */
export function octalOutsideAscii(bytes: Buffer): string {
  return bytes
    .toString("latin1")
    .replace(/[\x80-\xff]/g, (byte) => ` ${byte.charCodeAt(0).toString(8)}`);
}

/** Three octal digits for each byte, or six for each word. */
function octal(numbers: Uint8Array | Uint16Array): string {
  const width = 3 * numbers.BYTES_PER_ELEMENT;
  return Array.from(numbers, (number) => number.toString(8).padStart(width, "0")).join("");
}
