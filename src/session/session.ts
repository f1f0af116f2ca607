// One session, from the start of its command to the end.
import { randomBytes } from "node:crypto";
import { basename, dirname } from "node:path";
import type { Binding } from "../broker/call.js";
import { SessionHost } from "../broker/session/host.js";
import type { Child } from "../child/child.js";
import { childEnvironment } from "../child/environment.js";
import { type Ending, runInForeground } from "../child/foreground.js";
import { spawnChild } from "../child/spawn.js";
import { startFailure } from "../child/start-failure.js";
import { FILTERED_PROGRAMS, filteredHarness } from "../harness/harnesses.js";
import type { Route } from "../harness/routes/route.js";
import type { Widening } from "../model/catalog/catalog.js";
import type { WardenError } from "../model/errors.js";
import { newSessionId } from "../model/session.js";
import type { Env } from "../os/folders.js";
import { which, whyNotFound } from "../os/which.js";
import { agentInSession } from "../rules/caller.js";
import type { Filter, FilterReport } from "./filter/filter.js";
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
  filter?: FilterReport;
  /** Why warden stopped an isolated command. */
  breach?: WardenError;
}

/** `starter` is the binding of whoever typed the command. */
export async function runSession(starter: Binding, request: SessionRequest): Promise<SessionEnd> {
  const [program = ""] = request.command;
  const { env, folders } = starter;
  if (!which(program, env, starter.cwd()))
    throw startFailure(program, whyNotFound(program, env, starter.cwd()));
  const id = newSessionId(new Date(), randomBytes(3).toString("hex"));
  const folder = await makeSessionFolder(folders, id, request.note);
  const { filter, ...end } = await runInFolder(starter, request, id, folder).finally(async () => {
    await removeSessionFolder(folder, request.note);
    releaseUnusedPaths(folders, request.note);
  });
  // Records are cleaned only now, since removing the folder may have saved some of them.
  return { ...end, filter: await filter?.finish() };
}

async function runInFolder(
  starter: Binding,
  request: SessionRequest,
  id: string,
  folder: string,
): Promise<Omit<SessionEnd, "filter"> & { filter?: Filter }> {
  const [program = "", ...args] = request.command;
  const { env, folders, buildCache, namedCatalog } = starter;
  const name = basename(program);
  const cwd = starter.cwd();
  const harness = filteredHarness(name);
  let isolation: Isolation | undefined;
  if (request.isolate) {
    const { prepareIsolation } = await import("./isolate/isolation.js");
    isolation = await prepareIsolation({ env, folders, cwd }, folder, harness);
  }
  const caller = agentInSession(starter.caller, id, harness?.name ?? "agent", request.agentClass);

  let filter: Filter | undefined;
  if (harness) {
    const { Filter } = await import("./filter/filter.js");
    const where = { env, folders, project: [dirname(request.catalogFile), cwd] };
    filter = new Filter(where, () => host.learnStoredValues());
  }
  const binding = {
    env: isolation?.env ?? env,
    folders,
    buildCache,
    namedCatalog,
    caller,
    cwd: () => cwd,
  };
  const host: SessionHost = new SessionHost(binding, request.catalogFile, filter?.masker);
  host.isIsolated = request.isolate;
  await Promise.all([new PipeServer(folder, host).listen(), filter?.server.listen()]);

  for (const note of (await filter?.finishAbandoned()) ?? []) request.note(note);

  const inside: Env = {
    ...environmentWithoutToken(env, folders),
    ...isolation?.variables,
    WARDEN_SESSION: id,
    WARDEN_SESSION_FOLDER: folder,
    WARDEN_AGENT_ID: caller.id,
    WARDEN_AGENT_CLASS: caller.agentClass,
    ...(namedCatalog !== undefined && { WARDEN_CATALOG: request.catalogFile }),
  };
  let route = unfiltered(name, args);
  if (harness && filter) {
    const { server } = filter;
    route = await planRoute(harness, request.warden, folder, {
      args,
      env: inside,
      cwd,
      folder,
      filtered: (upstream, own) => server.baseUrlFor(upstream, own),
      relay: () => server.openRelay(),
    });
    server.guardAgainstReadersOf(route.args);
    const pinned = route.pinned ?? {};
    host.route = { ...filter.watch(harness.name), pinned, openRelay: relayOpener(server) };
  }
  for (const note of [...(route.notes ?? []), ...(isolation?.notes ?? [])]) request.note(note);

  const event = { event: "session", outcome: "ok", program: name } as const;
  const variables = childEnvironment({ ...inside, ...route.env }, true);
  // A route may have put a shim first on the command's PATH.
  const real = harness && which(program, env, cwd);
  const launch = { program: real ?? program, args: [...route.args], env: variables, cwd };
  const ending = await runInForeground(async (): Promise<Child> => {
    const child = await (isolation ? isolation.start(launch) : spawnChild(launch, false));
    host.audit({ ...event, mode: "start" });
    // This work overlaps with the command's start. A failure is ignored here: it comes again, and is reported, where the result is needed.
    setImmediate(() => void Promise.allSettled([host.holdToken(), filter?.prepare()]));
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

/** Opens one relay for all the harnesses that the agent starts. One of them may get its address as an argument. */
function relayOpener(server: Filter["server"]): () => string {
  let relay: string | undefined;
  return () => {
    if (relay === undefined) {
      relay = server.openRelay();
      server.guardAgainstReadersOf([relay]);
    }
    return relay;
  };
}

function unfiltered(name: string, args: readonly string[]): Route {
  const known = `warden filters ${FILTERED_PROGRAMS.join(", ")} when a session starts one directly`;
  return { args, env: {}, notes: [`the model requests of ${name} are not filtered: ${known}`] };
}
