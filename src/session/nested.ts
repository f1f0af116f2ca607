// A harness that the agent starts. It gets a route of its own, to the filter of the session around it.
import { childEnvironment } from "../child/environment.js";
import { type Ending, runInForeground } from "../child/foreground.js";
import { spawnChild } from "../child/spawn.js";
import { NESTED_PINS, type NestedProxyTerms } from "../broker/session/watched-route.js";
import { AWS_LOGIN_VARIABLES } from "../credentials/aws-login.js";
import { pathWithoutShims } from "../harness/routes/shims.js";
import type { Route } from "../harness/routes/route.js";
import { WardenError } from "../model/errors.js";
import type { OpenProxy } from "../model/session.js";
import type { Env } from "../os/folders.js";
import { findCommand } from "./command.js";
import { makeNestedFolder, removeSessionFolder } from "./folder.js";
import { planRoute } from "./plan-route.js";

export interface NestedRequest {
  command: readonly string[];
  env: Env;
  cwd: string;
  /** The folder of the session around it. */
  session: string;
  /** Node and warden's script, for the hook. */
  warden: readonly string[];
  openRelay: () => Promise<string>;
  openProxy: (terms: NestedProxyTerms) => Promise<OpenProxy>;
  note: (message: string) => void;
}

/** Undefined, with nothing started, unless the command is a harness and the session can filter it. */
export async function runNested(request: NestedRequest): Promise<Ending | undefined> {
  const { cwd, session, warden, note } = request;
  const env = { ...request.env, PATH: pathWithoutShims(request.env.PATH) };
  if (request.command.length === 0) return undefined;
  const { program, script, args, harness } = findCommand(request.command, env, cwd);
  if (!harness?.session) return undefined;
  const run = (route: Route): Promise<Ending> => {
    const variables = childEnvironment({ ...env, ...route.env }, true);
    return runInForeground(() =>
      spawnChild({ program, args: [...script, ...route.args], env: variables, cwd }, false),
    );
  };
  if (onlyPrints(args)) return run({ args, env: {} });

  const relay = await request.openRelay();
  const folder = makeNestedFolder(session);
  try {
    const route = await planRoute(harness, warden, session, {
      args,
      env,
      cwd,
      folder,
      filtered: (upstream) => throughRelay(relay, upstream),
      relay: () => relay,
      gateways: [],
      proxy: (terms, own) => {
        const awsLogin = Object.fromEntries(AWS_LOGIN_VARIABLES.map((name) => [name, own[name]]));
        return request.openProxy({ ...terms, awsLogin });
      },
    });
    for (const each of route.notes ?? []) note(each);
    return await run({
      ...route,
      env: { ...route.env, [NESTED_PINS]: JSON.stringify(route.pinned ?? {}) },
    });
  } finally {
    await removeSessionFolder(folder, note);
  }
}

/** `--help` or `--version` must be the only flag, since after another it could be that flag's value. */
function onlyPrints(args: readonly string[]): boolean {
  const flags = args.filter((arg) => arg.startsWith("-"));
  return flags.length === 1 && ["--help", "--version"].includes(flags.join());
}

function throughRelay(relay: string, upstream: string): string {
  // An MCP server still has the address that its harness was given.
  if (upstream.startsWith(`${relay}/`)) return upstream;
  if (/^https?:\/\/[^/?#@]+(\/[^?#]*)?$/.test(upstream))
    return `${relay}/${upstream.replace("://", "/").replace(/\/$/, "")}`;
  throw new WardenError(
    "guard",
    "inside a session, a harness's base URL must be an http:// or https:// address with no login or query",
    "correct it, or ask a person to start this harness in a session of its own",
  );
}
