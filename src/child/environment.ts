import { existsSync } from "node:fs";
import { join } from "node:path";
import { TOKEN_FILE } from "../model/key-files.js";
import { type NamedSecret, Secret } from "../model/secret.js";
import { type Env, homeFolder } from "../os/folders.js";

const STORE_CREDENTIAL =
  /^((BAO|VAULT)_(\w+_)?(TOKEN|CLIENT_KEY_BYTES|MFA|HEADERS|SECRET_ID|JWT|UNSEAL_KEY|DEV_ROOT_TOKEN_ID)|WARDEN_FINGERPRINT_KEY)$/;
const LOGIN = /^(BAO|VAULT)_(ROLE_ID|JWT|JWT_FILE)$/;

const OTHER_SOURCE = /^(BAO|VAULT)_(TOKEN_PATH|CONFIG_PATH|AGENT_ADDR)$/;

/** A token that no server knows. With none at all, `bao`, `vault` and their libraries take the one in ~/.vault-token. */
export const WITHHELD_TOKEN = "withheld-by-warden";

/** The store tokens and keys in the environment. */
export function inheritedSecrets(env: Env): NamedSecret[] {
  return Object.entries(env).flatMap(([name, text]) =>
    text && text !== WITHHELD_TOKEN && STORE_CREDENTIAL.test(name)
      ? [{ name, secret: new Secret(text) }]
      : [],
  );
}

export function withoutCredentials(env: Env): Env {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !STORE_CREDENTIAL.test(name) && !LOGIN.test(name)),
  );
}

/**
 * The variables that stop `bao` and `vault` in the child from falling back to another token than the
 * caller's, such as the person's login at home, which could reach more.
 */
function withoutFallback(env: Env, keepToken: boolean): Env {
  const token = env.BAO_TOKEN || env.VAULT_TOKEN;
  // `vault` does not know BAO_TOKEN.
  if (token && keepToken) return { VAULT_TOKEN: token };
  const isSet = (names: RegExp): boolean =>
    Object.keys(env).some((name) => names.test(name) && env[name]);
  if (token || isSet(LOGIN))
    return isSet(OTHER_SOURCE) || hasTokenAtHome(env) ? { VAULT_TOKEN: WITHHELD_TOKEN } : {};
  // `vault` ignores these variables and would use the login at home. The empty BAO_TOKEN lets `bao` follow them.
  const hasOwnPlace =
    env.BAO_TOKEN_PATH || env.VAULT_TOKEN_PATH || (env.BAO_CONFIG_PATH && !env.VAULT_CONFIG_PATH);
  return hasOwnPlace && hasTokenAtHome(env) ? { BAO_TOKEN: "", VAULT_TOKEN: WITHHELD_TOKEN } : {};
}

/** As if the caller had a token of its own, so that its child may not use the login at home either. */
export function withoutHomeLogin(env: Env): Env {
  return { ...env, VAULT_TOKEN: env.VAULT_TOKEN || WITHHELD_TOKEN };
}

function hasTokenAtHome(env: Env): boolean {
  return [TOKEN_FILE, ".vault", ".bao"].some((name) => existsSync(join(homeFolder(env), name)));
}

export function childEnvironment(inherited: Env, keepToken: boolean): Record<string, string> {
  const env: Record<string, string> = {};
  const kept = {
    ...(keepToken ? inherited : withoutCredentials(inherited)),
    ...withoutFallback(inherited, keepToken),
  };
  for (const [name, text] of Object.entries(kept)) if (text !== undefined) env[name] = text;
  return env;
}
