import { isUtf8 } from "node:buffer";
import { type ErrorCode, WardenError } from "./errors.js";

/** A file's text, less its byte-order mark. A guess at another encoding could change a value, so none is made. */
export function decodeText(source: Uint8Array, file: string, code: ErrorCode): string {
  if (isUtf8(source) && !source.includes(0)) return new TextDecoder().decode(source);
  throw new WardenError(code, `${file} is not UTF-8 text`, "save it as UTF-8");
}
