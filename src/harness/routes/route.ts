// How a session points a harness at its filter, and keeps it there.
import type { OpenProxy, ProxyTerms } from "../../model/session.js";
import type { Env } from "../../os/folders.js";

export interface RouteRequest {
  /** What the person typed after the harness's name. */
  args: readonly string[];
  /** What the harness would get without a route. */
  env: Env;
  cwd: string;
  /** Those that the person named, for a proxy to filter beside the known hosts. */
  gateways: readonly string[];
  /** For a harness that picks its addresses as it runs: a request to `RELAY/https/HOST/PATH` is masked and sent there. */
  relay: () => string;
  /** Private to the session, and removed at its end. A route may write settings here, and nowhere else. */
  folder: string;
  /** The command that answers this harness's hook events, as words. It needs no variable. */
  hook: readonly string[];
  /** Goes first on the PATH of the agent's commands, so that a harness among them is filtered too. */
  shims: string;
  /**
   * The loopback base URL whose requests are masked and sent on to this one.
   * `env` names the proxy and the authorities, for a harness whose settings can change them.
   */
  filtered: (upstream: string, env?: Env) => string;
  /**
   * Opens the session's proxy. Call it through `throughProxy`. `env` is the harness's own, and
   * `awsCommand` prints its AWS credentials, if it has such a command.
   */
  proxy: (terms: ProxyTerms, env: Env, awsCommand?: string) => Promise<OpenProxy>;
}

export interface Route {
  args: readonly string[];
  /** Set on top of the request's. Undefined removes one. */
  env: Env;
  /** What the hook must find in its own environment. Anything else means that a setting has moved the route. */
  pinned?: Env;
  /** What the person should know before the harness starts. */
  notes?: readonly string[];
}

/** Throws a WardenError where the filter cannot be kept in the path, or would cost an organisation its policy. */
export type PlanRoute = (request: RouteRequest) => Route | Promise<Route>;
