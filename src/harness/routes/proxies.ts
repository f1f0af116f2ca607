import { proxyExceptions } from "../../network/proxy.js";
import type { Env } from "../../os/folders.js";

export const FILTER_HOST = "127.0.0.1";

export function sparesFilter(list: string | undefined): boolean {
  return list === "*" || proxyExceptions(list).includes(FILTER_HOST);
}

/** Keeps requests for the filter away from a proxy, which would get them unmasked. Programs differ in the spelling they read. */
export function bypassProxy({ NO_PROXY, no_proxy }: Env): Record<string, string> {
  const hosts = new Set([...proxyExceptions(NO_PROXY), ...proxyExceptions(no_proxy), FILTER_HOST]);
  // Most programs take `*` for every host only when it stands alone.
  const list = hosts.has("*") ? "*" : [...hosts].join(",");
  return { NO_PROXY: list, no_proxy: list };
}
