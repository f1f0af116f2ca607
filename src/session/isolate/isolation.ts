// `--isolate`: runs a session's command where the keys and the token are absent, and what the parent trusts is fixed.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Child, Launch } from "../../child/child.js";
import { send } from "../../child/signals.js";
import type { Harness } from "../../harness/harness.js";
import { HARNESSES } from "../../harness/harnesses.js";
import { WardenError } from "../../model/errors.js";
import { makeFolder } from "../../os/files.js";
import type { Env } from "../../os/folders.js";
import { isInside, realPath } from "../../os/paths.js";
import { connectionFrom } from "../../stores/openbao/connection/settings.js";
import { findHelper } from "../../stores/openbao/connection/token.js";
import { ISOLATION_FOLDER } from "../folder.js";
import { MountGuard } from "./guard.js";
import { helperFiles, trustedPath } from "./helpers.js";
import { mirrorHookList } from "./hook-list.js";
import { MountPlanner } from "./mount-planner.js";
import { Namespace } from "./namespace.js";
import { loginFiles, placesToProtect, type Site } from "./places.js";
import { findPrograms, type Programs } from "./programs.js";
import { cannotIsolate, setupFailure, WITHOUT } from "./refusals.js";
import { startSandbox } from "./sandbox.js";
import { prepareViews } from "./views.js";

export interface Isolation {
  /** The parent's own environment. */
  env: Env;
  /** For the command. */
  variables: Env;
  /** What stays within the command's reach on this machine. */
  notes: string[];
  /** Throws, and has run nothing, unless every protection is in force. */
  start(launch: Launch): Promise<Child>;
  /** Why the command was stopped, if it was. */
  breach?: WardenError;
}

export async function prepareIsolation(
  site: Site,
  session: string,
  harness: Harness | undefined,
): Promise<Isolation> {
  const { env, folders, cwd } = site;
  const programs = findPrograms(env, cwd);
  const obstacle = harness?.session?.whyNotIsolated;
  if (obstacle) throw cannotIsolate(obstacle, `use another harness, ${WITHOUT}`);
  const store = join(realPath(session), ISOLATION_FOLDER);
  for (const folder of [store, folders.config, folders.data, folders.cache]) makeFolder(folder);
  const tokenHelper = findHelper(env, connectionFrom(env));
  const helpers = await helperFiles(site, tokenHelper);
  const places = placesToProtect(site, helpers, Object.values(programs));
  const around = places.find(
    ({ path, isHidden }) => isHidden && isInside(realPath(path), `${cwd}/`),
  );
  if (around) throw cannotIsolate(`it would hide ${around.path}`, "start it in another folder");
  const planner = new MountPlanner(site, places, session, store);

  const start = async (launch: Launch): Promise<Child> => {
    const mirror = mirrorHookList(folders, planner.stateInside);
    const views = prepareViews(planner.pathsInUse(), store);
    const child = await startSandbox(launch, programs, views, loginFiles(site));
    let guard: MountGuard | undefined;
    try {
      const namespace = new Namespace(child.pid, views, programs, join(store, "fstab"));
      guard = new MountGuard(folders, planner, namespace, (cause) => {
        const hint =
          "if you did not change that yourself, look at it first; then start the session again";
        isolation.breach = new WardenError(
          "guard",
          `the isolated session was stopped: ${cause}`,
          hint,
        );
        send(child.pid, "SIGKILL");
      });
      guard.start(places.filter(({ isVital }) => isVital).map(({ path }) => path));
      forbidCoreDumps(programs);
    } catch (error) {
      guard?.stop();
      send(child.pid, "SIGKILL");
      throw error;
    }
    child.proceed();
    const exited = child.exited.finally(() => {
      guard.stop();
      mirror.close();
    });
    return { ...child, exited };
  };
  const PATH = trustedPath(site, [process.execPath, ...helpers], join(store, "bin"));
  const isolation: Isolation = {
    env: { ...env, PATH },
    variables: Object.fromEntries(
      HARNESSES.flatMap(({ session }) => Object.entries(session?.isolationVariables ?? {})),
    ),
    notes: gapsHere(env, tokenHelper),
    start,
  };
  return isolation;
}

/** A process inside can send the parent a fatal signal, and could then read its memory from the dump. */
function forbidCoreDumps({ prlimit }: Programs): void {
  writeFileSync("/proc/self/coredump_filter", "0");
  const { status, stderr } = spawnSync(prlimit, [`--pid=${process.pid}`, "--core=0"], { env: {} });
  if (status !== 0) throw setupFailure(String(stderr));
}

function gapsHere(env: Env, tokenHelper: string | undefined): string[] {
  const gaps: string[] = [];
  if (process.getuid?.() === 0)
    gaps.push("as root, the command can still change the system's files and read its disks");
  if (tokenHelper !== undefined)
    gaps.push(`wherever ${tokenHelper} keeps your token is not hidden`);
  if (env.BAO_AGENT_ADDR ?? env.VAULT_AGENT_ADDR)
    gaps.push("the store's local agent can still be reached");
  return gaps.map((gap) => `warning: isolation has a gap here: ${gap}`);
}
