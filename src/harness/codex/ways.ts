// Codex's two ways into the filter: a base URL for each provider, or the session's proxy.
import { WardenError } from "../../model/errors.js";
import type { ProxyTerms } from "../../model/session.js";
import type { Env } from "../../os/folders.js";
import { bypassProxy, FILTER_HOST, sparesFilter } from "../routes/proxies.js";
import type { RouteRequest } from "../routes/route.js";
import { merge, mergeLayers, type Table, tableAt, textAt, valueAt } from "../routes/settings.js";
import { sparesNoHost, throughProxy } from "../routes/through-proxy.js";
import { awsLoginOf } from "./bedrock.js";
import type { CodexConfig } from "./config.js";
import { gatewaysIn, isBedrock, ownAddress, pinProviders, selectedId } from "./providers.js";
import { collectorsIn, pinTelemetry } from "./telemetry.js";

export interface Way {
  /** For Codex's `-c`. */
  pins: Table;
  env: Env;
  notes: string[];
}

/** Whether a base URL would cost a workspace its region, break a signature, or lose to another's. */
export function needsProxy({ isServer, login, settings, enforced }: CodexConfig): boolean {
  const selected = selectedId(settings);
  if (isServer || login === "workspace" || isBedrock(settings, selected)) return true;
  if (login === "unknown" && ownAddress(settings, selected) === undefined) return true;
  const policy = mergeLayers(enforced);
  const providers = Object.keys(tableAt(policy, "model_providers"));
  return [...providers, ...gatewaysIn(policy), ...collectorsIn(policy)].length > 0;
}

export function byBaseUrl(request: RouteRequest, config: CodexConfig): Way {
  const { env, dotenv } = config;
  const hasProxy = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name) && env[name]);
  const [exceptions] =
    Object.entries(dotenv.variables).find(
      ([name, list]) => /^no_proxy$/i.test(name) && !sparesFilter(list),
    ) ?? [];
  if (hasProxy && exceptions !== undefined) {
    const message = `${exceptions} in ${dotenv.file} would send Codex's requests to your proxy before they are masked`;
    throw new WardenError("guard", message, `add ${FILTER_HOST} to that list`);
  }
  const filtered = (upstream: string): string => request.filtered(upstream, withOwnRoots(env));
  const { pins, notes } = pinTelemetry(config.settings, filtered);
  return {
    pins: merge(pinProviders(config, filtered), pins),
    env: bypassProxy(request.env),
    notes,
  };
}

/** No variable is pinned for the hook: it runs in the person's shell, whose start-up file may set a proxy. */
export async function byProxy(request: RouteRequest, config: CodexConfig): Promise<Way> {
  const { settings, dotenv } = config;
  const chatgpt = textAt(settings, "chatgpt_base_url") ?? [];
  const terms: ProxyTerms = {
    providers: ["openai", "aws"],
    gateways: gatewaysIn(settings).concat(chatgpt, collectorsIn(settings), request.gateways),
  };
  const aws = awsLoginOf(config);
  const own = { ...withOwnRoots(config.env), ...aws.env };
  const { route, trust } = await throughProxy(request, terms, own, aws.command);
  refuseUndoing(dotenv, route, terms);
  const telemetry = pinTelemetry(settings);
  // With this feature, the system's choice of a proxy beats the variables.
  const asksSystem = valueAt(settings, "features", "respect_system_proxy") === true;
  const note = "respect_system_proxy is off here; name your proxy in HTTPS_PROXY";
  return {
    pins: { ...telemetry.pins, ...(asksSystem && { features: { respect_system_proxy: false } }) },
    env: { ...route, ...trust, CODEX_CA_CERTIFICATE: trust.SSL_CERT_FILE },
    notes: [...telemetry.notes, ...(asksSystem ? [note] : [])],
  };
}

/** The filter has to trust the roots that Codex would have trusted. */
function withOwnRoots(env: Env): Env {
  return { ...env, NODE_EXTRA_CA_CERTS: env.CODEX_CA_CERTIFICATE || env.NODE_EXTRA_CA_CERTS };
}

function refuseUndoing(dotenv: CodexConfig["dotenv"], route: Env, terms: ProxyTerms): void {
  const hasPlainGateway = terms.gateways.some((url) => /^http:/i.test(url));
  for (const [name, value = ""] of Object.entries(dotenv.variables)) {
    if (!(name in route)) continue;
    if (/^no_proxy$/i.test(name) && sparesNoHost(value, terms)) continue;
    if (/^http_proxy$/i.test(name) && !hasPlainGateway) continue;
    throw new WardenError(
      "guard",
      `${name} in ${dotenv.file} beats the session's, so Codex's requests would not be masked`,
      "move it from that file to your shell's environment, where the session honours it",
    );
  }
}
