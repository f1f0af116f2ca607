import { accessSync, chmodSync, constants, readFileSync, realpathSync, statSync } from "node:fs";
import { WardenError } from "../model/errors.js";
import { writeAtomically } from "../os/files.js";

/** Replaces a file of the user's in one step. It keeps its mode, and a link to it stays a link. */
export function replaceFile(file: string, was: Buffer, content: Buffer): void {
  const target = realpathSync(file);
  accessSync(target, constants.W_OK);
  // An editor takes no lock.
  if (!readFileSync(target).equals(was))
    throw new WardenError("conflict", `${file} changed while warden was working on it`, "try again");
  const mode = statSync(target).mode & 0o777;
  writeAtomically(target, content, { mode });
  chmodSync(target, mode);
}
