// Each session's list of the conversations that it has yet to clean. A list that outlives its session is a job for
// the next.
import { existsSync, readdirSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import type { Conversation } from "../model/session.js";
import { isRunning, readIfPresent } from "../os/files.js";
import type { Env, Folders } from "../os/folders.js";
import type { Trace } from "./traces.js";

/** The first line of a list. */
export interface Origin {
  v: 1;
  pid: number;
  since: number;
  /** The catalog's folder, and the working directory. */
  project: readonly string[];
  /** Only the variables that say where a harness keeps its files. */
  env: Env;
}

export interface UncleanList extends Origin {
  file: string;
  conversations: Conversation[];
  traces: Trace[];
}

export const uncleanFolder = (folders: Folders): string => join(folders.state, "unclean");

export function abandonedLists(folders: Folders): UncleanList[] {
  const folder = uncleanFolder(folders);
  const booted = Date.now() - uptime() * 1000;
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    const file = join(folder, name);
    const [origin, ...entries] = linesOf(file) as [Origin?, ...(Conversation | Trace)[]];
    if (origin?.v !== 1 || (origin.since > booted && isRunning(origin.pid))) return [];
    const conversations = entries.filter((entry) => "harness" in entry);
    return { ...origin, file, conversations, traces: entries.filter((entry) => "digest" in entry) };
  });
}

/** A kill may have cut the last line short. */
function linesOf(file: string): object[] {
  return (readIfPresent(file)?.toString().split("\n") ?? []).flatMap((line) => {
    try {
      return Object(JSON.parse(line)) as object;
    } catch {
      return [];
    }
  });
}
