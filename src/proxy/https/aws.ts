// Signs again a request that was signed with a placeholder for its AWS secret key.
import aws4 from "aws4";
import type { ProxiedValue } from "../bound-value.js";
import { endToEnd, type Header, headerIn, Refusal, type Request, without } from "./messages.js";

const SIGNATURE =
  /^AWS4-HMAC-SHA256 +Credential=(\S+?)\/\d{8}\/([^/\s]*)\/([^/\s]+)\/aws4_request, *SignedHeaders=([^\s,]+), *Signature=([\da-f]{64})$/;
/** These sign a path as it is sent. Other services encode it once more. */
const S3 = /^s3(?:express|-outposts|-object-lambda)?$/;
const PAYLOAD_HASH = "x-amz-content-sha256";
/** Above the largest request of a service that sends no hash of its body: Lambda's 70 MB. */
const MAX_BODY_BYTES = 80 * 1024 * 1024;

export interface SignedRequest {
  /** Whose placeholder made the signature. */
  key: ProxiedValue;
  isForS3: boolean;
  /** `headers` are those to be sent, with any other placeholders replaced. */
  signAgain(headers: readonly Header[]): Header[];
}

/** The body has to be read whole, unless the client has hashed it. */
export async function withSignedBody(request: Request): Promise<Request> {
  const { headers, body } = request;
  if (!body || Buffer.isBuffer(body) || headerIn(headers, PAYLOAD_HASH) !== undefined)
    return request;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_BODY_BYTES)
      throw new Refusal(413, `a signed request without ${PAYLOAD_HASH} may hold at most 80 MiB`);
    chunks.push(chunk);
  }
  return { ...request, body: Buffer.concat(chunks, size) };
}

/** Undefined if no placeholder signed it. */
export function recognise(
  request: Request,
  credentials: readonly ProxiedValue[],
): SignedRequest | undefined {
  const authorization = headerIn(request.headers, "authorization") ?? "";
  if (authorization.startsWith("AWS4-ECDSA"))
    throw new Refusal(
      501,
      "a SigV4a signature cannot be made again: use an endpoint in one region",
    );
  const [, , region = "", service = "", names = "", signature] =
    SIGNATURE.exec(authorization) ?? [];
  if (!signature) return undefined;
  const isForS3 = S3.test(service);

  const sign = (
    headers: readonly Header[],
    accessKeyId: string,
    secretAccessKey: string,
  ): string => {
    const withHost: Header[] = [["host", request.authority], ...without(headers, /^host$/i)];
    const signed = names.split(";").flatMap((name) => {
      const value = headerIn(withHost, name);
      return value === undefined ? [] : [[name, value] as const];
    });
    const signer = new aws4.RequestSigner(
      {
        ...{
          service,
          region,
          method: request.method,
          path: request.target,
          host: request.authority,
        },
        headers: Object.fromEntries(signed),
        body: Buffer.isBuffer(request.body) ? request.body : undefined,
        doNotModifyHeaders: true,
        // Its types lack this option.
        ...{ extraHeadersToInclude: Object.fromEntries(signed.map(([name]) => [name, true])) },
      },
      { accessKeyId, secretAccessKey },
    );
    signer.datetime = headerIn(headers, "x-amz-date") ?? "";
    // aws4 knows S3 by one name only, and the signature's scope needs the real one.
    const canonical = Object.assign(signer, {
      service: isForS3 ? "s3" : service,
    }).canonicalString();
    return Object.assign(signer, { service, canonicalString: () => canonical }).authHeader();
  };

  const key = credentials.find(({ placeholder }) =>
    sign(request.headers, "", placeholder).endsWith(signature),
  );
  if (!key) return undefined;
  if (headerIn(request.headers, PAYLOAD_HASH)?.startsWith("STREAMING-AWS4")) {
    const message =
      "a body with a signature for each chunk cannot be signed again: turn payload signing off";
    throw new Refusal(501, message, [key.lane]);
  }
  const signAgain = (headers: readonly Header[]): Header[] => {
    const [, accessKeyId = ""] = SIGNATURE.exec(headerIn(headers, "authorization") ?? "") ?? [];
    const others = without(endToEnd(headers), /^authorization$/i);
    return [...others, ["Authorization", sign(others, accessKeyId, key.value.reveal().trim())]];
  };
  return { key, isForS3, signAgain };
}
