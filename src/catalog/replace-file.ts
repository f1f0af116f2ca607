import {
  accessSync,
  chmodSync,
  chownSync,
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  openSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { WardenError } from "../model/errors.js";
import { errorCode, writeAtomically } from "../os/files.js";

/** The file is a mount point, its folder is closed to us, or its owner cannot be given to a new file. */
const NEEDS_WRITING_IN_PLACE = ["EBUSY", "EXDEV", "EACCES", "EROFS", "EPERM", "EINVAL"];

/** Replaces a file of the user's, in one step where it can. It keeps its mode and owner, and a link stays a link. */
export function replaceFile(file: string, was: Buffer, content: Buffer): void {
  const target = realpathSync(file);
  accessSync(target, constants.W_OK);
  const changed = new WardenError(
    "conflict",
    `${file} changed while warden was working on it`,
    "try again",
  );
  // An editor takes no lock, so this check comes just before the rename.
  const requireUnchanged = (): void => {
    if (!readFileSync(target).equals(was)) throw changed;
  };
  const old = openSync(target, "r");
  try {
    const { mode, uid, gid } = fstatSync(old);
    const whenStaged = (staged: string): void => {
      chownSync(staged, uid, gid);
      chmodSync(staged, mode & 0o777);
      requireUnchanged();
    };
    writeAtomically(target, content, { whenStaged });
    const replaced = readFileSync(old);
    if (replaced.equals(was)) return;
    // Someone saved the file between the check and the rename, so their text is put back.
    writeInPlace(target, replaced);
    throw changed;
  } catch (error) {
    if (!NEEDS_WRITING_IN_PLACE.includes(errorCode(error) ?? "")) throw error;
    requireUnchanged();
    writeInPlace(target, content);
  } finally {
    closeSync(old);
  }
}

/** Truncates after writing, so that a reader never finds the file empty. */
function writeInPlace(file: string, content: Buffer): void {
  const fd = openSync(file, "r+");
  try {
    writeFileSync(fd, content);
    ftruncateSync(fd, content.length);
  } finally {
    closeSync(fd);
  }
}
