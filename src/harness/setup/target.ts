import { existsSync } from "node:fs";
import { join } from "node:path";
import { CATALOG_NAME } from "../../catalog/load.js";
import { type Env, type Folders, homeFolder } from "../../os/folders.js";
import { isInside, realPath, upward } from "../../os/paths.js";
import type { SetupTarget } from "../harness.js";
import { JsonFile } from "./json-file.js";
import { PendingFiles } from "./pending-files.js";
import { PreexistingEntries } from "./preexisting.js";
import { parseToml } from "../codex/agent-id.js";

export interface EditableTarget extends SetupTarget {
  changes: PendingFiles;
}

const ROOT_SIGNS = [CATALOG_NAME, ".git", ".claude", ".codex", ".gemini", ".cursor", ".opencode"];

/** The nearest folder that has one of the names, short of the home folder. */
function nearestWith(names: readonly string[], from: string, home: string): string {
  const candidates = upward(from).filter((folder) => folder !== home && !isInside(folder, home));
  return candidates.find((folder) => names.some((name) => existsSync(join(folder, name)))) ?? from;
}

export function openTarget(
  { env, cwd, folders }: { env: Env; cwd: string; folders: Folders },
  user: boolean,
): EditableTarget {
  const home = realPath(homeFolder(env));
  const root = user ? home : nearestWith(ROOT_SIGNS, cwd, home);
  const repository = nearestWith([".git"], root, home);
  const changes = new PendingFiles(repository, user, new PreexistingEntries(folders));
  const setting = (file: string, ...path: string[]): unknown => {
    try {
      if (!file.endsWith(".toml")) return new JsonFile(changes, file).get(path);
      const config: unknown = parseToml(changes.peek(file) ?? "", file);
      return path.reduce(
        (table, key) => (table as Record<string, unknown> | undefined)?.[key],
        config,
      );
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
    setting,
    text: (file) => changes.peek(file),
  };
}
