// Claude Code's `--settings` beat the environment and every settings file but an organisation's, even in mid-session.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { WardenError } from "../../model/errors.js";
import type { Env } from "../../os/folders.js";
import { shellWord } from "../../text/text.js";
import { refuseUnsupported, type Unsupported } from "../routes/arguments.js";
import { keepOwn, sessionVariables, writeGiveBack } from "../routes/give-back.js";
import { bypassProxy, sparesFilter } from "../routes/proxies.js";
import type { Route, RouteRequest } from "../routes/route.js";
import { merge, mergeLayers, type Table, textAt, valueAt } from "../routes/settings.js";
import { sparesNoHost, throughProxy } from "../routes/through-proxy.js";
import { GIVE_BACK_VARIABLE, withHooks } from "./hooks.js";
import { mayFetchPolicy, protectPolicy, readManaged } from "./policy.js";
import {
  ANTHROPIC,
  BASE_URLS,
  collectorsIn,
  LOGS_CONTENT,
  PROVIDER_SWITCHES,
  providersIn,
  proxyTermsFor,
} from "./providers.js";
import { PROXY_VARIABLES } from "./protocol.js";
import { isOn, readSettings, variablesOf } from "./settings.js";

const UNSUPPORTED: Unsupported = {
  program: "claude",
  switches:
    /^(-[cp]|--(print|continue|verbose|ide|chrome|brief|restricted|no-.*|.*skip-permissions))$/,
  reasons: {
    "turns off the session's hook": ["--bare", "--safe-mode"],
    "runs the agent in a process that outlives the session": [
      ...["--bg", "--background", "--tmux", "--desktop"],
      ...["agents", "attach", "respawn", "daemon"],
    ],
    "sends the conversation or the project to a server, past the filter": [
      ...["--cloud", "--remote", "--environment", "--remote-control", "--rc", "--sdk-url"],
      ...["remote-control", "rc", "ultrareview", "ssh"],
    ],
  },
};

/** Refused when on at the start, and blanked so that no file turns one on later. */
const SWITCHES: Readonly<Record<string, string>> = {
  ANTHROPIC_UNIX_SOCKET: "sends model requests to a socket, past the filter",
  CLAUDE_CODE_CLIENT_CERT: "asks for a client certificate, which the filter cannot present",
  CLAUDE_CODE_SIMPLE: "turns off the session's hook",
  CLAUDE_CODE_SAFE_MODE: "turns off the session's hook",
};

/** Feedback uploads the transcript past the filter, and background agents outlive it. */
const FEATURES_OFF = {
  DISABLE_FEEDBACK_COMMAND: "1",
  DISABLE_BUG_COMMAND: "1",
  CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY: "1",
  CLAUDE_CODE_DISABLE_AGENT_VIEW: "1",
};

/** One of the two ways into the filter. */
interface Way {
  /** The hook stops the harness if one of these changes. One that is undefined must stay unset. */
  route: Env;
  others: Env;
  /** Whether an organisation's NO_PROXY leaves requests on this way. */
  survives: (exceptions: string) => boolean;
}

const blanks = (names: readonly string[]): Env =>
  Object.fromEntries(names.map((name) => [name, ""]));

export async function planClaude(request: RouteRequest): Promise<Route> {
  refuseUnsupported(request.args, UNSUPPORTED);
  const { layers, flag, args, notes } = readSettings(request);
  const managed = readManaged(request.env);
  const policy = mergeLayers(managed);
  const settings = mergeLayers([...layers, ...managed]);
  const env = { ...request.env, ...variablesOf(settings) };

  const needsProxy =
    [providersIn(env), collectorsIn(env), request.gateways].some(({ length }) => length > 0) ||
    mayFetchPolicy(env, policy);
  const way = needsProxy ? await byProxy(request, env, settings) : byBaseUrl(request, env);
  const silenced = collectorsIn(env).length > 0 ? [] : LOGS_CONTENT;
  const route = { ...way.route, ...blanks(Object.keys(SWITCHES)) };
  const held = { ...route, ...FEATURES_OFF, ...blanks(silenced) };
  protectPolicy(managed, held, way.survives);
  refuseSwitches(env);
  if (silenced.some((name) => isOn(env[name])))
    notes.push(
      "Claude Code's telemetry logs no prompt or tool here; only OTLP over HTTP can be masked",
    );
  if (mergeLayers(layers).disableAllHooks === true)
    notes.push(
      "the session needs its hook, so disableAllHooks is ignored and your other hooks run too",
    );

  const variables = { ...held, ...way.others };
  // Its sandbox sends commands through the proxy in any case, so they have to go on trusting that.
  const isSandboxed = valueAt(settings, "sandbox", "enabled") === true;
  const giveBack = writeGiveBack(request, isSandboxed ? held : variables);
  // A file, since any user of the machine can read arguments.
  const file = join(request.folder, "claude-settings.json");
  const pins = {
    env: { ...variables, ...sessionVariables(request.env), [GIVE_BACK_VARIABLE]: giveBack },
    disableAllHooks: false,
    hooks: withHooks(flag, request.hook.map(shellWord).join(" ")),
  };
  writeFileSync(file, JSON.stringify(merge(flag, pins)), { mode: 0o600 });
  // The organisation's values win over the session's. They passed the check above, so the hook must expect them.
  const inForce: Env = { ...variables, ...variablesOf(policy) };
  const pinned = Object.fromEntries(Object.keys(route).map((name) => [name, inForce[name] ?? ""]));
  return {
    args: ["--settings", file, ...args],
    env: { ...variables, ...keepOwn(variables, env) },
    pinned,
    notes,
  };
}

function byBaseUrl(request: RouteRequest, env: Env): Way {
  const route = {
    ANTHROPIC_BASE_URL: request.filtered(env.ANTHROPIC_BASE_URL || ANTHROPIC, env),
    ...bypassProxy(env),
    ...blanks(Object.keys(PROVIDER_SWITCHES)),
  };
  return { route, others: {}, survives: sparesFilter };
}

async function byProxy(request: RouteRequest, env: Env, settings: Table): Promise<Way> {
  const gateway = textAt(settings, "forceLoginGatewayUrl") ?? [];
  const terms = proxyTermsFor(env, request.gateways.concat(gateway));
  const awsCommand = textAt(settings, "awsCredentialExport");
  const { route, trust } = await throughProxy(request, terms, env, awsCommand);
  // The proxy knows the hosts that these lead to now, so they stay as they are.
  const addresses = BASE_URLS.map((name) => [name, env[name]] as const);
  const switches = Object.keys(PROVIDER_SWITCHES).map((name) => [name, env[name] ?? ""] as const);
  return {
    route: { ...route, ...Object.fromEntries([...addresses, ...switches]) },
    others: { ...trust, ...PROXY_VARIABLES },
    survives: (exceptions) => sparesNoHost(exceptions, terms),
  };
}

function refuseSwitches(env: Env): void {
  for (const [name, effect] of Object.entries(SWITCHES)) {
    if (!isOn(env[name])) continue;
    const hint =
      "unset it in the environment and in Claude Code's settings, or use `warden setup` without a session";
    throw new WardenError("guard", `a session cannot protect Claude Code: ${name} ${effect}`, hint);
  }
}
