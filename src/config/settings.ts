// The settings in force: the user's own, as far as the system's file allows.
import { join } from "node:path";
import { readIfPresent } from "../os/files.js";
import type { Folders } from "../os/folders.js";
import type { Config } from "./config.js";

/** The first that exists counts. No variable moves them, since the user sets the variables. */
const SYSTEM_FILES = ["/Library/Application Support/warden/config.yaml", "/etc/warden/config.yaml"];

export async function readSetting<Name extends keyof Config>(
  folders: Folders,
  name: Name,
  systemFiles: readonly string[] = SYSTEM_FILES,
): Promise<Config[Name]> {
  const system = await sectionOfFirst(systemFiles, name);
  const own = await sectionOfFirst([join(folders.config, "config.yaml")], name).catch(
    (error: unknown) => {
      // Elsewhere a mistake stops the write. Here it would only keep the operator from hearing of one.
      if (name === "notify" && system !== undefined) return undefined;
      throw error;
    },
  );
  if (system === undefined || own === undefined) return system ?? own;
  return (await import("./tighter.js")).tighter(name, system, own);
}

/** The parser is slow to load, and most machines have no such file. */
async function sectionOfFirst<Name extends keyof Config>(
  files: readonly string[],
  name: Name,
): Promise<Config[Name]> {
  for (const file of files) {
    const source = readIfPresent(file);
    if (source) return (await import("./config.js")).parseSection(source, file, name);
  }
  return undefined;
}
