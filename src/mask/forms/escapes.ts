// Reads one escape: percent, backslash, HTML or terminal. What it stands for may open another
// (`%2540`, `\u001b[0m`, `&amp;lt;`), and then that one is read too.
const ESC = 0x1b;
const SPACE = 0x20;
const HASH = 0x23;
const PERCENT = 0x25;
const AMPERSAND = 0x26;
const SEMICOLON = 0x3b;
const CAPITAL_U = 0x55;
const BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const LETTER_E = 0x65;
const LETTER_U = 0x75;
const LETTER_X = 0x78;
export const OPENERS = [ESC, PERCENT, AMPERSAND, BACKSLASH];
const MAX_ESCAPE_BYTES = 64;

/** An escape that the text breaks off in the middle of. */
export const UNFINISHED_ESCAPE =
  // eslint-disable-next-line no-control-regex
  /(?:\\+ud[89ab]\w\w)?(?:\\+(?:[xuU][\da-f]{0,7}|[0-3][0-7]?)?|%(?:25)*[\da-f]?|&(?:amp;)*#?\w{0,7}|\x1b(?:\(|\[[0-?]*)?)$/i;

const ENTITIES = new Map(
  Object.entries({
    amp: "&",
    lt: "<",
    gt: ">",
    quot: '"',
    apos: "'",
    nbsp: " ",
    sol: "/",
    bsol: "\\",
    plus: "+",
    equals: "=",
    num: "#",
    commat: "@",
    excl: "!",
    quest: "?",
    colon: ":",
    semi: ";",
    comma: ",",
    period: ".",
    lpar: "(",
    rpar: ")",
    ast: "*",
    percnt: "%",
    dollar: "$",
    lowbar: "_",
    grave: "`",
  }).map(([name, character]) => [name, character.charCodeAt(0)]),
);

/** Each byte's value as a digit in base 36, or 255. */
const DIGITS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const digit = parseInt(String.fromCharCode(byte), 36);
  return Number.isNaN(digit) ? 255 : digit;
});

const CONTROL_LETTERS = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number("abfnrtv".includes(String.fromCharCode(byte))),
);

/** The result of `readEscape`. One object serves every call, as output can hold millions of escapes. */
export const escape = { end: 0, code: 0, isCodePoint: false };

/** Sets `escape`. If no escape begins at `at`, the result is the byte there. */
export function readEscape(bytes: Buffer, at: number): void {
  escape.code = bytes[at] ?? 0;
  escape.end = at + 1;
  escape.isCodePoint = false;
  while (escape.end - at < MAX_ESCAPE_BYTES) {
    if (!readBody(bytes, escape.end)) return;
  }
}

/** How many bytes to drop for a backslash before `letter`: 2 for `\n`, 1 for `\q`, and 0 if later bytes decide. */
export function shortEscapeLength(letter: number): number {
  if (CONTROL_LETTERS[letter]) return 2;
  return /[xuUeE0-3]/.test(String.fromCharCode(letter)) ? 0 : 1;
}

function readBody(bytes: Buffer, at: number): boolean {
  if (escape.code === BACKSLASH) return readBackslash(bytes, at);
  if (escape.code === PERCENT) return found(numberAt(bytes, at, 2, 16), at + 2);
  if (escape.code === ESC) return readTerminalCode(bytes, at);
  return escape.code === AMPERSAND && readEntity(bytes, at);
}

function readBackslash(bytes: Buffer, at: number): boolean {
  const letter = bytes[at] ?? 0;
  if (CONTROL_LETTERS[letter]) return found(SPACE, at + 1);
  if (letter === LETTER_X) return found(numberAt(bytes, at + 1, 2, 16), at + 3);
  if (letter === LETTER_U) return readUnicode(bytes, at + 1);
  if (letter === CAPITAL_U) return found(numberAt(bytes, at + 1, 8, 16), at + 9, true);
  if ((letter | 0x20) === LETTER_E) return bytes[at + 1] === BRACKET && found(ESC, at + 1);
  return found(numberAt(bytes, at, 3, 8), at + 3);
}

function readUnicode(bytes: Buffer, at: number): boolean {
  const high = numberAt(bytes, at, 4, 16);
  if (high < 0xd800 || high > 0xdbff) return found(high, at + 4, true);
  let next = at + 4;
  while (bytes[next] === BACKSLASH && next - at < MAX_ESCAPE_BYTES) next++;
  const low = numberAt(bytes, next + 1, 4, 16);
  return low >= 0xdc00 && found(0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff), next + 5, true);
}

function readEntity(bytes: Buffer, at: number): boolean {
  const isNumber = bytes[at] === HASH;
  let end = isNumber ? at + 1 : at;
  while (end - at < 9 && (DIGITS[bytes[end] ?? 0] ?? 255) < 36) end++;
  if (bytes[end] !== SEMICOLON) return false;
  if (!isNumber) return found(ENTITIES.get(bytes.toString("latin1", at, end)) ?? -1, end + 1);
  const isHex = ((bytes[at + 1] ?? 0) | 0x20) === LETTER_X;
  const first = at + (isHex ? 2 : 1);
  return found(numberAt(bytes, first, end - first, isHex ? 16 : 10), end + 1, true);
}

function readTerminalCode(bytes: Buffer, at: number): boolean {
  // `tput sgr0` selects a character set before it resets the colour.
  if (bytes[at] === 0x28 && bytes[at + 1] === 0x42) return found(SPACE, at + 2);
  if (bytes[at] !== BRACKET) return false;
  let end = at + 1;
  while (end - at < MAX_ESCAPE_BYTES && (bytes[end] ?? 0) >> 4 === 3) end++;
  return (bytes[end] ?? 0) >> 6 === 1 && found(SPACE, end + 1);
}

/** The number that `length` digits spell, or -1. */
function numberAt(bytes: Buffer, at: number, length: number, radix: number): number {
  let value = 0;
  for (let next = at; next < at + length; next++) {
    const digit = DIGITS[bytes[next] ?? 0] ?? 255;
    if (digit >= radix) return -1;
    value = value * radix + digit;
  }
  return value;
}

/** Records what an escape stands for, unless the code is out of range. */
function found(code: number, end: number, isCodePoint = false): boolean {
  if (code < 0 || code > (isCodePoint ? 0x10ffff : 0xff)) return false;
  escape.code = code;
  escape.end = end;
  escape.isCodePoint = isCodePoint;
  return true;
}
