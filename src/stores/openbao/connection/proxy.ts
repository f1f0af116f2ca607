import { proxyUrl, standardProxyFor } from "../../../network/proxy.js";
import type { Env } from "../../../os/folders.js";
import { setting } from "./settings.js";

/** The proxy for `url`, chosen as bao chooses: its own variables always apply, and else the standard ones. */
export function proxyFor(url: URL, env: Env): URL | undefined {
  const own = setting(env, "PROXY_ADDR") ?? setting(env, "HTTP_PROXY");
  return own ? proxyUrl(own.name, own.value) : standardProxyFor(url, env);
}
