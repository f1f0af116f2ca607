// Reads and makes AWS's Signature Version 4.
import aws4 from "aws4";
import { type Header, headerIn } from "./headers.js";
import type { HttpRequest } from "./messages.js";

const SIGNATURE =
  /^AWS4-HMAC-SHA256 +Credential=(\S+?)\/\d{8}\/([^/\s]*)\/([^/\s]+)\/aws4_request, *SignedHeaders=([^\s,]+), *Signature=([\da-f]{64})$/;
/** These sign a path as it is sent. Other services encode it once more. */
export const S3 = /^s3(?:express|-outposts|-object-lambda)?$/;
export const PAYLOAD_HASH = "x-amz-content-sha256";

/** What an Authorization header says that its signature covers. */
export interface SignatureScope {
  region: string;
  service: string;
  headerNames: string[];
}

export function signatureIn(
  headers: readonly Header[],
): (SignatureScope & { accessKeyId: string; signature: string }) | undefined {
  const [, accessKeyId = "", region = "", service = "", names = "", signature] =
    SIGNATURE.exec(headerIn(headers, "authorization") ?? "") ?? [];
  if (!signature) return undefined;
  return { accessKeyId, region, service, headerNames: names.split(";"), signature };
}

export function authorizationFor(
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
