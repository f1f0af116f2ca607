// Finds the session that this process runs in. An agent can clear its variables, but not choose its ancestors.
import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { readIfPresent } from "../os/files.js";
import type { Env, Folders } from "../os/folders.js";
import { hasReader } from "../os/named-pipes.js";
import { processStatus } from "../os/processes.js";

export const sessionsFolder = ({ state }: Folders): string => join(state, "sessions");
/** In a session's folder: the pipe by which a caller asks for a connection, and the parent's process id. */
export const CONTROL_PIPE = "control";
export const PID_FILE = "pid";
/** Only a sandbox has this file among its sessions. It names the one that the sandbox belongs to. */
export const ISOLATED_POINTER = "isolated";

/** The session's folder, which may be gone along with its parent. */
export function findSession(env: Env, folders: Folders): string | undefined {
  const all = sessionsFolder(folders);
  if (env.WARDEN_SESSION_FOLDER) return env.WARDEN_SESSION_FOLDER;
  if (env.WARDEN_SESSION) return join(all, basename(env.WARDEN_SESSION));
  const folderOf = new Map(sessionsIn(all).map((folder) => [parentOf(folder), folder]));
  if (folderOf.size === 0) return undefined;
  const isolated = readIfPresent(join(all, ISOLATED_POINTER));
  if (isolated) return isolated.toString();
  for (let pid = process.ppid; pid > 1; pid = processStatus(pid)?.parent ?? 0) {
    const folder = folderOf.get(pid);
    // A killed parent leaves its folder behind, and its process id may have gone to someone's shell.
    if (folder !== undefined && hasReader(join(folder, CONTROL_PIPE))) return folder;
  }
  return undefined;
}

export function sessionsIn(all: string): string[] {
  // The slash makes this false for a file.
  const names = existsSync(`${all}/`) ? readdirSync(all) : [];
  return names
    .map((name) => join(all, name))
    .filter((folder) => existsSync(join(folder, PID_FILE)));
}

/** NaN for a session that has just ended. */
export function parentOf(folder: string): number {
  return Number(readIfPresent(join(folder, PID_FILE))?.toString());
}
