// The values that a person has said are no secrets. The list holds keyed digests, so a line that an agent adds
// allows nothing.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../os/files.js";
import type { Folders } from "../os/folders.js";
import { digestOf, keyFile } from "./secret-files.js";

export interface Allowance {
  v: 1;
  digest: string;
  /** The variable or file that the person named. */
  what: string;
}

export type IsAllowed = (value: string) => boolean;

export const allowedFile = (folders: Folders): string => join(folders.config, "allowed.jsonl");

/** A key is the same however its lines are broken. */
export const allowanceDigest = (key: Buffer, value: string): string =>
  digestOf(key, Buffer.from(`allowed\0${value.replace(/\s/g, "")}`));

/** A line that is damaged, or from a newer warden, allows nothing. */
export function allowances(folders: Folders): Allowance[] {
  // A sandbox may hide the folder.
  const lines = existsSync(allowedFile(folders)) ? readIfPresent(allowedFile(folders)) : undefined;
  return (lines?.toString().split("\n") ?? []).flatMap((line) => {
    try {
      const record = JSON.parse(line) as Record<keyof Allowance, unknown>;
      return record.v === 1 && typeof record.what === "string" ? (record as Allowance) : [];
    } catch {
      return [];
    }
  });
}

export function readAllowed(folders: Folders): IsAllowed {
  const digests = new Set(allowances(folders).map(({ digest }) => digest));
  const key = digests.size > 0 ? readIfPresent(keyFile(folders)) : undefined;
  return (value) => key !== undefined && digests.has(allowanceDigest(key, value));
}
