// Puts values in place of placeholders. It does so only in headers that authenticate, since a
// service may store any other and show it later.
import type { Header } from "../../network/headers.js";
import { HttpRefusal } from "../../network/messages.js";
import type { ProxiedValue } from "../bound-value.js";

const AUTHENTICATES =
  /auth|key|token|secret|passw|credential|cookie|session|signature|jwt|licen[cs]e|(?:client|account|app|application)[-_]?id/i;
const IS_KEPT_OR_ECHOED = /-meta-|idempotency|^sec-|^access-control-/i;
const BASIC = /^(basic +)([A-Za-z\d+/]+={0,2})$/i;
/** An AWS secret key is used only to sign, so it never goes into a header. */
const SIGNING_KEY = /secret.?access.?key|aws.?secret/i;
const NOT_IN_HEADER = /[^\t -~\x80-\xff]/;

/** A refusal of a request that asked for these values. */
export class RefusedUse extends HttpRefusal {
  constructor(
    status: number,
    message: string,
    readonly values: readonly ProxiedValue[],
  ) {
    super(status, message);
  }
}

function isOnlyForSigning({ bound }: ProxiedValue): boolean {
  return [bound.field, ...bound.variables].some((name) => SIGNING_KEY.test(name));
}

interface Substituted {
  headers: Header[];
  used: Set<ProxiedValue>;
}

/** A header's value, with a Basic login decoded. */
export function inClear(value: string): string {
  const [, , encoded] = BASIC.exec(value) ?? [];
  return encoded ? Buffer.from(encoded, "base64").toString("latin1") : value;
}

/** Node sends one byte for each character of a header. A stored value may end in a line break. */
function headerText({ value }: ProxiedValue): string {
  return Buffer.from(value.reveal().replace(/\r?\n$/, "")).toString("latin1");
}

export function substitute(given: readonly Header[], values: readonly ProxiedValue[]): Substituted {
  const used = new Set<ProxiedValue>();
  const swap = (name: string, text: string): string => {
    let result = text;
    for (const proxied of values) {
      if (!text.includes(proxied.placeholder)) continue;
      const belongs =
        AUTHENTICATES.test(name) && !IS_KEPT_OR_ECHOED.test(name) && !isOnlyForSigning(proxied);
      if (!belongs) continue;
      used.add(proxied);
      result = result.replaceAll(proxied.placeholder, () => headerText(proxied));
    }
    return result;
  };
  const swapInBasic = (name: string, value: string): string => {
    const [, scheme = ""] = BASIC.exec(value) ?? [];
    const login = inClear(value);
    const swapped = swap(name, login);
    return swapped === login
      ? swap(name, value)
      : scheme + Buffer.from(swapped, "latin1").toString("base64");
  };
  const headers = given.map(([name, value]): Header => {
    const swapped = BASIC.test(value) ? swapInBasic(name, value) : swap(name, value);
    if (swapped === value || !NOT_IN_HEADER.test(swapped)) return [name, swapped];
    const cause = "the value holds a line break or a control character, which no header can";
    throw new RefusedUse(400, cause, [...used]);
  });
  return { headers, used };
}
