import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readdirSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { WardenError } from "../../model/errors.js";
import { STORE_KEY_FILE } from "../../model/key-files.js";
import { errorCode, makeFolder, readIfPresent } from "../../os/files.js";
import type { Folders } from "../../os/folders.js";
import { createKeyFile, parseKey } from "../key-file.js";

const HEADER = Buffer.from("warden-sealed-1\n");
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** A file name for any text: no two differ only in case, and none is too long. */
export function fileNameFor(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

/** JSON under AES-256-GCM. A file's path is authenticated too, so it cannot pass for another. */
export class SealedFiles {
  readonly root: string;
  readonly #keyFile: string;
  #key: Buffer | undefined;
  /** Each file as it was last opened. A scan reads the same one for every version in it. */
  readonly #opened = new Map<string, { content: Buffer; data: unknown }>();

  constructor(folders: Folders) {
    this.root = join(folders.data, "store");
    this.#keyFile = join(folders.config, STORE_KEY_FILE);
  }

  /** Call before the first file is made. A store that has lost its key never gets a new one. */
  key(): Buffer {
    if (this.#key) return this.#key;
    // Look for data first. A racing first writer makes the key and then the folder, so data implies a key.
    const hasData = existsSync(this.root);
    const content =
      readIfPresent(this.#keyFile) ?? (hasData ? undefined : createKeyFile(this.#keyFile));
    this.#key = content && parseKey(content);
    if (this.#key) return this.#key;
    const message = `the local store's key ${this.#keyFile} is ${content ? "damaged" : "missing"}`;
    const hint = `restore it from a backup, or move ${this.root} away to start again`;
    throw new WardenError("unreachable", message, hint);
  }

  /** The result is shared between calls, and must not be changed. */
  read(file: string): unknown {
    const content = readIfPresent(file);
    if (!content) return undefined;
    const known = this.#opened.get(file);
    const opened = known?.content.equals(content)
      ? known
      : { content, data: this.#open(file, content) };
    this.#opened.set(file, opened);
    return opened.data;
  }

  #open(file: string, content: Buffer): unknown {
    const key = this.key();
    const nonceEnd = HEADER.length + NONCE_BYTES;
    const tagEnd = nonceEnd + TAG_BYTES;
    const nonce = content.subarray(HEADER.length, nonceEnd);
    try {
      const decipher = createDecipheriv("aes-256-gcm", key, nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(this.#authenticatedData(content.subarray(0, HEADER.length), file));
      decipher.setAuthTag(content.subarray(nonceEnd, tagEnd));
      return JSON.parse(
        Buffer.concat([decipher.update(content.subarray(tagEnd)), decipher.final()]).toString(),
      );
    } catch {
      const message = `the local store's file ${file} is damaged, sealed with another key, or from a newer warden`;
      const hint = "restore it from a backup, or move it away; warden leaves it as it is";
      throw new WardenError("unreachable", message, hint);
    }
  }

  /** Leaves the old content or the new. `staging` is a folder of the caller's own, on the same disk. */
  write(file: string, content: unknown, staging: string): void {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.key(), nonce).setAAD(
      this.#authenticatedData(HEADER, file),
    );
    const sealed = Buffer.concat([cipher.update(JSON.stringify(content)), cipher.final()]);
    const staged = join(staging, `${nonce.toString("hex")}.tmp`);
    writeFileSync(staged, Buffer.concat([HEADER, nonce, cipher.getAuthTag(), sealed]), {
      mode: 0o600,
      flush: true,
    });
    renameSync(staged, file);
    // The rename survives a power cut only once its folder is on the disk.
    const folder = openSync(dirname(file), "r");
    try {
      fsyncSync(folder);
    } finally {
      closeSync(folder);
    }
  }

  /** Runs `work` with the lock on `file`, and with a folder of its own for staging. */
  async holding<T>(file: string, work: (staging: string) => T): Promise<T> {
    const { withLock } = await import("../../os/lock.js");
    try {
      this.key();
      makeFolder(dirname(file));
      return await withLock(file, work);
    } catch (error) {
      throw explainWriteFailure(error, this.root);
    }
  }

  #authenticatedData(header: Buffer, file: string): Buffer {
    return Buffer.concat([header, Buffer.from(relative(this.root, file))]);
  }
}

/** Leaves out locks and unfinished writes. */
export function sealedFilesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => /^[0-9a-f]+$/.test(name)).map((name) => join(folder, name));
}

const DISK_TROUBLE: Readonly<Record<string, string>> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file would pass the size limit",
  EROFS: "its disk is read-only",
  EACCES: "permission is denied",
};

export function explainWriteFailure(error: unknown, root: string): unknown {
  const code = errorCode(error) ?? "";
  if (code === "ENOENT") {
    const hint = "try again";
    return new WardenError(
      "conflict",
      "this process stalled and lost its lock; nothing was written",
      hint,
    );
  }
  const cause = DISK_TROUBLE[code];
  if (cause === undefined) return error;
  const message = `the local store in ${root} cannot be written: ${cause} (${code}); nothing was changed`;
  return new WardenError(
    "unreachable",
    message,
    "free some space or allow writing there, then try again",
  );
}
