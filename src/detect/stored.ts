// What the detector says of a `Secret`, for those who may not open one.
import { formatHost, parseDestination } from "../model/hosts.js";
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

/** Loopback, or a container's name. Such a database is for development, and seldom has the TLS that the proxy needs. */
const NEARBY = /^(?:[\w-]+|127\.[\d.]+|0\.0\.0\.0|::.*|.*\.(?:localhost|docker\.internal))$/;

/** What to offer as `hosts` for a well-known kind of token, or a remote PostgreSQL URL. Empty for any other value. */
export function usualHostsFor(value: Secret): string[] {
  const text = value.reveal().trim();
  const [, address] = /^postgres(?:ql)?:\/\/[^\s:/@]+:[^\s/@]+@([^\s/?#@]+)(?:$|[/?][^@]*$)/.exec(text) ?? [];
  const server = address && parseDestination(address, "postgres");
  if (!server) return asToken(text)?.hosts ?? [];
  return NEARBY.test(server.name) || text.includes("sslmode=disable") ? [] : [formatHost(server)];
}
