// What the detector says of a `Secret`, for those who may not open one.
import { formatHost, parseDestination } from "../model/hosts/hosts.js";
import type { Secret } from "../model/secret.js";
import { findSecrets } from "./find.js";
import { asToken } from "./formats.js";
import { isSecret } from "./is-secret.js";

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
  const [, address] =
    /^postgres(?:ql)?(?:\+\w+)?:\/\/[^\s:/@]+:[^\s/@]+@([^\s/?#@]+)(?:$|[/?][^@]*$)/.exec(text) ??
    [];
  const server = address && parseDestination(address, "postgres");
  return server ? [formatHost(server)] : (asToken(text)?.hosts ?? []);
}

/** "private key", "document", "URL" and a scheme, a token's vendor and prefix, or nothing. It is not for printing. */
export function kindOfValue(value: Secret): string {
  const text = value.reveal().trim();
  if (text.startsWith("-----BEGIN") && text.includes("PRIVATE KEY")) return "private key";
  if (/^\{\s*"|\n/.test(text)) return "document";
  const [, scheme] = /^([a-z][a-z\d+:]*):\/\//.exec(text) ?? [];
  if (scheme) return `URL ${scheme.replace(/^postgres.*/, "postgres")}`;
  const token = asToken(text);
  return token?.vendor ? `${token.vendor} ${text.slice(0, token.prefixEnd)}` : "";
}
