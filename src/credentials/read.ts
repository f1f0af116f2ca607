import { closeSync, constants, fstatSync, openSync, readSync, statSync } from "node:fs";
import type { FileContent } from "../model/file-content.js";

/** The most that the classifier is given. */
export const MAX_JUDGED_BYTES = 1024 * 1024;
/** A larger file is opened only if its name, or a record of `--out`, suggests a secret. */
export const MAX_UNNAMED_BYTES = 64 * 1024;
/** Above any file that `--out` writes. */
const MAX_READ_BYTES = 8 * 1024 * 1024;

/** Never waits, though the file may have been replaced by a pipe since it was looked at. */
export function readStart(file: string): FileContent {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const { size, mode } = fstatSync(descriptor);
    const bytes = Buffer.alloc(Math.min(size, MAX_READ_BYTES));
    const length = size === 0 ? 0 : readSync(descriptor, bytes, 0, bytes.length, 0);
    return { bytes: bytes.subarray(0, length), isPrivate: (mode & 0o777) === 0o600 };
  } finally {
    closeSync(descriptor);
  }
}

/** Empty for a pipe, a device, or a file that is missing or that this user cannot read. */
export function readText(file: string): string {
  try {
    return statSync(file).isFile() ? textOf(readStart(file).bytes) : "";
  } catch {
    return "";
  }
}

/** UTF-8 or UTF-16, with or without a byte-order mark, and with any line ends. */
export function textOf(bytes: Buffer): string {
  const [first, second] = bytes;
  const isBigEndian = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  const isWide = isBigEndian || (first === 0xff && second === 0xfe) || second === 0;
  let text: string;
  if (isWide) {
    const even = Buffer.from(bytes.subarray(0, bytes.length & ~1));
    if (isBigEndian) even.swap16();
    text = even.toString("utf16le");
  } else {
    text = bytes.toString();
  }
  return text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
}
