// What a value that is stored in base64 or hex stands for.
import { isUtf8 } from "node:buffer";

/** Random bytes are no text, so only their length can say that they are worth hiding. */
const SHORTEST_KEY_BYTES = 12;
const SHORTEST_TEXT_BYTES = 4;
const LABEL = /^(?:base64:|hex:|0x|\\x|whsec_|Basic |data:[\w/+.;=-]{0,80}base64,)/;
// eslint-disable-next-line no-control-regex
const CONTROL_CHARACTER = /[\0-\x08\x0e-\x1f\x7f]/;

/** The text that the value encodes, or else the bytes. Undefined if it is no encoding. */
export function decoded(value: string): string | Buffer | undefined {
  const digits = value.replace(LABEL, "").replace(/\r?\n[ \t]*/g, "");
  if (!/^[\w+/-]{6,}={0,2}$/.test(digits)) return undefined;
  const isHex = digits.length % 2 === 0 && /^[\da-f]+$/i.test(digits);
  const readings = [...(isHex ? [Buffer.from(digits, "hex")] : []), Buffer.from(digits, "base64")];
  const text = readings.find(isText);
  if (text) return text.toString();
  const [bytes] = readings;
  if (!bytes || bytes.length < SHORTEST_KEY_BYTES) return undefined;
  return isHex || isBase64Of(bytes, digits) ? bytes : undefined;
}

function isText(bytes: Buffer): boolean {
  return (
    bytes.length >= SHORTEST_TEXT_BYTES &&
    isUtf8(bytes) &&
    !CONTROL_CHARACTER.test(bytes.toString())
  );
}

/** Node decodes any token, such as `ghp_...`. Real base64 has padding, or encodes back to the same text. */
function isBase64Of(bytes: Buffer, digits: string): boolean {
  if (digits.endsWith("=")) return true;
  const isMixedCase = /[A-Z]/.test(digits) && /[a-z]/.test(digits);
  return isMixedCase && digits === bytes.toString(digits.length % 4 === 0 ? "base64" : "base64url");
}
