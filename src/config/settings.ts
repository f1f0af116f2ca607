import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Folders } from "../os/folders.js";
import type { Sections } from "./settings-schema.js";

/** A section of the user's config. The parser is slow to load, and most people have no such file. */
export async function setting<Name extends keyof Sections>(
  folders: Folders,
  name: Name,
): Promise<Sections[Name] | undefined> {
  if (!existsSync(join(folders.config, "config.yaml"))) return undefined;
  return (await import("./settings-schema.js")).readSection(folders, name);
}
