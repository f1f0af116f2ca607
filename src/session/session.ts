// One session, from the start of its command to the end.
import { randomBytes } from "node:crypto";
import { basename, dirname } from "node:path";
import type { Binding } from "../broker/call.js";
import { SessionHost } from "../broker/session/host.js";
import type { WatchedRoute } from "../broker/session/watched-route.js";
import type { Child } from "../child/child.js";
import { childEnvironment } from "../child/environment.js";
import { type Ending, runInForeground } from "../child/foreground.js";
import { spawnChild } from "../child/spawn.js";
import type { Widening } from "../model/catalog/catalog.js";
import type { WardenError } from "../model/errors.js";
import { newSessionId } from "../model/session.js";
import type { Env } from "../os/folders.js";
import { agentInSession } from "../rules/caller.js";
import { findCommand, type SessionCommand } from "./command.js";
import { Entrances } from "./filter/entrances.js";
import { Filter, type FilterReport } from "./filter/filter.js";
import {
  environmentWithoutToken,
  makeSessionFolder,
  removeSessionFolder,
  releaseUnusedPaths,
} from "./folder.js";
import type { Isolation } from "./isolate/isolation.js";
import { PipeServer } from "./pipes/server.js";
import { planRoute } from "./plan-route.js";

export interface SessionRequest {
  command: readonly string[];
  agentClass: string | undefined;
  isolate: boolean;
  gateways: readonly string[];
  catalogFile: string;
  /** Node and warden's script, for the hook. */
  warden: readonly string[];
  /** Never called while the command runs. */
  note: (message: string) => void;
}

export interface SessionEnd extends Ending {
  id: string;
  writes: number;
  widenings: Widening[];
  filter: FilterReport;
  /** Why warden stopped an isolated command. */
  breach?: WardenError;
}

/** `starter` is the binding of whoever typed the command. */
export async function runSession(starter: Binding, request: SessionRequest): Promise<SessionEnd> {
  const { env, folders } = starter;
  const command = findCommand(request.command, env, starter.cwd());
  const id = newSessionId(new Date(), randomBytes(3).toString("hex"));
  const folder = await makeSessionFolder(folders, id, request.note);
  const { filter, ...end } = await runInFolder(starter, request, command, id, folder).finally(
    async () => {
      await removeSessionFolder(folder, request.note);
      releaseUnusedPaths(folders, request.note);
    },
  );
  // Records are cleaned only now, since removing the folder may have saved some of them.
  return { ...end, filter: await filter.finish() };
}

async function runInFolder(
  starter: Binding,
  request: SessionRequest,
  { program, script, args, harness }: SessionCommand,
  id: string,
  folder: string,
): Promise<Omit<SessionEnd, "filter"> & { filter: Filter }> {
  const { env, folders, buildCache, namedCatalog } = starter;
  const name = basename(program);
  const cwd = starter.cwd();
  let isolation: Isolation | undefined;
  if (request.isolate) {
    const { prepareIsolation } = await import("./isolate/isolation.js");
    isolation = await prepareIsolation({ env, folders, cwd }, folder, harness);
  }
  const caller = agentInSession(starter.caller, id, harness?.name ?? "agent", request.agentClass);

  const where = { env, folders, project: [dirname(request.catalogFile), cwd] };
  const filter = new Filter(where, () => host.learnStoredValues());
  const { server } = filter;
  const binding = {
    env: isolation?.env ?? env,
    folders,
    buildCache,
    namedCatalog,
    caller,
    cwd: () => cwd,
  };
  const entrances = new Entrances(server, request.isolate, env);
  const watched: WatchedRoute = {
    ...filter.watch(harness?.name ?? name),
    pinned: {},
    isHeld: harness?.session !== undefined,
    cover: (top) => filter.cover(top),
    openRelay: () => entrances.nestedRelay(),
    openProxy: (terms) => entrances.nestedProxy(terms),
  };
  const host: SessionHost = new SessionHost(binding, {
    catalogFile: request.catalogFile,
    isIsolated: request.isolate,
    filtering: filter.masker,
    route: watched,
  });
  await Promise.all([new PipeServer(folder, host).listen(), server.listen()]);

  for (const note of await filter.finishAbandoned()) request.note(note);

  const inside: Env = {
    ...environmentWithoutToken(env, folders),
    ...isolation?.variables,
    WARDEN_SESSION: id,
    WARDEN_SESSION_FOLDER: folder,
    WARDEN_AGENT_ID: caller.id,
    WARDEN_AGENT_CLASS: caller.agentClass,
    ...(namedCatalog !== undefined && { WARDEN_CATALOG: request.catalogFile }),
  };
  const route = await planRoute(harness, request.warden, folder, {
    args,
    env: inside,
    cwd,
    folder,
    gateways: request.gateways,
    filtered: (upstream, own) => server.baseUrlFor(upstream, own),
    relay: () => server.openRelay(),
    proxy: (terms, own, awsCommand) => entrances.proxy(terms, own, awsCommand),
  });
  server.guardAgainstReadersOf(route.args);
  watched.pinned = route.pinned ?? {};
  for (const note of [...(route.notes ?? []), ...(isolation?.notes ?? [])]) request.note(note);

  const event = { event: "session", outcome: "ok", program: name } as const;
  const variables = childEnvironment({ ...inside, ...route.env }, true);
  const launch = { program, args: [...script, ...route.args], env: variables, cwd };
  const ending = await runInForeground(async (): Promise<Child> => {
    const child = await (isolation ? isolation.start(launch) : spawnChild(launch, false));
    host.audit({ ...event, mode: "start" });
    // This work overlaps with the command's start. A failure is ignored here: it comes again, and is reported, where the result is needed.
    // Another program may never call a model, so no lane is read for it until it does.
    setImmediate(
      () => void Promise.allSettled([host.holdToken(), harness?.session && filter.prepare()]),
    );
    return child;
  });
  host.audit({ ...event, mode: "end" });
  const widenings = (await host.catalog().catch(() => undefined))?.unapproved ?? [];
  return {
    ...ending,
    id,
    writes: host.writes,
    widenings,
    filter,
    breach: isolation?.breach,
  };
}
