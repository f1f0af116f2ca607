// A session's private folder, and the environment of the command inside it.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withoutCredentials } from "../child/environment.js";
import { HARNESSES } from "../harness/harnesses.js";
import { explain } from "../model/errors.js";
import { isRunning, makeFolder, readIfPresent, writeAtomically } from "../os/files.js";
import type { Env, Folders } from "../os/folders.js";
import { SYSTEM_PATH } from "../os/named-pipes.js";
import { which } from "../os/which.js";
import { parentOf, PID_FILE, sessionsFolder, sessionsIn } from "./locate.js";
import { reservationsFolder, releasePaths } from "./reserved-paths.js";

/** With these a client gets a token, from a local agent or by logging in. */
const LOGS_IN = /^(BAO|VAULT)_(AGENT_ADDR|ROLE_ID|JWT|JWT_FILE)$/;

/** In the folder of an isolated session. */
export const ISOLATION_FOLDER = "isolation";

const NESTED = "warden-nested-";

/** A config that keeps `bao` and `vault` from the token file. It outlasts the session, since a client that finds no such file falls back to the token file. */
export const noTokenConfig = (folders: Folders): string =>
  join(sessionsFolder(folders), "no-token.hcl");

type Warn = (message: string) => void;

/** Also clears away the folders of sessions that were killed. */
export async function makeSessionFolder(folders: Folders, id: string, warn: Warn): Promise<string> {
  const all = sessionsFolder(folders);
  makeFolder(all);
  for (const old of sessionsIn(all))
    if (parentOf(old) > 0 && !isRunning(parentOf(old))) await removeSessionFolder(old, warn);
  const folder = join(all, id);
  mkdirSync(folder, 0o700);
  writeFileSync(join(folder, PID_FILE), String(process.pid));
  return folder;
}

/** For a harness that the agent starts. In a sandbox the session's folder is read-only. */
export function makeNestedFolder(session: string): string {
  try {
    return mkdtempSync(join(session, NESTED));
  } catch {
    return mkdtempSync(join(tmpdir(), NESTED));
  }
}

/** If a harness's files in it cannot be saved, the folder stays, and the next session tries again. */
export async function removeSessionFolder(folder: string, warn: Warn): Promise<void> {
  try {
    // A harness that the agent started may have been killed before it could save its own.
    const nested = existsSync(folder)
      ? readdirSync(folder).filter((name) => name.startsWith(NESTED))
      : [];
    for (const name of [...nested, "."])
      for (const { session } of HARNESSES) await session?.saveFiles?.(join(folder, name));
    rmSync(folder, { recursive: true, force: true, maxRetries: 2 });
  } catch (error) {
    warn(
      `warning: ${folder} is left, and may hold what a harness saved: ${explain(error).message}`,
    );
  }
}

/** Isolated sessions share the reserved paths, so those stay until the last such session has ended. */
export function releaseUnusedPaths(folders: Folders, warn: Warn): void {
  const isIsolatedAndRunning = (folder: string): boolean =>
    existsSync(join(folder, ISOLATION_FOLDER)) && isRunning(parentOf(folder));
  if (!existsSync(reservationsFolder(folders))) return;
  if (sessionsIn(sessionsFolder(folders)).some(isIsolatedAndRunning)) return;
  try {
    releasePaths(folders);
  } catch (error) {
    warn(`warning: links to ${reservationsFolder(folders)} are left: ${explain(error).message}`);
  }
}

/** The inherited environment less the store's credentials, and set so that `bao` and `vault` find no others. */
export function environmentWithoutToken(inherited: Env, folders: Folders): Env {
  const config = noTokenConfig(folders);
  const text = `token_helper = "${which("true", { PATH: SYSTEM_PATH }, "/") ?? "/usr/bin/true"}"\n`;
  if (readIfPresent(config)?.toString() !== text) writeAtomically(config, text, { durable: false });
  const env = Object.entries(withoutCredentials(inherited)).filter(([name]) => !LOGS_IN.test(name));
  return { ...Object.fromEntries(env), BAO_CONFIG_PATH: config, VAULT_CONFIG_PATH: config };
}
