// The variables that Codex hands to shells and MCP servers.
import { shellWord } from "../../text/text.js";
import { sessionVariables } from "../routes/give-back.js";
import { listAt, merge, type Table, tableAt, textAt } from "../routes/settings.js";
import { pathAfter, writeShims } from "../routes/shims.js";
import type { RouteRequest } from "../routes/route.js";
import type { CodexConfig } from "./config.js";
import type { GivenBack } from "./give-back.js";

/** Codex gives MCP servers only a few variables, and shells what its policy allows. warden needs its own in both. */
export function pinVariables(
  { withProject, folder, env, isServer }: CodexConfig,
  request: RouteRequest,
  givenBack: GivenBack,
): Table {
  const variables = sessionVariables(request.env);
  // An editor may remove one, and the pin that is left would make Codex's settings invalid.
  const servers = Object.entries(isServer ? {} : tableAt(withProject, "mcp_servers"))
    .filter(([, server]) => textAt(server, "command"))
    .map(([name]) => [name, { env: variables }] as const);
  const policy = tableAt(withProject, "shell_environment_policy");
  // A PATH in the policy also holds in a login shell. It loses the folder in which Codex puts apply_patch.
  const PATH = pathAfter(request.shims, { PATH: textAt(policy, "set", "PATH") ?? env.PATH });
  const helpers = `${shellWord(folder)}/tmp/arg0*/*/apply_patch`;
  const apply_patch = `#!/bin/sh\nfor helper in ${helpers}; do [ -x "$helper" ] && break; done\nexec "$helper" "$@"`;
  writeShims(request.folder, { apply_patch });
  return {
    shell_environment_policy: merge(
      { set: { ...variables, PATH } },
      widenAllowList(policy, [...Object.keys(variables), ...givenBack.carriers]),
      givenBack.policy,
    ),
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
