// The TLS settings of the bao CLI.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import { usageError } from "../../../model/errors.js";
import type { TlsSettings } from "../../../network/tls.js";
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

/** The roots that CACERT, CACERT_BYTES and CAPATH name. */
function extraRoots(env: Env): string[] {
  const folder = setting(env, "CAPATH");
  const inFolder = folder && { name: folder.name, value: readNamed(folder, readFolder) };
  const given = [pemSetting(env, "CACERT"), inFolder].filter((each) => each !== undefined);
  const invalid = given.find(({ value }) => !value.includes("BEGIN CERTIFICATE"));
  if (invalid) throw invalidSetting(invalid, "a PEM certificate");
  return given.map(({ value }) => value);
}

function clientCertificate(env: Env): Pick<TlsSettings, "cert" | "key"> {
  const cert = pemSetting(env, "CLIENT_CERT")?.value;
  const key = pemSetting(env, "CLIENT_KEY")?.value;
  if (cert === undefined && key === undefined) return {};
  const hint = "set BAO_CLIENT_CERT and BAO_CLIENT_KEY to a matching pair of unencrypted PEM files";
  if (cert === undefined || key === undefined)
    throw usageError("only one of the client certificate and its key is set", hint);
  try {
    createSecureContext({ ca: [], cert, key });
  } catch (error) {
    throw usageError(`the client certificate cannot be used (${errorCode(error) ?? "?"})`, hint);
  }
  return { cert, key };
}

export function tlsSettings(env: Env): TlsSettings {
  return {
    extraRoots: extraRoots(env),
    ...clientCertificate(env),
    serverName: setting(env, "TLS_SERVER_NAME")?.value,
    skipsVerification: flagSetting(env, "SKIP_VERIFY"),
  };
}
