// The session's HTTPS proxy, for a harness that no base URL can serve. It filters what goes to a model's host.
import { addressOf } from "../../model/hosts/hosts.js";
import { asWildcard, hostsOf, matchesHost } from "../../model/hosts/model-hosts.js";
import type { OpenProxy, ProxyTerms } from "../../model/session.js";
import { endpointOf, httpsUrlOf } from "../../network/dial.js";
import { answer, type Exchange } from "../../network/exchange.js";
import type { Step } from "../../network/forward.js";
import { ProxyGroup } from "../../proxy/group.js";
import { HttpsProxy, type ServedHosts } from "../../proxy/https/server.js";
import { type Filtering, Provider } from "./provider.js";
import type { SigningTerms } from "./signing.js";
import { stopMarkers } from "./stop-markers.js";

/** Masking a token's refresh would end the login. Dictation is sound. */
const NO_CONVERSATION =
  /^[^?]*\/(token|revoke|device_authorization)($|\?)|^\/api\/ws\/speech_to_text\//;

export async function startModelProxy(
  terms: ProxyTerms,
  signer: SigningTerms,
  filtering: Filtering,
  password: string,
): Promise<OpenProxy> {
  const patterns = hostsOf(terms.providers);
  const { step, refusals } = filtering;
  const stop = stopMarkers(refusals);
  const unchecked: Step = (request, next) => stop(request, (same) => step(same, next));
  const steps = terms.hasNoHook ? { step: unchecked, refusals } : filtering;
  const gateways = terms.gateways.map((gateway) => new URL(new URL(gateway).origin));
  const served: ServedHosts = {
    names: [...patterns.map(asWildcard), ...gateways.map((url) => endpointOf(url).name)],
    serve(destination, dialer) {
      const { name, port } = destination;
      const isKnown = port === 443 && patterns.some((pattern) => matchesHost(pattern, name));
      const origin = isKnown
        ? httpsUrlOf(destination)
        : gateways.find((url) => addressOf(endpointOf(url)) === addressOf(destination));
      if (!origin) return undefined;
      const provider = new Provider(origin, dialer, steps, signer);
      const isSecure = origin.protocol === "https:";
      return { name, isSecure, serve: (exchange) => serve(provider, exchange) };
    },
  };
  // It lasts as long as the parent. The harness reports a failure itself, so no note is read.
  const group = new ProxyGroup({ env: signer.env, onUse: () => undefined });
  const proxy = new HttpsProxy(served, password, group);
  return { address: await proxy.listen(), authority: proxy.authority.certificate };
}

async function serve(provider: Provider, exchange: Exchange): Promise<void> {
  const { path, upgrade } = exchange.request;
  if (NO_CONVERSATION.test(path)) return provider.passUntouched(exchange);
  if (!upgrade) return provider.serve(exchange, path);
  // After this answer, a harness falls back from a WebSocket to plain requests.
  answer(exchange, 426, "", []);
}
