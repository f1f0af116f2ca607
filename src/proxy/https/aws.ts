// Signs again a request that was signed with a placeholder for its AWS secret key.
import { authorizationFor, PAYLOAD_HASH, S3, signatureIn } from "../../network/aws-signature.js";
import { type Header, headerIn, without } from "../../network/headers.js";
import { BodyTooLarge, HttpRefusal, type HttpRequest, readWhole } from "../../network/messages.js";
import type { ProxiedValue } from "../bound-value.js";
import { RefusedUse } from "./substitute.js";

/** Above the largest request of a service that sends no hash of its body: Lambda's 70 MB. */
const MAX_BODY_BYTES = 80 * 1024 * 1024;

export interface SignedRequest {
  /** The value whose placeholder made the signature. */
  key: ProxiedValue;
  isForS3: boolean;
  /** `headers` are those to be sent, with any other placeholders replaced. */
  signAgain(headers: readonly Header[]): Header[];
}

/** The signature covers the body, so that has to be read whole unless the client gives its hash. */
export async function withSignedBody(request: HttpRequest): Promise<HttpRequest> {
  const { headers, body } = request;
  if (!body || Buffer.isBuffer(body) || headerIn(headers, PAYLOAD_HASH) !== undefined)
    return request;
  try {
    return { ...request, body: await readWhole(body, MAX_BODY_BYTES) };
  } catch (error) {
    if (!(error instanceof BodyTooLarge)) throw error;
    throw new HttpRefusal(413, `a signed request without ${PAYLOAD_HASH} may hold at most 80 MiB`);
  }
}

/** Undefined if no placeholder signed it. */
export function recognise(
  request: HttpRequest,
  values: readonly ProxiedValue[],
): SignedRequest | undefined {
  const authorization = headerIn(request.headers, "authorization") ?? "";
  if (authorization.startsWith("AWS4-ECDSA")) {
    const cause = "a SigV4a signature cannot be made again: use an endpoint in one region";
    throw new HttpRefusal(501, cause);
  }
  const scope = signatureIn(request.headers);
  if (!scope) return undefined;
  const key = values.find(({ placeholder }) =>
    authorizationFor(request, scope, "", placeholder).endsWith(scope.signature),
  );
  if (!key) return undefined;
  if (headerIn(request.headers, PAYLOAD_HASH)?.startsWith("STREAMING-AWS4")) {
    const cause =
      "a body with a signature for each chunk cannot be signed again: turn payload signing off";
    throw new RefusedUse(501, cause, [key]);
  }
  const signAgain = (given: readonly Header[]): Header[] => {
    const { accessKeyId = "" } = signatureIn(given) ?? {};
    const headers = without(given, /^authorization$/i);
    const secretKey = key.value.reveal().trim();
    const signed = authorizationFor({ ...request, headers }, scope, accessKeyId, secretKey);
    return [...headers, ["Authorization", signed]];
  };
  return { key, isForS3: S3.test(scope.service), signAgain };
}
