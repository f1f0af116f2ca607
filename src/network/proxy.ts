import { BlockList, isIP } from "node:net";
import { usageError } from "../model/errors.js";
import type { Env } from "../os/folders.js";

function matchesNoProxy(url: URL, pattern: string): boolean {
  if (pattern === "*") return true;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const [network = "", bits] = pattern.split("/");
  if (bits !== undefined) {
    const family = isIP(network) === 6 ? "ipv6" : "ipv4";
    if (!isIP(host) || !isIP(network) || !(Number(bits) <= (family === "ipv6" ? 128 : 32)))
      return false;
    const range = new BlockList();
    range.addSubnet(network, Number(bits), family);
    return range.check(host, isIP(host) === 6 ? "ipv6" : "ipv4");
  }
  const [, name = pattern, port] =
    (isIP(pattern) ? null : /^\[?(.*?)\]?:(\d+)$/.exec(pattern)) ?? [];
  if (!name || (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))))
    return false;
  const domain = name.replace(/^\*/, "");
  return domain.startsWith(".")
    ? host.endsWith(domain)
    : host === domain || host.endsWith(`.${domain}`);
}

/** The entries of NO_PROXY. */
export function proxyExceptions(list = ""): string[] {
  return list.split(/[\s,]+/).filter(Boolean);
}

/** Whether any client could take this entry of NO_PROXY to cover the host, which may be a wildcard. */
export function mayExempt(pattern: string, { name }: { name: string }): boolean {
  if (pattern.includes("/"))
    return (
      isIP(name) > 0 &&
      matchesNoProxy(new URL(`https://${isIP(name) === 6 ? `[${name}]` : name}`), pattern)
    );
  const bare = isIP(pattern) ? pattern : pattern.replace(/:\d+$/, "");
  const domain = bare.toLowerCase().replace(/^\*?\.?|[[\]]|\.$/g, "");
  return name.endsWith(domain) || (name.startsWith("*.") && domain.endsWith(name.slice(1)));
}

/** The proxy that HTTPS_PROXY or HTTP_PROXY names for `url`. Loopback and what NO_PROXY lists go direct. */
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
