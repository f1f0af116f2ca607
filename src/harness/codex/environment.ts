// The variables that Codex takes in, and those that it hands to shells and MCP servers.
import { join } from "node:path";
import { parseEnv } from "node:util";
import { WardenError } from "../../model/errors.js";
import { shellWord } from "../../text/text.js";
import { readIfPresent } from "../../os/files.js";
import type { Env } from "../../os/folders.js";
import { matchesGlob } from "../hook/glob.js";
import { sessionVariables } from "../routes/give-back.js";
import { bypassProxy, FILTER_HOST, sparesFilter } from "../routes/proxies.js";
import { decode, listAt, merge, type Table, tableAt, textAt, valueAt } from "../routes/settings.js";
import { pathAfter, writeShims } from "../routes/shims.js";
import type { RouteRequest } from "../routes/route.js";
import type { CodexConfig } from "./config.js";

/** Codex's own `.env` beats the environment, so a list of proxy exceptions there cannot be pinned. */
export function readEnvironment(inherited: Env, folder: string): { env: Env; bypass: Env } {
  const file = join(folder, ".env");
  const own = Object.entries(parseEnv(decode(readIfPresent(file))) as Env).filter(
    ([name]) => !/^CODEX_/i.test(name),
  );
  const env = { ...inherited, ...Object.fromEntries(own) };
  const hasProxy = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name) && env[name]);
  const [exceptions] =
    own.find(([name, list]) => /^no_proxy$/i.test(name) && !sparesFilter(list)) ?? [];
  if (hasProxy && exceptions !== undefined) {
    const message = `${exceptions} in ${file} would send Codex's requests to your proxy before they are masked`;
    throw new WardenError("guard", message, `add ${FILTER_HOST} to that list`);
  }
  return { env, bypass: bypassProxy(inherited) };
}

/** Codex gives MCP servers only a few variables, and shells what its policy allows. warden needs its own in both. */
export function pinVariables(
  { withProject, folder }: CodexConfig,
  request: RouteRequest,
  own: Env,
): Table {
  const variables = sessionVariables(request.env);
  const servers = Object.entries(tableAt(withProject, "mcp_servers"))
    .filter(([, server]) => textAt(server, "command"))
    .map(([name]) => [name, { env: variables }] as const);
  const policy = tableAt(withProject, "shell_environment_policy");
  // A PATH in the policy also holds in a login shell. It loses the folder in which Codex puts apply_patch.
  const PATH = pathAfter(request.shims, { PATH: textAt(policy, "set", "PATH") ?? own.PATH });
  const helpers = `${shellWord(folder)}/tmp/arg0*/*/apply_patch`;
  const apply_patch = `#!/bin/sh\nfor helper in ${helpers}; do [ -x "$helper" ] && break; done\nexec "$helper" "$@"`;
  writeShims(request.folder, { apply_patch });
  return {
    shell_environment_policy: merge(
      { set: { ...variables, PATH } },
      widenAllowList(policy, Object.keys(variables)),
      giveBackExceptions(policy, own),
    ),
    ...(servers.length > 0 && { mcp_servers: Object.fromEntries(servers) }),
  };
}

/** Shells get the person's own list of proxy exceptions, unless their policy drops or replaces it. */
function giveBackExceptions(policy: Table, own: Env): Table {
  const filters = tableAt(policy, "filters");
  const excluded = [
    ...listAt(policy, "exclude"),
    ...Object.keys(filters).filter((key) => filters[key] === "exclude"),
  ];
  const isDropped = excluded.some((pattern) =>
    matchesGlob(String(pattern).toUpperCase(), "NO_PROXY"),
  );
  if (isDropped || (policy.inherit ?? "all") !== "all") return {};
  const lists = Object.keys(bypassProxy(own))
    .filter((name) => own[name] !== undefined && valueAt(policy, "set", name) === undefined)
    .map((name) => [name, own[name]] as const);
  // A pattern matches both spellings, and a policy takes only one of the two forms.
  const dropping =
    "filters" in policy
      ? { filters: { NO_PROXY: "exclude" } }
      : { exclude: [...excluded, "NO_PROXY"] };
  return { ...dropping, set: Object.fromEntries(lists) };
}

/** An allow-list, in either of its forms, applies after `set`. */
function widenAllowList(policy: Table, names: readonly string[]): Table {
  const allowed = listAt(policy, "include_only");
  if (allowed.length > 0) return { include_only: [...allowed, ...names] };
  if (!Object.values(tableAt(policy, "filters")).includes("include")) return {};
  return { filters: Object.fromEntries(names.map((name) => [name, "include"])) };
}
