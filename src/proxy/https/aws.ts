// Signs again a request that was signed with a placeholder for its AWS secret key.
import aws4 from "aws4";
import { type Header, headerIn, without } from "../../network/headers.js";
import { BodyTooLarge, HttpRefusal, type HttpRequest, readWhole } from "../../network/messages.js";
import type { ProxiedValue } from "../bound-value.js";
import { RefusedUse } from "./substitute.js";

const SIGNATURE =
  /^AWS4-HMAC-SHA256 +Credential=(\S+?)\/\d{8}\/([^/\s]*)\/([^/\s]+)\/aws4_request, *SignedHeaders=([^\s,]+), *Signature=([\da-f]{64})$/;
/** These sign a path as it is sent. Other services encode it once more. */
const S3 = /^s3(?:express|-outposts|-object-lambda)?$/;
const PAYLOAD_HASH = "x-amz-content-sha256";
/** Above the largest request of a service that sends no hash of its body: Lambda's 70 MB. */
const MAX_BODY_BYTES = 80 * 1024 * 1024;

export interface SignedRequest {
  /** The value whose placeholder made the signature. */
  key: ProxiedValue;
  isForS3: boolean;
  /** `headers` are those to be sent, with any other placeholders replaced. */
  signAgain(headers: readonly Header[]): Header[];
}

/** What an Authorization header says that its signature covers. */
interface SignatureScope {
  region: string;
  service: string;
  headerNames: string[];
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
  const [, , region = "", service = "", names = "", signature] =
    SIGNATURE.exec(authorization) ?? [];
  if (!signature) return undefined;
  const scope = { region, service, headerNames: names.split(";") };
  const key = values.find(({ placeholder }) =>
    authorizationFor(request, scope, "", placeholder).endsWith(signature),
  );
  if (!key) return undefined;
  if (headerIn(request.headers, PAYLOAD_HASH)?.startsWith("STREAMING-AWS4")) {
    const cause =
      "a body with a signature for each chunk cannot be signed again: turn payload signing off";
    throw new RefusedUse(501, cause, [key]);
  }
  const signAgain = (given: readonly Header[]): Header[] => {
    const [, accessKeyId = ""] = SIGNATURE.exec(headerIn(given, "authorization") ?? "") ?? [];
    const headers = without(given, /^authorization$/i);
    const secretKey = key.value.reveal().trim();
    const signed = authorizationFor({ ...request, headers }, scope, accessKeyId, secretKey);
    return [...headers, ["Authorization", signed]];
  };
  return { key, isForS3: S3.test(service), signAgain };
}

function authorizationFor(
  { method, path, authority, headers, body }: HttpRequest,
  { region, service, headerNames }: SignatureScope,
  accessKeyId: string,
  secretAccessKey: string,
): string {
  const signed = headerNames.flatMap((name) => {
    const value = name === "host" ? authority : headerIn(headers, name);
    return value === undefined ? [] : [[name, value] as const];
  });
  const options = {
    service,
    region,
    method,
    path,
    host: authority,
    headers: Object.fromEntries(signed),
    body: Buffer.isBuffer(body) ? body : undefined,
    doNotModifyHeaders: true,
    extraHeadersToInclude: Object.fromEntries(signed.map(([name]) => [name, true])),
  };
  const signer = new aws4.RequestSigner(options, { accessKeyId, secretAccessKey });
  signer.datetime = headerIn(headers, "x-amz-date") ?? "";
  // aws4 applies S3's rule for paths only under the name "s3". The signature needs the real name.
  signer.service = S3.test(service) ? "s3" : service;
  const canonical = signer.canonicalString();
  signer.service = service;
  signer.canonicalString = () => canonical;
  return signer.authHeader();
}
