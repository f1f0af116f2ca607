import { WardenError } from "../../model/errors.js";
import { errorCode } from "../../os/files.js";

const DISK_TROUBLE: Readonly<Record<string, string>> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file would pass the size limit",
  EROFS: "its disk is read-only",
  EACCES: "permission is denied",
};

export function explainWriteFailure(error: unknown, root: string): unknown {
  const code = errorCode(error) ?? "";
  if (code === "ENOENT")
    return new WardenError(
      "conflict",
      "this process stalled and lost its lock; nothing was written",
      "try again",
    );
  const cause = DISK_TROUBLE[code];
  if (cause === undefined) return error;
  const message = `the local store in ${root} cannot be written: ${cause} (${code}); nothing was changed`;
  return new WardenError("unreachable", message, "free some space or allow writing there, then try again");
}
