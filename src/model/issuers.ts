// What the start of a token says about who issued it.
import { formatHost, parseDestination } from "./hosts.js";
import type { Secret } from "./secret.js";

/** Each prefix is the same in all tokens of its kind, and so no secret. The first that fits counts. */
const ISSUERS: readonly [prefix: RegExp, ...hosts: string[]][] = [
  [/^(?:gh[pousr]|github_pat)_/, "api.github.com", "github.com", "uploads.github.com"],
  [/^glpat-/, "gitlab.com"],
  [/^npm_/, "registry.npmjs.org"],
  [/^pypi-(?:AgEIcHlwaS5vcmc)?/, "upload.pypi.org"],
  [/^[sr]k_(?:live|test)_/, "api.stripe.com", "files.stripe.com"],
  [/^sk-ant-(?:[a-z]{3,5}\d\d-)?/, "api.anthropic.com"],
  [/^sk-or-v1-/, "openrouter.ai"],
  [/^sk-(?:proj|svcacct|admin)-/, "api.openai.com"],
  [/^gsk_/, "api.groq.com"],
  [/^hf_/, "huggingface.co", "*.huggingface.co"],
  [/^(?:xox[abeprs]|xapp)-/, "slack.com", "files.slack.com"],
  [/^SG\./, "api.sendgrid.com"],
  [/^do[opr]_v1_/, "api.digitalocean.com"],
  [/^lin_api_/, "api.linear.app"],
  [/^sntry[su]_/, "sentry.io", "*.sentry.io"],
  // Many hosts take these, or they are sent in a body or a query, or never sent.
  [/^(?:AKIA|ASIA|AIza|ATBB|ATATT|GOCSPX-|hv[sbr]\.|sk-|whsec_|shp(?:at|ss)_|dckr_pat_|ya29\.)/],
  [/^(?:Bearer|Basic|[Tt]oken) /],
];

/** A password that only happens to start like a token keeps all of its characters. */
const SHORTEST_REST = 16;

function issuerOf(text: string): { prefix: string; hosts: string[] } | undefined {
  for (const [pattern, ...hosts] of ISSUERS) {
    const [prefix] = pattern.exec(text) ?? [];
    if (prefix && text.length - prefix.length >= SHORTEST_REST) return { prefix, hosts };
  }
  return undefined;
}

export function publicPrefixOf(text: string): string {
  return issuerOf(text)?.prefix ?? "";
}

/** Loopback, or a container's name. Such a database is for development, and seldom has the TLS that the proxy needs. */
const NEARBY = /^(?:[\w-]+|127\.[\d.]+|0\.0\.0\.0|::.*|.*\.(?:localhost|docker\.internal))$/;

/** What to offer as `hosts` for a well-known kind of token, or a remote PostgreSQL URL. Empty for any other value. */
export function usualHostsFor(value: Secret): string[] {
  const text = value.reveal().trim();
  const [, address] = /^postgres(?:ql)?:\/\/[^\s:/@]+:[^\s/@]+@([^\s/?#@]+)(?:$|[/?][^@]*$)/.exec(text) ?? [];
  const server = address && parseDestination(address, "postgres");
  if (!server) return issuerOf(text)?.hosts ?? [];
  return NEARBY.test(server.name) || text.includes("sslmode=disable") ? [] : [formatHost(server)];
}
