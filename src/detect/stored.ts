// The detector's answers about a `Secret`, for code that may not open one. No answer holds a secret part
// of the value. The only text taken from it is a vendor's prefix and a PostgreSQL URL's host.
import { formatHost, parseDestination } from "../model/hosts/hosts.js";
import type { Secret } from "../model/secret.js";
import { findSecrets } from "./find.js";
import { asToken } from "./formats.js";
import { isSecret } from "./is-secret.js";

const POSTGRES_URL =
  /^postgres(?:ql)?(?:\+\w+)?:\/\/[^\s:/@]+:[^\s/@]+@([^\s/?#@]+)(?:$|[/?][^@]*$)/;

export function isSetting(name: string, secret: Secret): boolean {
  return !isSecret({ name, value: secret.reveal() });
}

/** Whether the value holds a URL's password, a token, a private key or a field that is named as a secret. */
export function holdsCredential(secret: Secret): boolean {
  return findSecrets(secret.reveal(), "value").length > 0;
}

/** The hosts of a well-known kind of token, or a PostgreSQL URL's server. Empty for any other value. */
export function usualHostsFor(value: Secret): string[] {
  const text = value.reveal().trim();
  const address = POSTGRES_URL.exec(text)?.[1];
  const server = address && parseDestination(address, "postgres");
  return server ? [formatHost(server)] : (asToken(text)?.hosts ?? []);
}

/**
 * "private key", "document", "URL postgres", "URL http", "URL other", a token's vendor and prefix, or
 * nothing. It does not repeat an unknown scheme, which could be the start of a password.
 */
export function kindOfValue(value: Secret): string {
  const text = value.reveal().trim();
  if (text.startsWith("-----BEGIN") && text.includes("PRIVATE KEY")) return "private key";
  if (/^\{\s*"|\n/.test(text)) return "document";
  if (/^postgres[a-z\d+:]*:\/\//.test(text)) return "URL postgres";
  if (/^https?:\/\//.test(text)) return "URL http";
  if (/^[a-z][a-z\d+:]*:\/\//.test(text)) return "URL other";
  const token = asToken(text);
  return token?.vendor ? `${token.vendor} ${text.slice(0, token.prefixEnd)}` : "";
}
