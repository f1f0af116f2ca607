// Tells the user why a host got a placeholder and not its value. The host's own error cannot.
import { headerIn } from "../../network/headers.js";
import type { HttpRequest } from "../../network/messages.js";
import type { ProxiedValue } from "../bound-value.js";
import { holdsPlaceholder } from "../placeholder.js";
import { inClear } from "./substitute.js";

/** How much of a body or WebSocket is searched for a placeholder. A login comes early. */
export const WATCHED_BYTES = 64 * 1024;

interface SentRequest {
  request: HttpRequest;
  bodyStart: Buffer;
  /** The values that the request got. */
  used: readonly ProxiedValue[];
  isRejected: boolean;
}

/** Returns a function that gives the start of the body, as far as it has been sent. */
export function watchBody({ body }: HttpRequest): () => Buffer {
  if (Buffer.isBuffer(body)) return () => body.subarray(0, WATCHED_BYTES);
  const chunks: Buffer[] = [];
  let size = 0;
  // Unlike `on`, this does not make the stream flow.
  body?.prependListener("data", (chunk: Buffer) => {
    if (size < WATCHED_BYTES) chunks.push(chunk);
    size += chunk.length;
  });
  return () => Buffer.concat(chunks);
}

export function sentAsItIs({ name }: ProxiedValue, host: string, place: string): string {
  return (
    `the placeholder for ${name} went to ${host} in ${place}, and only a header that authenticates gets the value; ` +
    `send it in one, or have a person run \`warden bind ${name} --remove\``
  );
}

/** `bound` are those of `all` that may go to the host. */
export function diagnose(
  { request, bodyStart, used, isRejected }: SentRequest,
  host: string,
  bound: readonly ProxiedValue[],
  all: readonly ProxiedValue[],
): string[] {
  const { path, headers } = request;
  // A request that worked may just quote a placeholder, as a prompt does. A form is searched in
  // any case, since Slack answers a wrong token there with 200.
  const mayHaveFailed = isRejected || used.length === 0;
  const isForm =
    bodyStart.length > 0 && /urlencoded/i.test(headerIn(headers, "content-type") ?? "");
  const headerText = mayHaveFailed ? headers.map(([, value]) => inClear(value)).join("\n") : "";
  const placeOf = (proxied: ProxiedValue): string | undefined => {
    if (proxied.isNamedIn(path)) return "the URL";
    if ((mayHaveFailed || isForm) && proxied.isNamedIn(bodyStart)) return "the body";
    if (!used.includes(proxied) && proxied.isNamedIn(headerText)) return "another header";
    return undefined;
  };
  const causes = all.flatMap((proxied) => {
    const place = placeOf(proxied);
    if (!place) return [];
    proxied.wasSeen = true;
    if (bound.includes(proxied)) return sentAsItIs(proxied, host, place);
    return `the placeholder for ${proxied.name} went to ${host} as it is: that host is not among its \`hosts\``;
  });
  if (causes.length > 0 || used.length > 0) return causes;

  const isDead = holdsPlaceholder(headerText + path);
  if (!isDead && !(isRejected && headerIn(headers, "authorization"))) return [];
  for (const proxied of bound) proxied.wasSeen = true;
  const got = isDead
    ? "got the placeholder of an earlier command"
    : "rejected a login that is not this command's placeholder";
  const names = bound.map(({ name }) => `$${name}`).join(" or ");
  return [
    `${host} ${got}; one that was saved, as in a git remote, is dead, so read ${names} each time`,
  ];
}
