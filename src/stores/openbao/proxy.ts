import { BlockList, isIP } from "node:net";
import type { Env } from "../../os/folders.js";
import { invalidSetting, type Setting, setting } from "./settings.js";

function standardSetting(env: Env, upper: string): Setting | undefined {
  const name = env[upper] ? upper : upper.toLowerCase();
  const value = env[name];
  return value ? { name, value } : undefined;
}

/** The proxy for `url`, chosen as bao chooses: its own variables always apply, and the standard ones skip loopback. */
export function proxyFor(url: URL, env: Env): URL | undefined {
  const standard = standardSetting(env, url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY");
  const exceptions = `localhost,127.0.0.0/8,::1,${standardSetting(env, "NO_PROXY")?.value ?? ""}`.split(",");
  const isExempt = (): boolean =>
    exceptions.some((pattern) => matchesNoProxy(url, pattern.trim().toLowerCase()));
  const own = setting(env, "PROXY_ADDR") ?? setting(env, "HTTP_PROXY");
  const proxy = own ?? (standard && isExempt() ? undefined : standard);
  if (!proxy) return undefined;
  const text = proxy.value.includes("://") ? proxy.value : `http://${proxy.value}`;
  if (!/^https?:/i.test(text) || !URL.canParse(text))
    throw invalidSetting(proxy, "an http:// or https:// proxy");
  return new URL(text);
}

function matchesNoProxy(url: URL, pattern: string): boolean {
  if (pattern === "*") return true;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const [network = "", bits] = pattern.split("/");
  if (bits !== undefined) {
    const family = isIP(network) === 6 ? "ipv6" : "ipv4";
    if (!isIP(host) || !isIP(network) || !(Number(bits) <= (family === "ipv6" ? 128 : 32))) return false;
    const range = new BlockList();
    range.addSubnet(network, Number(bits), family);
    return range.check(host, isIP(host) === 6 ? "ipv6" : "ipv4");
  }
  const [, name = pattern, port] = (isIP(pattern) ? null : /^\[?(.*?)\]?:(\d+)$/.exec(pattern)) ?? [];
  if (!name || (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80")))) return false;
  const domain = name.replace(/^\*/, "");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}
