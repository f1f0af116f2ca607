import { usageError, type WardenError } from "./errors.js";

const PRINTED_AS = "[secret]";

/**
 * A value or token. It prints, inspects and serialises as a placeholder; the lint rule in
 * eslint.config.js lists the files that may call `reveal`.
 */
export class Secret {
  readonly #text: string;

  /** `isJson` marks the JSON text of a field that is not a string, so a write can keep its type. */
  constructor(
    text: string,
    readonly isJson = false,
  ) {
    this.#text = text;
  }

  reveal(): string {
    return this.#text;
  }

  get byteLength(): number {
    return Buffer.byteLength(this.#text);
  }

  equals(other: Secret | undefined): boolean {
    return other !== undefined && this.#text === other.#text;
  }

  includes(part: Secret | string): boolean {
    return this.#text.includes(typeof part === "string" ? part : part.#text);
  }

  toString(): string {
    return PRINTED_AS;
  }

  toJSON(): string {
    return PRINTED_AS;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return PRINTED_AS;
  }
}

/** A stored secret's values by field name. */
export type Fields = ReadonlyMap<string, Secret>;

/** A value, with the name of the variable that it is for. */
export interface NamedSecret {
  name: string;
  secret: Secret;
}

/** The largest value that warden stores, delivers or masks. A 16,384-bit RSA key is 13 KB. */
export const MAX_VALUE_BYTES = 256 * 1024;

/** The value of each variable, from a map of variables to fields. */
export function namedValues(
  variables: Record<string, string> | undefined,
  fields: Fields,
): NamedSecret[] {
  return Object.entries(variables ?? {}).flatMap(([name, field]) => {
    const secret = fields.get(field);
    return secret ? { name, secret } : [];
  });
}

/** Input as a value. Unless `raw`, a byte-order mark goes, and so does the final line end of a single line. */
export function valueFromBytes(bytes: Uint8Array, raw: boolean): Secret {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: raw }).decode(bytes);
  } catch {
    throw usageError(
      "the value is not UTF-8 text",
      "save it as UTF-8, or pipe binary data through base64",
    );
  }
  return new Secret(raw ? text : (/^([^\r\n]*)\r?\n$/.exec(text)?.[1] ?? text));
}

export function valueAsArgument(takes = "put takes one lane"): WardenError {
  const hint =
    "treat a value that was typed here as exposed; pipe its successor in, or leave it to the prompt";
  return usageError(`${takes}, and never a value as an argument`, hint);
}

export function withinLimit(input: Buffer): Buffer {
  if (input.length <= MAX_VALUE_BYTES) return input;
  const hint = "keep large data elsewhere, encrypted, and its key here";
  throw usageError(`the input is over the limit of ${MAX_VALUE_BYTES} bytes`, hint);
}
