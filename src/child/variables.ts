// Puts a delivery's values into a command's environment.
import { WardenError } from "../model/errors.js";
import type { NamedSecret } from "../model/secret.js";

/** Linux starts no program that is given a longer `NAME=value`. */
const MAX_VARIABLE_BYTES = 128 * 1024 - 1;

export function withValues(
  inherited: Record<string, string>,
  values: readonly NamedSecret[],
): Record<string, string> {
  const env = { ...inherited };
  if (values.some(({ name }) => name === "VAULT_TOKEN") && env.BAO_TOKEN === "")
    delete env.BAO_TOKEN;
  for (const { name, secret } of values) {
    if (secret.includes("\0"))
      throw unfit(`the value for ${name} holds a NUL byte, which no variable can`);
    if (process.platform === "linux" && `${name}=`.length + secret.byteLength > MAX_VARIABLE_BYTES)
      throw unfit(
        `the value for ${name} is ${secret.byteLength} bytes, more than a variable can hold`,
      );
    env[name] = secret.reveal();
  }
  return env;
}

export function unfit(message: string): WardenError {
  const hint = "deliver it as a file: move it from `env` to `files` in the lane";
  return new WardenError("not-executable", message, hint);
}
