import { WardenError } from "./errors.js";
import { Secret } from "./secret.js";

/** Input as a value. Unless `raw`, a byte-order mark goes, and so does the final line end of a single line. */
export function valueFromBytes(bytes: Uint8Array, raw: boolean): Secret {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: raw }).decode(bytes);
  } catch {
    throw new WardenError(
      "usage",
      "the value is not UTF-8 text",
      "save it as UTF-8, or pipe binary data through base64",
    );
  }
  return new Secret(raw ? text : (/^([^\r\n]*)\r?\n$/.exec(text)?.[1] ?? text));
}
