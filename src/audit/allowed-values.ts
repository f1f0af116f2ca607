// The values that a person has said are no secrets. The list holds keyed digests, so a line that an agent adds
// allows nothing.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../os/files.js";
import type { Folders } from "../os/folders.js";
import { parseJson } from "../text/text.js";
import { digestOf, keyFile } from "./secret-files.js";

export interface Allowance {
  v: 1;
  digest: string;
  /** The variable or file that the person named. */
  what: string;
}

export type IsAllowed = (value: string) => boolean;

export const allowedFile = (folders: Folders): string => join(folders.config, "allowed.jsonl");

/** White space is left out, so that a private key is allowed however its lines are broken. */
export const allowanceDigest = (key: Buffer, value: string): string =>
  digestOf(key, Buffer.from(`allowed\0${value.replace(/\s/g, "")}`));

/** A line that is damaged, or from a newer warden, allows nothing. */
export function allowances(folders: Folders): Allowance[] {
  // A sandbox may hide the folder.
  if (!existsSync(allowedFile(folders))) return [];
  const lines = readIfPresent(allowedFile(folders))?.toString().split("\n") ?? [];
  return lines
    .map((line) => parseJson(line) as Partial<Allowance> | undefined)
    .filter((record): record is Allowance => record?.v === 1 && typeof record.what === "string");
}

export function readAllowed(folders: Folders): IsAllowed {
  const digests = new Set(allowances(folders).map(({ digest }) => digest));
  const key = digests.size > 0 ? readIfPresent(keyFile(folders)) : undefined;
  return (value) => key !== undefined && digests.has(allowanceDigest(key, value));
}
