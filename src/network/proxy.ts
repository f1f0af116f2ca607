// Reads HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
import { BlockList, isIP } from "node:net";
import { usageError } from "../model/errors.js";
import type { Env } from "../os/folders.js";

/** Without the brackets around an IPv6 address. */
export const bareHostname = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");

export const portOf = (url: URL): number =>
  Number(url.port || (url.protocol === "https:" ? 443 : 80));

/** For a host's name, with or without a port. Node's own test takes 5 ms to compile. */
export const isBareIPv6 = (host: string): boolean => /^[^[]*:.*:/.test(host);

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** `range` is such as 10.0.0.0/8. */
function isInRange(host: string, range: string): boolean {
  const [network = "", bits] = range.split("/");
  const mostBits = isIP(network) === 6 ? 128 : 32;
  if (!isIP(host) || !isIP(network) || !(Number(bits) <= mostBits)) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), familyOf(network));
  return list.check(host, familyOf(host));
}

function matchesNoProxy(url: URL, pattern: string): boolean {
  if (pattern === "*") return true;
  const host = bareHostname(url);
  if (pattern.includes("/")) return isInRange(host, pattern);
  const withPort = isBareIPv6(pattern) ? null : /^\[?(.*?)\]?:(\d+)$/.exec(pattern);
  const [, name = pattern, port] = withPort ?? [];
  if (!name || (port && port !== String(portOf(url)))) return false;
  const domain = name.replace(/^\*/, "");
  if (domain.startsWith(".")) return host.endsWith(domain);
  return host === domain || host.endsWith(`.${domain}`);
}

/** The entries of NO_PROXY. */
export function proxyExceptions(list = ""): string[] {
  return list.split(/[\s,]+/).filter(Boolean);
}

/**
 * Whether some client might read this entry of NO_PROXY as covering the host. Clients differ, so
 * this errs towards yes. The host's name may be a wildcard.
 */
export function mayExempt(pattern: string, { name }: { name: string }): boolean {
  if (pattern.includes("/")) return isInRange(name, pattern);
  const bare = isBareIPv6(pattern) ? pattern : pattern.replace(/:\d+$/, "");
  const domain = bare.toLowerCase().replace(/^\*?\.?|[[\]]|\.$/g, "");
  return name.endsWith(domain) || (name.startsWith("*.") && domain.endsWith(name.slice(1)));
}

/** The proxy for `url`. Loopback, and what NO_PROXY lists, have none. */
export function standardProxyFor(url: URL, env: Env): URL | undefined {
  const spelled = (upper: string): string => (env[upper] ? upper : upper.toLowerCase());
  const name = spelled(url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY");
  const value = env[name];
  if (!value) return undefined;
  const exceptions = proxyExceptions(env[spelled("NO_PROXY")]);
  const isExempt =
    isLoopback(url) || exceptions.some((pattern) => matchesNoProxy(url, pattern.toLowerCase()));
  return isExempt ? undefined : proxyUrl(name, value);
}

export function isLoopback(url: URL): boolean {
  return ["localhost", "127.0.0.0/8", "::1"].some((pattern) => matchesNoProxy(url, pattern));
}

/** `name` is the variable that gave the value. */
export function proxyUrl(name: string, value: string): URL {
  const text = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(text) && URL.canParse(text)) return new URL(text);
  throw usageError(`${name} is not an http:// or https:// proxy`, `correct ${name}, or unset it`);
}
