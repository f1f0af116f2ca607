import { existsSync } from "node:fs";
import { join } from "node:path";
import { CATALOG_NAME } from "../../catalog/load.js";
import { type Env, type Folders, homeFolder } from "../../os/folders.js";
import { isInside, realPath, upward } from "../../os/paths.js";
import type { HarnessSetup, SetupTarget } from "../harness-setup.js";
import type { Harness } from "../harness.js";
import { HARNESSES } from "../harnesses.js";
import { JsonFile } from "./json-file.js";
import { PendingFiles } from "./pending-files.js";
import { PreexistingEntries } from "./preexisting.js";

/** A harness with its set-up loaded. */
export type Installer = Pick<Harness, "name" | "title" | "program" | "session"> & HarnessSetup;

export interface EditableTarget extends SetupTarget {
  changes: PendingFiles;
  /** One for every harness, whether or not it is being set up. */
  installers: Installer[];
}

/** The nearest folder that has one of the names, short of the home folder. */
function nearestWith(names: readonly string[], from: string, home: string): string {
  const candidates = upward(from).filter((folder) => folder !== home && !isInside(folder, home));
  return candidates.find((folder) => names.some((name) => existsSync(join(folder, name)))) ?? from;
}

export async function openTarget(
  { env, cwd, folders }: { env: Env; cwd: string; folders: Folders },
  user: boolean,
): Promise<EditableTarget> {
  const installers = await Promise.all(
    HARNESSES.map(async (harness) => ({ ...harness, ...(await harness.loadSetup()) })),
  );
  const harnessFolders = installers.flatMap(({ projectFolder }) => projectFolder ?? []);
  const home = realPath(homeFolder(env));
  const root = user ? home : nearestWith([CATALOG_NAME, ".git", ...harnessFolders], cwd, home);
  const repository = nearestWith([".git"], root, home);
  const changes = new PendingFiles(repository, user, new PreexistingEntries(folders));
  const setting = (file: string, ...path: string[]): unknown => {
    try {
      return new JsonFile(changes, file).get(path);
    } catch {
      // A broken file is reported when set-up comes to change it.
      return undefined;
    }
  };
  return {
    user,
    root,
    repository,
    home,
    env,
    changes,
    installers,
    setting,
    text: (file) => changes.peek(file),
  };
}
