// Checks Signature Version 4 as AWS does, without the library that warden signs with.
import { createHash, createHmac } from "node:crypto";

const SIGNED =
  /^AWS4-HMAC-SHA256 Credential=(\w+)\/([^,]+), *SignedHeaders=([^,]+), *Signature=(\w+)$/;

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const hmac = (key, text) => createHmac("sha256", key).update(text).digest();
const encode = (text) =>
  encodeURIComponent(text).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );

/** `logins` maps each access key's id to its `secret`, and its `token` if it is temporary. */
export function hasValidSignature({ method, url, headers, body }, logins) {
  const [, id, scope, names, signature] = SIGNED.exec(headers.authorization ?? "") ?? [];
  if (!logins[id] || logins[id].token !== headers["x-amz-security-token"]) return false;
  if ((headers["x-amz-content-sha256"] ?? sha256(body)) !== sha256(body)) return false;
  const { pathname, searchParams } = new URL(url, "http://host");
  const canonical = [
    method,
    pathname.split("/").map(encode).join("/"),
    [...searchParams]
      .map((pair) => pair.map(encode).join("="))
      .sort()
      .join("&"),
    ...names
      .split(";")
      .map((name) => `${name}:${String(headers[name]).trim().replace(/ +/g, " ")}`),
    "",
    names,
    sha256(body),
  ].join("\n");
  const key = scope.split("/").reduce(hmac, `AWS4${logins[id].secret}`);
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical)].join("\n");
  return hmac(key, text).toString("hex") === signature;
}
