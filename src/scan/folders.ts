// How a harness describes the folders in which it keeps its files.
import { join } from "node:path";
import { type Env, homeFolder } from "../os/folders.js";
import { filesIn } from "../os/paths.js";

export interface HarnessFolders {
  /** The usual ones, from the home folder. They count also when a variable has moved them. */
  inHome: string[];
  /** Those that variables name. A variable that is not set gives undefined. */
  moved: (string | undefined)[];
  inProject: string[];
  /** Files in the home folder whose names begin with this belong to it too. */
  homeFilePrefix?: string;
  /** In each folder: transcripts, logs, and copies of what an agent read or ran. */
  records: string;
  /** In each folder: installed programs and checkouts, which say nothing of what an agent saw. */
  foreign: string;
}

export function below(folder: string | undefined, name: string): string | undefined {
  return folder && join(folder, name);
}

export function pathsOutsideProject({ moved, inHome }: HarnessFolders, env: Env): string[] {
  return [...moved.flatMap((path) => path || []), ...filesIn(homeFolder(env), ...inHome)];
}
