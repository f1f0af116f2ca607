// Claude Code's `--settings` beat the environment and every settings file but an organisation's, even in mid-session.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { WardenError } from "../../model/errors.js";
import type { Env } from "../../os/folders.js";
import { withHooks } from "./hooks.js";
import { protectLocalPolicy, protectServerPolicy, readManaged } from "./policy.js";
import { isOn, readSettings, variablesOf } from "./settings.js";
import { refuseUnsupported, type Unsupported } from "../routes/arguments.js";
import { keepOwn, sessionVariables, writeGiveBack } from "../routes/give-back.js";
import { bypassProxy } from "../routes/proxies.js";
import { merge, mergeLayers } from "../routes/settings.js";
import type { Route, RouteRequest } from "../routes/route.js";

const ANTHROPIC = "https://api.anthropic.com";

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

const PROVIDERS = [
  "BEDROCK",
  "MANTLE",
  "VERTEX",
  "FOUNDRY",
  "ANTHROPIC_AWS",
  "ANTHROPIC_GOOGLE_CLOUD",
  "GATEWAY",
];

/** Refused when on at the start, and blanked so that no file turns one on later. */
const SWITCHES: Readonly<Record<string, string>> = {
  ...Object.fromEntries(
    PROVIDERS.map((name) => [
      `CLAUDE_CODE_USE_${name}`,
      "selects a provider that the filter does not serve",
    ]),
  ),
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

export function planClaude(request: RouteRequest): Route {
  refuseUnsupported(request.args, UNSUPPORTED);
  const { layers, flag, args, notes } = readSettings(request);
  const managed = readManaged();
  const settings = mergeLayers(layers);
  const env = { ...request.env, ...variablesOf(mergeLayers([...layers, ...managed])) };

  const upstream = env.ANTHROPIC_BASE_URL || ANTHROPIC;
  const blanks = Object.fromEntries(Object.keys(SWITCHES).map((name) => [name, ""]));
  const route = {
    ANTHROPIC_BASE_URL: request.filtered(upstream, env),
    ...bypassProxy(env),
    ...blanks,
  };
  const variables = { ...route, ...FEATURES_OFF };
  protectLocalPolicy(managed, variables);
  refuseSwitches(env);
  // With a base URL of the person's own, Claude Code fetches no policy in any case.
  if (URL.canParse(upstream) && new URL(upstream).origin === ANTHROPIC)
    notes.push(...protectServerPolicy(env));
  if (settings.disableAllHooks === true)
    notes.push(
      "the session needs its hook, so disableAllHooks is ignored and your other hooks run too",
    );

  // A file, since any user of the machine can read arguments.
  const file = join(request.folder, "claude-settings.json");
  const pins = {
    env: { ...variables, ...sessionVariables(request.env) },
    disableAllHooks: false,
    hooks: withHooks(flag, request.hook, writeGiveBack(request, variables)),
  };
  writeFileSync(file, JSON.stringify(merge(flag, pins)), { mode: 0o600 });
  // The organisation's values win over the session's. They passed the check above, so the hook must expect them.
  const inForce: Env = { ...variables, ...variablesOf(mergeLayers(managed)) };
  const pinned = Object.fromEntries(Object.keys(route).map((name) => [name, inForce[name]]));
  return {
    args: ["--settings", file, ...args],
    env: { ...variables, ...keepOwn(variables, env) },
    pinned,
    notes,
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
