// The step that refuses a request which could lead a value to another host, or bring it back unmasked.
import { formatHost, parseDestination } from "../../model/hosts/hosts.js";
import type { Step } from "../../network/forward.js";
import { headerIn } from "../../network/headers.js";
import type { ProxiedValue } from "../bound-value.js";
import { RefusedUse, substitute } from "./substitute.js";

export const METHOD = /^[A-Z][A-Z-]{0,19}$/;
const UNSAFE_METHODS = ["TRACE", "TRACK", "CONNECT"];

/** `host` is the one that the client connected to, as `formatHost` writes it. */
export function checkRequests(host: string, values: readonly ProxiedValue[]): Step {
  // Parsing is slow, and a client spells the host the same way each time.
  let knownSpelling: string | undefined;
  const isThisHost = (spelling: string): boolean => {
    if (spelling === knownSpelling) return true;
    const named = parseDestination(spelling);
    if (!named || formatHost(named) !== host) return false;
    knownSpelling = spelling;
    return true;
  };

  return (request, next) => {
    const { method, path, authority, headers, upgrade } = request;
    const refusal = (status: number, message: string): RefusedUse =>
      new RefusedUse(status, message, [...substitute(headers, values).used]);
    const spellings = [authority, headerIn(headers, "host") ?? authority];
    const isPlainPath = path.startsWith("/") || path === "*";
    if (!spellings.every(isThisHost) || !isPlainPath)
      throw refusal(421, `a request on a connection to ${host} names another host`);
    if (!METHOD.test(method) || UNSAFE_METHODS.includes(method))
      throw refusal(405, `that method is not sent to ${host}, which might echo the value`);
    if (upgrade && headerIn(headers, "upgrade")?.toLowerCase() !== "websocket")
      throw refusal(501, "only an upgrade to WebSocket can be masked");
    return next(request);
  };
}
