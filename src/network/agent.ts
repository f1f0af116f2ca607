import http from "node:http";

/** Keeps its connections open. */
export async function agentFor(url: URL, proxy: URL | undefined): Promise<http.Agent> {
  const pool = { keepAlive: true };
  if (url.protocol === "http:")
    return proxy
      ? new (await import("http-proxy-agent")).HttpProxyAgent(proxy, pool)
      : new http.Agent(pool);
  if (proxy) return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, pool);
  return new (process.getBuiltinModule("node:https").Agent)(pool);
}
