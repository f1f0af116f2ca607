// Every address at which Copilot CLI may find a model, each replaced by the filter's.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { WardenError } from "../../model/errors.js";
import { type Env, homeFolder } from "../../os/folders.js";
import { readJsonc } from "../routes/jsonc.js";
import { isTable, type Table, textAt, valueAt } from "../routes/settings.js";
import type { RouteRequest } from "../routes/route.js";

export const copilotHome = (env: Env, home = homeFolder(env)): string =>
  env.COPILOT_HOME || join(home, ".copilot");

/** GitHub's own models. `state` is Copilot's config.json. */
export function routeGitHub({ env, filtered }: RouteRequest, state: Table): Env {
  const upstream = env.COPILOT_API_URL || accountAddress(env, state);
  return {
    COPILOT_API_URL: filtered(upstream),
    // It would look for GitHub's MCP server on the filter, without the path that opens it. That is no model.
    GITHUB_MCP_URL_OVERRIDE: env.GITHUB_MCP_URL_OVERRIDE || new URL("/mcp", upstream).href,
  };
}

export const apiAddress = (env: Env, state: Table): string =>
  `https://api.${tenantOf(env, state) ?? "github.com"}`;

/** An enterprise's own host at ghe.com. */
function tenantOf(env: Env, state: Table): string | undefined {
  // A token in the environment wins over the saved login.
  const hasToken = env.COPILOT_GITHUB_TOKEN || env.GH_TOKEN || env.GITHUB_TOKEN;
  const savedHost = hasToken ? undefined : textAt(state, "lastLoggedInUser", "host");
  const host = env.COPILOT_GH_HOST || env.GH_HOST || savedHost;
  return /([\w-]+\.ghe\.com)\/?$/i.exec(host ?? "")?.[1];
}

function accountAddress(env: Env, state: Table): string {
  const tenant = tenantOf(env, state);
  return tenant
    ? `https://copilot-api.${tenant}`
    : (planAddress(env) ?? "https://api.githubcopilot.com");
}

/** Each plan has a host of its own, and a company's firewall may allow only that one. */
function planAddress(env: Env): string | undefined {
  const home = homeFolder(env);
  const caches = [env.XDG_CACHE_HOME || join(home, ".cache"), join(home, "Library/Caches")];
  const addresses = caches
    .flatMap((cache) => cachedAccounts(join(cache, "copilot/copilot-user-cache.json")))
    .map((account) => String(valueAt(account, "response", "endpoints", "api")))
    .filter((address) => /^https:\/\/api\.\w+\.githubcopilot\.com$/.test(address));
  return new Set(addresses).size === 1 ? addresses[0] : undefined;
}

function cachedAccounts(file: string): unknown[] {
  try {
    return Object.values(readJsonc(file).copilotUserCache ?? {});
  } catch {
    // A damaged cache is Copilot's to replace.
    return [];
  }
}

/** The person's own providers: one in the environment, and any number in a file. */
export function routeOwnProviders({ env, cwd, folder, filtered }: RouteRequest, home: string): Env {
  const file = resolve(cwd, env.COPILOT_PROVIDERS_CONFIG?.trim() || join(home, "providers.json"));
  const config = readJsonc(file);
  const copy = join(folder, "copilot-providers.json");
  const hasProviders = Object.keys(config).length > 0;
  if (hasProviders) {
    const providers = [config.providers ?? []].flat().map((provider: unknown) => {
      if (!isTable(provider) || typeof provider.baseUrl !== "string")
        throw new WardenError("guard", `a provider in ${file} has no baseUrl to filter`, "add one");
      return {
        ...provider,
        baseUrl: filtered(provider.baseUrl),
        ...("transport" in provider && { transport: "http" }),
      };
    });
    writeFileSync(copy, JSON.stringify({ ...config, providers }), { mode: 0o600 });
  }
  const address = env.COPILOT_PROVIDER_BASE_URL?.trim();
  return {
    ...(hasProviders && { COPILOT_PROVIDERS_CONFIG: copy }),
    ...(address && { COPILOT_PROVIDER_BASE_URL: filtered(address) }),
    // The filter reads only HTTP requests.
    COPILOT_PROVIDER_TRANSPORT: undefined,
    COPILOT_CLI_DISABLE_WEBSOCKET_RESPONSES: "true",
  };
}
