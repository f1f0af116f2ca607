import { WardenError } from "../model/errors.js";
import { type NamedSecret, Secret } from "../model/secret.js";
import type { Env } from "../os/folders.js";

const STORE_CREDENTIAL =
  /^((BAO|VAULT)_(\w+_)?(TOKEN|CLIENT_KEY_BYTES|MFA|HEADERS|SECRET_ID|UNSEAL_KEY|DEV_ROOT_TOKEN_ID)|WARDEN_FINGERPRINT_KEY)$/;

/** Linux starts no program that is given a longer `NAME=value`. */
const MAX_VARIABLE_BYTES = 128 * 1024 - 1;

/** The store tokens and keys in the environment. */
export function inheritedSecrets(env: Env): NamedSecret[] {
  return Object.entries(env).flatMap(([name, text]) =>
    text && STORE_CREDENTIAL.test(name) ? [{ name, secret: new Secret(text) }] : [],
  );
}

export function childEnvironment(
  inherited: Env,
  values: readonly NamedSecret[],
  keepToken: boolean,
): Record<string, string> {
  const env: Record<string, string> = {};
  for (const [name, text] of Object.entries(inherited))
    if (text !== undefined && (keepToken || !STORE_CREDENTIAL.test(name))) env[name] = text;
  for (const { name, secret } of values) {
    if (secret.includes("\0")) throw unfit(`the value for ${name} holds a NUL byte, which no variable can`);
    if (process.platform === "linux" && `${name}=`.length + secret.byteLength > MAX_VARIABLE_BYTES)
      throw unfit(`the value for ${name} is ${secret.byteLength} bytes, more than a variable can hold`);
    env[name] = secret.reveal();
  }
  return env;
}

export function unfit(message: string): WardenError {
  const hint = "deliver it as a file: move it from `env` to `files` in the lane";
  return new WardenError("not-executable", message, hint);
}
