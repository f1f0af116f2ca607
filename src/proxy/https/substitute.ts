// Puts values in place of placeholders. Only in headers that authenticate: a service may store and show any other.
import type { ProxiedValue } from "../bound-value.js";
import { type Header, Refusal } from "./messages.js";

const AUTHENTICATES =
  /auth|key|token|secret|passw|credential|cookie|session|signature|jwt|licen[cs]e|(?:client|account|app|application)[-_]?id/i;
const IS_KEPT_OR_ECHOED = /-meta-|idempotency|^sec-|^access-control-/i;
const BASIC = /^(basic +)([A-Za-z\d+/]+={0,2})$/i;
/** Such a key only ever signs, so nothing needs it in a header. */
const SIGNING_KEY = /secret.?access.?key|aws.?secret/i;

export function isOnlyForSigning({ bound }: ProxiedValue): boolean {
  return [bound.field, ...bound.variables].some((name) => SIGNING_KEY.test(name));
}

export interface Substituted {
  headers: Header[];
  used: Set<ProxiedValue>;
}

/** A header's value, with a Basic login decoded. */
export function inClear(value: string): string {
  const [, , encoded] = BASIC.exec(value) ?? [];
  return encoded ? Buffer.from(encoded, "base64").toString("latin1") : value;
}

/** As Node sends a header: one character for each byte. A stored value may end in a line break. */
function headerText({ value }: ProxiedValue): string {
  return Buffer.from(value.reveal().replace(/\r?\n$/, "")).toString("latin1");
}

export function substitute(
  given: readonly Header[],
  credentials: readonly ProxiedValue[],
): Substituted {
  const used = new Set<ProxiedValue>();
  const swap = (name: string, text: string): string => {
    let result = text;
    for (const credential of credentials) {
      if (!text.includes(credential.placeholder)) continue;
      const belongs =
        AUTHENTICATES.test(name) && !IS_KEPT_OR_ECHOED.test(name) && !isOnlyForSigning(credential);
      if (!belongs) continue;
      used.add(credential);
      result = result.replaceAll(credential.placeholder, () => headerText(credential));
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
    if (swapped === value || !/[^\t -~\x80-\xff]/.test(swapped)) return [name, swapped];
    const lanes = [...used].map(({ lane }) => lane);
    throw new Refusal(
      400,
      "the value holds a line break or a control character, which no header can",
      lanes,
    );
  });
  return { headers, used };
}
