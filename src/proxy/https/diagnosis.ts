// Why a host did not get a value. It rejects the placeholder, and says nothing of the cause.
import type { ProxiedValue } from "../bound-value.js";
import { holdsPlaceholder } from "../placeholder.js";
import { headerIn, type Request } from "./messages.js";
import { inClear } from "./substitute.js";

/** A client sends its credential early. */
export const WATCHED_BYTES = 64 * 1024;

export interface Outcome {
  request: Request;
  bodyStart: Buffer;
  /** Those whose value the request got. */
  used: readonly ProxiedValue[];
  isRejected: boolean;
}

/** Gives the start of the body, as far as it has been sent. */
export function watchBody({ body }: Request): () => Buffer {
  if (!body || Buffer.isBuffer(body))
    return () => body?.subarray(0, WATCHED_BYTES) ?? Buffer.alloc(0);
  const chunks: Buffer[] = [];
  let size = 0;
  // Unlike `on`, this does not make the stream flow.
  body.prependListener("data", (chunk: Buffer) => {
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
  { request, bodyStart, used, isRejected }: Outcome,
  host: string,
  bound: readonly ProxiedValue[],
  all: readonly ProxiedValue[],
): string[] {
  const { target, headers } = request;
  // A request that works may quote a placeholder, as a prompt does. But Slack rejects a form's token with a 200.
  const mayHaveFailed = isRejected || used.length === 0;
  const isForm =
    bodyStart.length > 0 && /urlencoded/i.test(headerIn(headers, "content-type") ?? "");
  const values = mayHaveFailed ? headers.map(([, value]) => inClear(value)).join("\n") : "";
  const placeOf = (credential: ProxiedValue): string | undefined => {
    if (credential.isNamedIn(target)) return "the URL";
    if ((mayHaveFailed || isForm) && credential.isNamedIn(bodyStart)) return "the body";
    return !used.includes(credential) && credential.isNamedIn(values)
      ? "another header"
      : undefined;
  };
  const causes = all.flatMap((credential) => {
    const place = placeOf(credential);
    if (!place) return [];
    credential.wasSeen = true;
    if (bound.includes(credential)) return sentAsItIs(credential, host, place);
    return `the placeholder for ${credential.name} went to ${host} as it is: that host is not among its \`hosts\``;
  });
  if (causes.length > 0 || used.length > 0) return causes;

  const isDead = holdsPlaceholder(values + target);
  if (!isDead && !(isRejected && headerIn(headers, "authorization"))) return [];
  for (const credential of bound) credential.wasSeen = true;
  const got = isDead
    ? "got the placeholder of an earlier command"
    : "rejected a login that is not this command's placeholder";
  const names = bound.map(({ name }) => `$${name}`).join(" or ");
  return [
    `${host} ${got}; one that was saved, as in a git remote, is dead, so read ${names} each time`,
  ];
}
