// A harness that the agent starts. It gets a route of its own, to the filter of the session around it.
import { basename } from "node:path";
import { childEnvironment } from "../child/environment.js";
import { type Ending, runInForeground } from "../child/foreground.js";
import { spawnChild } from "../child/spawn.js";
import { startFailure } from "../child/start-failure.js";
import { NESTED_PINS } from "../broker/session/watched-route.js";
import { filteredHarness } from "../harness/harnesses.js";
import { pathWithoutShims } from "../harness/routes/shims.js";
import type { Route } from "../harness/routes/route.js";
import { WardenError } from "../model/errors.js";
import type { Env } from "../os/folders.js";
import { which, whyNotFound } from "../os/which.js";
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
  /** Undefined where the session has no filter. */
  openRelay: () => Promise<string | undefined>;
  note: (message: string) => void;
}

/** Undefined, with nothing started, unless the command is a harness and the session can filter it. */
export async function runNested(request: NestedRequest): Promise<Ending | undefined> {
  const { cwd, session, warden, note } = request;
  const [typed = "", ...args] = request.command;
  const harness = filteredHarness(basename(typed));
  if (!harness) return undefined;
  const env = { ...request.env, PATH: pathWithoutShims(request.env.PATH) };
  const program = which(typed, env, cwd);
  if (!program) throw startFailure(typed, whyNotFound(typed, env, cwd));
  const run = (route: Route): Promise<Ending> => {
    const variables = childEnvironment({ ...env, ...route.env }, true);
    return runInForeground(() =>
      spawnChild({ program, args: [...route.args], env: variables, cwd }, false),
    );
  };
  if (onlyPrints(args)) return run({ args, env: {} });

  const relay = await request.openRelay();
  if (relay === undefined) return undefined;
  const folder = makeNestedFolder(session);
  try {
    const route = await planRoute(harness, warden, session, {
      args,
      env,
      cwd,
      folder,
      filtered: (upstream) => throughRelay(relay, upstream),
      relay: () => relay,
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
