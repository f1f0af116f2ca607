// The files into which `--out` wrote a high-risk value. Nothing in a bare token says that it is one, so the hook
// needs this list to stop an agent from printing it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { WardenError } from "../model/errors.js";
import type { FileContent } from "../model/file-content.js";
import { FINGERPRINT_KEY_FILE } from "../model/key-files.js";
import { readIfPresent } from "../os/files.js";
import type { Folders } from "../os/folders.js";
import { parseJson } from "../text/text.js";

export interface SecretFile {
  v: 1 | 2;
  /** Absolute, with links resolved. */
  file: string;
  /** Absent for the content of a wrapping token. */
  lane?: string;
  /** What was written. Version 1 has neither, and also lists imported dotenv files. */
  size?: number;
  digest?: string;
}

export const listFile = (folders: Folders): string => join(folders.state, "secret-files.jsonl");
export const keyFile = (folders: Folders): string => join(folders.config, FINGERPRINT_KEY_FILE);

/** Oldest first. */
export function secretFiles(folders: Folders): SecretFile[] {
  // A sandbox may hide the folder.
  if (!existsSync(listFile(folders))) return [];
  const lines = readIfPresent(listFile(folders))?.toString().split("\n") ?? [];
  return lines.flatMap((line, at) => {
    const record = line.trim() === "" ? [] : parseRecord(line);
    if (record) return record;
    const cause = `line ${at + 1} of ${listFile(folders)}, the list of files that hold a secret, is damaged`;
    throw new WardenError(
      "unexpected",
      cause,
      "have a person delete that line, and any file that it names",
    );
  });
}

function parseRecord(line: string): SecretFile | undefined {
  const record = parseJson(line) as Partial<SecretFile> | undefined;
  if (typeof record?.file !== "string") return undefined;
  const { v, size, digest } = record;
  const isWhole = v === 1 || (v === 2 && typeof size === "number" && typeof digest === "string");
  return isWhole ? (record as SecretFile) : undefined;
}

/** Gives `KEYID:MAC`. It is keyed, and unlike any fingerprint, so that the list is of no use for testing guesses. */
export function digestOf(key: Buffer, bytes: Buffer): string {
  const { createHmac } = process.getBuiltinModule("node:crypto");
  const mac = (data: Buffer | string): string =>
    createHmac("sha256", key).update(data).digest("hex");
  return `${mac("key id").slice(0, 8)}:${mac(bytes).slice(0, 32)}`;
}

/** Whether a file begins with what the record says was written. A moved or copied file does too. */
export function holdsRecorded(
  folders: Folders,
  record: SecretFile,
  file: string,
  { bytes, isPrivate }: FileContent,
): boolean {
  const key = record.digest === undefined ? undefined : readIfPresent(keyFile(folders));
  const digest = key && digestOf(key, bytes.subarray(0, record.size));
  if (digest && record.digest?.startsWith(digest.slice(0, 9))) return digest === record.digest;
  // There is no digest, or its key is lost. A file that still has its private mode is taken to be the same.
  return file === record.file && isPrivate;
}
