// What the parts of `setup --always` share.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { WardenError } from "../../model/errors.js";
import { attempt } from "../../os/attempt.js";
import type { Env } from "../../os/folders.js";
import { realPath, upward } from "../../os/paths.js";
import type { FilteredHarness } from "../harness.js";
import { FILTERED_PROGRAMS, filteredHarness } from "../harnesses.js";
import type { PendingFiles } from "../setup/pending-files.js";

/** The harnesses that can have a launcher. */
export const ALL = FILTERED_PROGRAMS.flatMap((program) => filteredHarness(program) ?? []);

export interface Plan {
  env: Env;
  home: string;
  /** The launchers' folder. */
  folder: string;
  /** Those that are to have a launcher. With none, everything goes. */
  harnesses: readonly FilteredHarness[];
  changes: PendingFiles;
  /** What stays unprotected, and what the person can do about it. */
  warn(message: string, ...lines: string[]): void;
}

export interface Step {
  part: string;
  file: string;
  /** As it was found. A blocked step is one that warden cannot take. */
  state: "current" | "missing" | "old" | "unwanted" | "blocked";
}

/** A file is replaced whole, so its folder must be writable too. Root could ignore the mode, and should not. */
export function requireWritable(file: string): void {
  const real = realPath(file);
  const folder = upward(dirname(real)).find(existsSync) ?? "/";
  const isWritable = (path: string): boolean | undefined =>
    attempt(() => {
      accessSync(path, constants.W_OK);
      return (statSync(path).mode & 0o222) > 0;
    });
  if (isWritable(folder) && (!existsSync(real) || isWritable(real))) return;
  throw new WardenError("guard", `${file} is read-only`, "make it writable, or edit it yourself");
}
