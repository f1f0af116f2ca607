import { isUtf8 } from "node:buffer";
import {
  type BigIntStats,
  closeSync,
  constants,
  fstatSync,
  fsyncSync,
  openSync,
  writeSync,
} from "node:fs";
import type { Span } from "../../mask/search/edges.js";
import { describeCode, errorCode } from "../../os/files.js";
import type { SearchedFile } from "../files.js";
import { fill } from "../unpack/input.js";

/** A file is held in memory while it is rewritten. */
const MAX_BYTES = 1024 ** 3;
const CHANGED = "it has changed since it was searched; close the program that writes it";

/**
 * Lets `edit` change the file's text, and writes back only the stretches that it returns: the file keeps its
 * inode, no copy of it is made, and a line appended meanwhile survives. If the file is left, returns why.
 */
export function rewrite(file: SearchedFile, edit: (text: Buffer) => Span[]): string | undefined {
  const { path, stats, isCompressed } = file;
  if (!stats) return "it is a stream";
  if (isCompressed) return "it is compressed; delete it, or unpack it and scan again";
  if ((stats.mode & 0o222n) === 0n) return "it is read-only";
  if (stats.size > MAX_BYTES) return "it is over the limit of 1 GiB for rewriting";
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
    if (hasChanged(fd, stats)) return CHANGED;
    const text = Buffer.alloc(Number(stats.size));
    fill(fd, text, 0);
    if (isBinary(text))
      return "it is a database or other binary file; remove the entry with its own program";
    const changes = edit(text);
    if (hasChanged(fd, stats)) return CHANGED;
    for (const { start, end } of changes)
      for (let at = start; at < end;) at += writeSync(fd, text, at, end - at, at);
    fsyncSync(fd);
    return undefined;
  } catch (error) {
    const code = errorCode(error);
    if (code === undefined) throw error;
    return describeCode(code);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function hasChanged(fd: number, before: BigIntStats): boolean {
  const now = fstatSync(fd, { bigint: true });
  return (["dev", "ino", "size", "mtimeNs", "ctimeNs"] as const).some(
    (key) => now[key] !== before[key],
  );
}

/** Such a format may have checksums or indexes. A log with a stray Latin-1 byte is still text. */
function isBinary(bytes: Buffer): boolean {
  return bytes.includes(0) || (!isUtf8(bytes) && bytes.some((byte) => byte < 7));
}
