// What a route adds under `--acp`, where an editor chooses the login.
import { join } from "node:path";
import type { Env } from "../../os/folders.js";
import { bypassProxy } from "../routes/proxies.js";
import type { RouteRequest } from "../routes/route.js";
import { throughProxy } from "../routes/through-proxy.js";
import { stopForGateway, writeAcpHook } from "./acp-hook.js";
import { GEMINI_API, type GeminiSettings } from "./settings.js";

/** Each command by its event. `home` is the linked one. */
export function hooksForEditor(
  { folder, hook, gateways }: RouteRequest,
  env: Env,
  home: string,
): Record<string, string> {
  const hooks = { AfterModel: writeAcpHook(folder, hook) };
  if (gateways.length > 0 || env.GOOGLE_GEMINI_BASE_URL) return hooks;
  return { ...hooks, BeforeModel: stopForGateway(join(home, ".gemini/settings.json")) };
}

/** An editor can give Gemini CLI a gateway, which beats every base URL. */
export async function proxyForEditor(
  request: RouteRequest,
  { env, setting }: GeminiSettings,
): Promise<Env> {
  // Until a login is chosen, it takes a base URL for a gateway, and so would never ask the editor for a login.
  const mustAsk = !setting("security.auth.selectedType") && !env.GOOGLE_GEMINI_BASE_URL;
  const gateways = [...(mustAsk ? [GEMINI_API] : []), ...request.gateways];
  if (gateways.length === 0) return {};
  const own = { ...env, ...bypassProxy(env) };
  const { route, trust } = await throughProxy(request, { providers: [], gateways }, own);
  return { ...route, ...trust, ...(mustAsk && { GOOGLE_GEMINI_BASE_URL: "" }) };
}
