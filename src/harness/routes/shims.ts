// Small scripts that stand before a program on PATH.
import { writeFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { makeFolder } from "../../os/files.js";
import type { Env } from "../../os/folders.js";
import { SYSTEM_PATH } from "../../os/named-pipes.js";

export const SHIMS = "warden-shims";

/** Takes each script by its program's name, and returns the folder to put on PATH. */
export function writeShims(parent: string, scripts: Readonly<Record<string, string>>): string {
  const folder = join(parent, SHIMS);
  makeFolder(folder);
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(folder, name), `${script}\n`, { mode: 0o700 });
  return folder;
}

export function pathAfter(shims: string, { PATH = SYSTEM_PATH }: Env): string {
  return shims + delimiter + PATH;
}

export function pathWithoutShims(path: string | undefined): string | undefined {
  return path
    ?.split(delimiter)
    .filter((folder) => basename(folder) !== SHIMS)
    .join(delimiter);
}
