// One session, from the start of its command to the end.
import { randomBytes } from "node:crypto";
import { basename, dirname } from "node:path";
import type { Binding } from "../broker/call.js";
import { SessionHost } from "../broker/session/host.js";
import { childEnvironment } from "../child/environment.js";
import { runInForeground } from "../child/foreground.js";
import { startFailure } from "../child/start-failure.js";
import { ROUTES } from "../harness/routes/index.js";
import type { Route } from "../harness/routes/route.js";
import type { Widening } from "../model/catalog.js";
import { explain } from "../model/errors.js";
import { newSessionId } from "../model/session.js";
import type { Env } from "../os/folders.js";
import { which, whyNotFound } from "../os/which.js";
import { agentInSession } from "../rules/caller.js";
import type { FilterReport } from "./filter/filter.js";
import { environmentWithoutToken, makeSessionFolder } from "./folder.js";
import { PipeServer } from "./pipes/server.js";

export interface SessionRequest {
  command: readonly string[];
  agentClass: string | undefined;
  catalogFile: string;
  /** Node and warden's script, for the hook. */
  warden: readonly string[];
  /** Called before the command starts. */
  note: (message: string) => void;
}

export interface SessionEnd {
  id: string;
  status: number;
  writes: number;
  widenings: Widening[];
  filter?: FilterReport;
}

/** `starter` is the binding of whoever typed the command. */
export async function runSession(starter: Binding, request: SessionRequest): Promise<SessionEnd> {
  const [program = "", ...args] = request.command;
  const { env, folders, buildCache, namedCatalog } = starter;
  const cwd = starter.cwd();
  if (!which(program, env, cwd)) throw startFailure(program, whyNotFound(program, env, cwd));
  const name = basename(program);
  const loadRoute = Object.hasOwn(ROUTES, name) ? ROUTES[name] : undefined;
  const id = newSessionId(new Date(), randomBytes(3).toString("hex"));
  const caller = agentInSession(starter.caller, id, loadRoute ? name : "agent", request.agentClass);
  const folder = makeSessionFolder(folders, id);

  const project = [dirname(request.catalogFile), cwd];
  const filter =
    loadRoute &&
    new (await import("./filter/filter.js")).Filter({ env, folders, project }, (onUnread) =>
      host.learnLocalValues(onUnread),
    );
  const binding = { env, folders, buildCache, namedCatalog, caller, cwd: () => cwd };
  const host: SessionHost = new SessionHost(binding, request.catalogFile, filter?.masker);
  const pipes = new PipeServer(folder, {
    brokerFor: (catalog) => host.brokerFor(catalog),
    replied: ({ failure }) => {
      if (failure?.code === "denied") host.doubtToken();
    },
  });
  await Promise.all([pipes.listen(), filter?.server.listen()]);

  const inside: Env = {
    ...environmentWithoutToken(env, folders),
    WARDEN_SESSION: id,
    WARDEN_SESSION_FOLDER: folder,
    WARDEN_AGENT_ID: caller.id,
    WARDEN_AGENT_CLASS: caller.agentClass,
    ...(namedCatalog !== undefined && { WARDEN_CATALOG: request.catalogFile }),
  };
  let route: Route = {
    args,
    env: {},
    notes: [`the model requests of ${name} are not filtered: ${WHAT_IS_FILTERED}`],
  };
  if (loadRoute && filter) {
    const hook = ["/usr/bin/env", `WARDEN_SESSION_FOLDER=${folder}`, ...request.warden, "hook", name];
    const filtered = (upstream: string, own?: Env): string => filter.server.baseUrlFor(upstream, own);
    const relay = (): string => filter.server.openRelay();
    route = await (await loadRoute())({ args, env: inside, cwd, folder, hook, filtered, relay });
    filter.server.guardAgainstReadersOf(route.args);
    host.route = filter.watchRoute(name, route.pinned ?? {});
  }
  for (const note of route.notes ?? []) request.note(note);

  const event = { event: "session", outcome: "ok", program: name } as const;
  host.audit({ ...event, mode: "start" });
  const running = runInForeground({
    program,
    args: [...route.args],
    env: childEnvironment({ ...inside, ...route.env }, [], true),
    cwd,
  });
  // While the command starts. Whatever fails here fails again, and is reported, where it is needed.
  setImmediate(() => void Promise.allSettled([host.holdToken(), filter?.refresh()]));
  const status = await running;
  try {
    route.finish?.();
  } catch (error) {
    request.note(`warning: what ${name} saved in this session may be lost: ${explain(error).message}`);
  }
  host.audit({ ...event, mode: "end" });
  const widenings = (await host.catalog().catch(() => undefined))?.unapproved ?? [];
  return { id, status, writes: host.writes, widenings, filter: filter?.report() };
}

const WHAT_IS_FILTERED = `warden filters ${Object.keys(ROUTES).join(", ")} when a session starts one directly`;
