// The variables that Codex takes in, and those that it hands to shells and MCP servers.
import { join } from "node:path";
import { parseEnv } from "node:util";
import { WardenError } from "../../../model/errors.js";
import { readIfPresent } from "../../../os/files.js";
import type { Env } from "../../../os/folders.js";
import { bypassProxy, FILTER_HOST, sparesFilter } from "../common/proxies.js";
import { sessionVariables } from "../common/session-variables.js";
import { decode, listAt, type Table, tableAt, textAt } from "../common/settings.js";
import type { Config } from "./config.js";

/** Codex's own `.env` beats the environment, so a list of proxy exceptions there cannot be pinned. */
export function readEnvironment(inherited: Env, folder: string): { env: Env; bypass: Env } {
  const file = join(folder, ".env");
  const own = Object.entries(parseEnv(decode(readIfPresent(file))) as Env).filter(
    ([name]) => !/^CODEX_/i.test(name),
  );
  const env = { ...inherited, ...Object.fromEntries(own) };
  const hasProxy = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name) && env[name]);
  const [exceptions] = own.find(([name, list]) => /^no_proxy$/i.test(name) && !sparesFilter(list)) ?? [];
  if (hasProxy && exceptions !== undefined) {
    const message = `${exceptions} in ${file} would send Codex's requests to your proxy before they are masked`;
    throw new WardenError("guard", message, `add ${FILTER_HOST} to that list`);
  }
  return { env, bypass: bypassProxy(inherited) };
}

/** Codex gives MCP servers only a few variables, and shells what its policy allows. warden needs its own in both. */
export function pinVariables({ withProject }: Config, env: Env): Table {
  const variables = sessionVariables(env);
  const servers = Object.entries(tableAt(withProject, "mcp_servers"))
    .filter(([, server]) => textAt(server, "command"))
    .map(([name]) => [name, { env: variables }] as const);
  const policy = tableAt(withProject, "shell_environment_policy");
  return {
    shell_environment_policy: { set: variables, ...widenAllowList(policy, Object.keys(variables)) },
    ...(servers.length > 0 && { mcp_servers: Object.fromEntries(servers) }),
  };
}

/** An allow-list, in either of its forms, applies after `set`. */
function widenAllowList(policy: Table, names: readonly string[]): Table {
  const allowed = listAt(policy, "include_only");
  if (allowed.length > 0) return { include_only: [...allowed, ...names] };
  if (!Object.values(tableAt(policy, "filters")).includes("include")) return {};
  return { filters: Object.fromEntries(names.map((name) => [name, "include"])) };
}
