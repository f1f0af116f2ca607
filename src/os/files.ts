import { linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** The code of a system error, such as ENOENT. Unlike a message, it cannot hold a value. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

export function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
}

export function readIfPresent(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

interface WriteOptions {
  mode?: number;
  /** False fails with EEXIST, even against a racing writer. */
  overwrite?: boolean;
  /** False skips waiting for the disk. */
  durable?: boolean;
}

/** Leaves the old content or the new, never a part. The file has its mode from the first byte. */
export function writeAtomically(
  file: string,
  content: string | Uint8Array,
  { mode = 0o600, overwrite = true, durable = true }: WriteOptions = {},
): void {
  const temporary = join(dirname(file), `.warden-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);
  try {
    writeFileSync(temporary, content, { mode, flag: "wx", flush: durable });
    (overwrite ? renameSync : linkSync)(temporary, file);
  } finally {
    rmSync(temporary, { force: true });
  }
}
