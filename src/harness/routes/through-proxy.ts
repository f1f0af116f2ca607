// The variables that lead a harness through the session's proxy.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { usageError } from "../../model/errors.js";
import { asWildcard, hostsOf } from "../../model/hosts/model-hosts.js";
import type { ProxyTerms } from "../../model/session.js";
import { bareHostname, isLoopback, mayExempt, proxyExceptions } from "../../network/proxy.js";
import type { Env } from "../../os/folders.js";
import { trustVariables, type WriteFile } from "../../proxy/https/trust.js";
import type { RouteRequest } from "./route.js";

const LOOPBACK = ["localhost", "127.0.0.1", "::1"];

export interface ProxyVariables {
  /** If one of these changes, requests may go past the proxy. */
  route: Record<string, string>;
  /** If one of these changes, at worst a connection fails. */
  trust: Record<string, string>;
}

/** `env` is what the harness would have had, after its own settings. */
export async function throughProxy(
  request: RouteRequest,
  terms: ProxyTerms,
  env: Env,
  awsCommand?: string,
): Promise<ProxyVariables> {
  if (!terms.gateways.every((each) => /^https?:\/\//i.test(each) && URL.canParse(each)))
    throw usageError(
      "the address of a model or gateway is not an http:// or https:// URL",
      "correct it, or unset it",
    );
  const { address, authority } = await request.proxy(terms, env, awsCommand);
  const gateways = terms.gateways.map((each) => new URL(each));
  // The proxy still applies the person's own list, so what is dropped here goes direct from there.
  const own = [env.NO_PROXY, env.no_proxy].flatMap((list) => proxyExceptions(list));
  const exceptions = [...new Set([...own, ...LOOPBACK])]
    .filter((entry) => sparesNoHost(entry, terms))
    .filter((entry) => !(LOOPBACK.includes(entry) && gateways.some(isLoopback)))
    .join(",");
  // Plain HTTP must keep its exceptions too.
  const hasPlain =
    Boolean(env.HTTP_PROXY ?? env.http_proxy) || gateways.some((url) => url.protocol === "http:");
  return {
    route: {
      HTTPS_PROXY: address,
      https_proxy: address,
      ...(hasPlain && { HTTP_PROXY: address, http_proxy: address }),
      NO_PROXY: exceptions,
      no_proxy: exceptions,
    },
    trust: trustVariables(authority, env, writerIn(request.folder)),
  };
}

export function writerIn(folder: string): WriteFile {
  return (name, text) => {
    const file = join(folder, name);
    writeFileSync(file, text, { mode: 0o600 });
    return file;
  };
}

/** Whether these entries of NO_PROXY leave each filtered host on the proxy. */
export function sparesNoHost(exceptions: string, { providers, gateways }: ProxyTerms): boolean {
  const own = gateways.map((each) => bareHostname(new URL(each)));
  const names = [...hostsOf(providers).map(asWildcard), ...own];
  return !proxyExceptions(exceptions).some((entry) =>
    names.some((name) => mayExempt(entry, { name })),
  );
}
