import type { Env } from "../../../os/folders.js";

/** By these warden finds its session, and `bao` and `vault` leave the token file alone. None is a secret. */
const NAMES = ["WARDEN_SESSION", "WARDEN_SESSION_FOLDER", "BAO_CONFIG_PATH", "VAULT_CONFIG_PATH"];

export function sessionVariables(env: Env): Env {
  return Object.fromEntries(
    NAMES.filter((name) => env[name] !== undefined).map((name) => [name, env[name]]),
  );
}
