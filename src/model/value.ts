import { usageError, type WardenError } from "./errors.js";
import { MAX_VALUE_BYTES, Secret } from "./secret.js";

/** Input as a value. Unless `raw`, a byte-order mark goes, and so does the final line end of a single line. */
export function valueFromBytes(bytes: Uint8Array, raw: boolean): Secret {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: raw }).decode(bytes);
  } catch {
    throw usageError("the value is not UTF-8 text", "save it as UTF-8, or pipe binary data through base64");
  }
  return new Secret(raw ? text : (/^([^\r\n]*)\r?\n$/.exec(text)?.[1] ?? text));
}

export function valueAsArgument(): WardenError {
  const hint =
    "treat a value that was typed here as exposed; pipe its successor in, or use --from-file, --generate or --from-exec";
  return usageError("put takes one lane, and never a value as an argument", hint);
}

export function withinLimit(input: Buffer): Buffer {
  if (input.length <= MAX_VALUE_BYTES) return input;
  throw usageError(
    `the input is over the limit of ${MAX_VALUE_BYTES} bytes`,
    "keep large data elsewhere, encrypted, and its key here",
  );
}
