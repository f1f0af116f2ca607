// Single-use wrapping tokens in the local store.
import { randomBytes } from "node:crypto";
import { rmSync, statSync, unlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Fields, Secret } from "../../model/secret.js";
import { spentWrappingToken } from "../../model/store.js";
import { errorCode } from "../../os/files.js";
import { LOCAL_TOKEN_PREFIX } from "../key-value.js";
import { loadFields, storeFields, wrapFileName, type WrapRecord } from "./records.js";
import { explainWriteFailure, type SealedFiles, sealedFilesIn } from "./sealed-files.js";

export async function wrap(
  files: SealedFiles,
  fields: Fields,
  ttlSeconds: number,
): Promise<Secret> {
  const token = new Secret(LOCAL_TOKEN_PREFIX + randomBytes(24).toString("base64url"));
  const file = fileOf(files, token);
  const expiresAt = Date.now() + ttlSeconds * 1000;
  // A file's time is its expiry, so that old ones are cleared without opening them.
  for (const old of sealedFilesIn(dirname(file))) {
    if ((statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - 60_000)
      rmSync(old, { force: true });
  }
  const record: WrapRecord = { expiresAt, fields: storeFields(fields) };
  await files.holding(file, (staging) => files.write(file, record, staging));
  utimesSync(file, new Date(expiresAt), new Date(expiresAt));
  return token;
}

export function unwrap(files: SealedFiles, token: Secret): Fields {
  const file = fileOf(files, token);
  const record = files.read(file) as WrapRecord | undefined;
  try {
    // Of racing readers, only one can remove the file.
    unlinkSync(file);
  } catch (error) {
    throw errorCode(error) === "ENOENT"
      ? spentWrappingToken()
      : explainWriteFailure(error, files.root);
  }
  if (!record || record.expiresAt < Date.now()) throw spentWrappingToken();
  return loadFields(record.fields);
}

function fileOf({ root }: SealedFiles, token: Secret): string {
  return join(root, "wrapped", wrapFileName(token));
}
