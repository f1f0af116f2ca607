// The step that puts the real values into a request. It is the last before the request is sent.
import type { Destination } from "../../model/hosts/hosts.js";
import type { Next, Step } from "../../network/forward.js";
import { endToEnd, headerIn } from "../../network/headers.js";
import type { HttpReply, HttpRequest } from "../../network/messages.js";
import { allowsRequest } from "../../rules/requests.js";
import type { ProxiedValue } from "../bound-value.js";
import type { SignedRequest } from "./aws.js";
import { storedObjects } from "./mask-reply.js";
import { RefusedUse, substitute } from "./substitute.js";

/** How a host answers a value that is wrong or has expired. */
export const isRejection = ({ status }: HttpReply): boolean => status === 401 || status === 403;

export interface ValueSender {
  /** The host, as messages show it. */
  name: string;
  /** Those that may go to the host. */
  values: readonly ProxiedValue[];
  /** For each of those, its routes that lead to the host. */
  routes: ReadonlyMap<ProxiedValue, Destination[]>;
  /** Calls `send`, and records how it went. `request` still has its placeholders. */
  record(
    request: HttpRequest,
    used: readonly ProxiedValue[],
    send: () => Promise<HttpReply>,
  ): Promise<HttpReply>;
}

export function addValues(sender: ValueSender): Step {
  return async (given, next) => {
    const isSigned = headerIn(given.headers, "authorization")?.startsWith("AWS4-");
    const aws = isSigned ? await import("./aws.js") : undefined;
    const request = aws ? await aws.withSignedBody(given) : given;
    const signed = aws?.recognise(request, sender.values);

    const first = await sendWithValues(sender, request, signed, next);
    let { reply } = first;
    const isOutdated = isRejection(reply) && (await hasNewerValue(first.used));
    // A streamed body is gone by now. Then it is the client's own retry that gets the new value.
    if (isOutdated && (!request.body || Buffer.isBuffer(request.body))) {
      reply.body?.resume();
      reply = (await sendWithValues(sender, request, signed, next)).reply;
    }
    if (signed?.isForS3 && reply.status < 300) storedObjects.add(reply);
    return reply;
  };
}

async function sendWithValues(
  sender: ValueSender,
  request: HttpRequest,
  signed: SignedRequest | undefined,
  next: Next,
): Promise<{ reply: HttpReply; used: ProxiedValue[] }> {
  const substituted = substitute(endToEnd(request.headers), sender.values);
  if (signed) substituted.used.add(signed.key);
  const used = [...substituted.used];
  const headerNames = substituted.headers.map(([name]) => name);
  const line = { method: request.method, target: request.path, headerNames };
  for (const proxied of used) {
    proxied.wasSeen = true;
    if (sender.routes.get(proxied)?.some(({ requests }) => allowsRequest(requests, line))) continue;
    const message = `this ${request.method} request to ${sender.name} is not among the \`requests\` of ${proxied.lane}`;
    throw new RefusedUse(403, message, [proxied]);
  }
  const headers = signed ? signed.signAgain(substituted.headers) : substituted.headers;
  const reply = await sender.record(request, used, () => next({ ...request, headers }));
  return { reply, used };
}

async function hasNewerValue(values: readonly ProxiedValue[]): Promise<boolean> {
  const before = values.map(({ value }) => value);
  await Promise.all(values.map((proxied) => proxied.refresh()));
  return values.some(({ value }, at) => value !== before[at]);
}
