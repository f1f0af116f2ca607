import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import tls, { type ConnectionOptions } from "node:tls";
import { usageError } from "../../../model/errors.js";
import { rememberedRoot } from "../../../network/authorities.js";
import { errorCode } from "../../../os/files.js";
import type { Env } from "../../../os/folders.js";
import { flagSetting, invalidSetting, readNamed, type Setting, setting } from "./settings.js";

function readFolder(folder: string): string {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) =>
    join(folder, name),
  );
  return files
    .filter((file) => statSync(file).isFile())
    .map((file) => readFileSync(file, "utf8"))
    .join("\n");
}

/** The PEM text of X_BYTES, else of the file X. */
function pemSetting(env: Env, suffix: string): Setting | undefined {
  const file = setting(env, suffix);
  return setting(env, `${suffix}_BYTES`) ?? (file && { name: file.name, value: readNamed(file) });
}

/** The authorities that CACERT, CACERT_BYTES and CAPATH name. */
export function ownAuthorities(env: Env): string[] {
  const folder = setting(env, "CAPATH");
  const sources = [
    pemSetting(env, "CACERT"),
    folder && { name: folder.name, value: readNamed(folder, readFolder) },
  ];
  return sources.flatMap((source) => {
    if (source && !source.value.includes("BEGIN CERTIFICATE"))
      throw invalidSetting(source, "a PEM certificate");
    return source?.value ?? [];
  });
}

/** The user's own, and the root that last vouched for this server if the system still trusts it. */
export function likelyAuthorities(env: Env, url: URL): string[] {
  return [...ownAuthorities(env), ...rememberedRoot(env, url)];
}

export function tlsOptions(env: Env, ca: string[]): ConnectionOptions {
  const cert = pemSetting(env, "CLIENT_CERT");
  const key = pemSetting(env, "CLIENT_KEY");
  const hint = "set BAO_CLIENT_CERT and BAO_CLIENT_KEY to a matching pair of unencrypted PEM files";
  if (!cert !== !key)
    throw usageError("only one of the client certificate and its key is set", hint);
  const servername = setting(env, "TLS_SERVER_NAME")?.value;
  // Always explicit, or NODE_TLS_REJECT_UNAUTHORIZED would decide.
  const rejectUnauthorized = !flagSetting(env, "SKIP_VERIFY");
  try {
    const secureContext = tls.createSecureContext({ ca, cert: cert?.value, key: key?.value });
    return { secureContext, rejectUnauthorized, ...(servername && { servername }) };
  } catch (error) {
    throw usageError(`the client certificate cannot be used (${errorCode(error) ?? "?"})`, hint);
  }
}
