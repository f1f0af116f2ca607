import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { WITHHELD_TOKEN } from "../../../child/environment.js";
import { WardenError } from "../../../model/errors.js";
import { TOKEN_FILE } from "../../../model/key-files.js";
import { Secret } from "../../../model/secret.js";
import { BadToken, type StoreUser } from "../../../model/store.js";
import { shellWord } from "../../../text/text.js";
import { readIfPresent, readNamedFile } from "../../../os/files.js";
import { type Env, homeFolder } from "../../../os/folders.js";
import { loginHint } from "./failures.js";
import { hasLogin } from "./login.js";
import { type Connection, setting } from "./settings.js";

export interface FoundToken {
  token: Secret;
  /** The variable, helper or file that gave it. */
  source: string;
  /** A helper is slow to ask, and may prompt. */
  isFromHelper?: true;
  /** For a token that warden got by logging in: how long it lasts. */
  loginSeconds?: number;
}

/** An agent that has a login of its own never takes its person's token from a file. */
export function logsInFirst(env: Env, { isAgent }: StoreUser): boolean {
  const variable = setting(env, "TOKEN")?.value;
  return hasLogin(env) && (variable === WITHHELD_TOKEN || (variable === undefined && isAgent));
}

/** The variable, else the token helper, else the token file. A local agent may need none. */
export async function findToken(
  env: Env,
  connection: Connection,
  user: StoreUser,
): Promise<FoundToken | undefined> {
  const variable = setting(env, "TOKEN");
  if (variable?.value === WITHHELD_TOKEN) {
    const hint = "give --keep-token to the warden command that started it";
    throw new BadToken("denied", "this command was started without the store's token", hint);
  }
  if (variable) return credentialFrom(variable.value, variable.name, user);
  const helper = findHelper(env, connection);
  if (helper !== undefined) {
    const text = await runHelper(helper, env, connection, user);
    const found = credentialFrom(text, `the token helper ${helper}`, user);
    return found && { ...found, isFromHelper: true };
  }
  const named = setting(env, "TOKEN_PATH")?.value;
  const file = named ?? join(homeFolder(env), TOKEN_FILE);

  const content =
    named !== undefined && existsSync(named) ? readNamedFile(named) : readIfPresent(file);
  return credentialFrom(content?.toString() ?? "", file, user);
}

function credentialFrom(text: string, source: string, user: StoreUser): FoundToken | undefined {
  const token = text.trim();
  if (token === "") return undefined;
  if (/^[ -~]+$/.test(token)) return { token: new Secret(token), source };
  const hint = loginHint(user);
  throw new WardenError(
    "denied",
    `the token from ${source} holds characters that no token has`,
    hint,
  );
}

export function findHelper(env: Env, { addressFrom }: Connection): string | undefined {
  const named = setting(env, "CONFIG_PATH")?.value;
  // The helper in ~/.vault has Vault's tokens, which are not for a server that only `bao` is pointed at.
  const usual = addressFrom?.startsWith("BAO_") ? [".bao"] : [".bao", ".vault"];
  const files = named ? [named] : usual.map((name) => join(homeFolder(env), name));
  for (const file of files) {
    const config = readConfigFile(file).replace(/\/\*.*?\*\//gs, "");
    const quoted = /^[\s{]*"?token_helper"?\s*[=:]\s*"((?:[^"\\\n]|\\.)+)"/m.exec(config)?.[1];
    if (quoted !== undefined) return quoted.replace(/\\(.)/g, "$1");
  }
  return undefined;
}

function readConfigFile(file: string): string {
  // Other tools use ~/.vault as a folder.
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats?.isFile() ? (readIfPresent(file)?.toString() ?? "") : "";
}

async function runHelper(
  helper: string,
  env: Env,
  { address, timeoutMs }: Connection,
  user: StoreUser,
): Promise<string> {
  const { startHelper } = await import("../../../os/helper-programs.js");
  const result = await startHelper(`${shellWord(helper)} get`, {
    shell: true,
    env: { ...env, BAO_ADDR: address, VAULT_ADDR: address },
    stdin: "ignore",
    stderr: "ignore",
    timeout: timeoutMs,
  });
  if (!result.failed) return result.stdout;
  const cause = result.timedOut
    ? "timed out"
    : `failed with status ${result.exitCode ?? "unknown"}`;
  const hint = loginHint(user);
  throw new WardenError("denied", `the token helper ${helper} ${cause}`, hint);
}
