// The route of a program that warden has no description of. It has the proxy, and no hook or pins.
import { asWildcard, hostsOf, MODEL_PROVIDERS } from "../../model/hosts/model-hosts.js";
import type { ProxyTerms } from "../../model/session.js";
import { endpointOf } from "../../network/dial.js";
import type { Env } from "../../os/folders.js";
import { withPreload } from "../../proxy/caller-side.js";
import { PRELOAD_VARIABLE, writePreload } from "../../proxy/https/preload.js";
import type { Route, RouteRequest } from "./route.js";
import { pathAfter } from "./shims.js";
import { throughProxy, writerIn } from "./through-proxy.js";

/** Providers' own libraries take a gateway from these. */
const GATEWAY_VARIABLE =
  /^(ANTHROPIC|OPENAI|AZURE_OPENAI|AZURE|GEMINI|GOOGLE_GEMINI|GOOGLE_VERTEX|OPENROUTER|OLLAMA)\w*_(BASE_URL|API_BASE|ENDPOINT)$/;

const NOTE =
  "this command is filtered only where it honours HTTPS_PROXY, and calls a known model host or a --gateway";

/** `more` is for a harness that the program may start by its path. */
export async function planAnyAgent(request: RouteRequest, more: Env): Promise<Route> {
  const { args, env, shims } = request;
  const gateways = Object.entries(env)
    .filter(([name, url = ""]) => GATEWAY_VARIABLE.test(name) && /^https?:\/\/\w/i.test(url))
    .map(([, url = ""]) => url);
  const terms: ProxyTerms = {
    providers: MODEL_PROVIDERS,
    gateways: [...gateways, ...request.gateways],
    hasNoHook: true,
  };
  const { route, trust } = await throughProxy(request, terms, env);
  const hosts = [
    ...hostsOf(terms.providers).map((pattern) => ({ name: asWildcard(pattern), port: 443 })),
    ...terms.gateways.map((url) => endpointOf(new URL(url))),
  ];
  const node = {
    NODE_OPTIONS: withPreload(writePreload(hosts, env, writerIn(request.folder)), env),
    [PRELOAD_VARIABLE]: route.HTTPS_PROXY,
  };
  const PATH = pathAfter(shims, env);
  return { args, env: { ...route, ...trust, ...node, ...more, PATH }, notes: [NOTE] };
}
