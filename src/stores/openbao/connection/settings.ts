import { usageError, type WardenError } from "../../../model/errors.js";
import { errorCode, readNamedFile } from "../../../os/files.js";
import type { Env } from "../../../os/folders.js";

export interface Setting {
  /** The variable that gave it, for messages. */
  name: string;
  value: string;
}

/** BAO_X, else VAULT_X. As in the bao CLI, an empty BAO_X hides VAULT_X. */
export function setting(env: Env, suffix: string): Setting | undefined {
  const name = env[`BAO_${suffix}`] === undefined ? `VAULT_${suffix}` : `BAO_${suffix}`;
  const value = env[name];
  return value ? { name, value } : undefined;
}

export function invalidSetting({ name }: Pick<Setting, "name">, expected: string): WardenError {
  return usageError(`${name} is not ${expected}`, `correct ${name}, or unset it`);
}

/** The content of the file that a setting names. */
export function readNamed(
  { name, value }: Setting,
  read = (file: string) => readNamedFile(file).toString(),
): string {
  try {
    return read(value);
  } catch (error) {
    // The variable may hold the key itself in place of its path, so it is not repeated.
    throw usageError(
      `what ${name} names cannot be read (${errorCode(error) ?? "?"})`,
      `correct ${name}`,
    );
  }
}

/** The value, if it is set. `expected` puts the pattern in words. */
function checkedSetting(
  env: Env,
  suffix: string,
  pattern: RegExp,
  expected: string,
): string | undefined {
  const found = setting(env, suffix);
  if (found && !pattern.test(found.value)) throw invalidSetting(found, expected);
  return found?.value;
}

export function flagSetting(env: Env, suffix: string): boolean {
  return /^[1t]/i.test(
    checkedSetting(env, suffix, /^(0|f|false|1|t|true)$/i, "true or false") ?? "",
  );
}

export interface Connection {
  /** Where requests go. Behind a unix socket, a stand-in. */
  url: URL;
  socketPath: string | undefined;
  /** The address as messages show it: without any user name or password. */
  address: string;
  /** The variable that named it, if one did. */
  addressFrom: string | undefined;
  namespace: string | undefined;
  timeoutMs: number;
  maxRetries: number | undefined;
  followRedirect: boolean;
}

export function connectionFrom(env: Env): Connection {
  const named = setting(env, "AGENT_ADDR") ?? setting(env, "ADDR");
  const text = named?.value.trim() ?? "https://127.0.0.1:8200";
  const socketPath = /^unix:\/\/(.+)/.exec(text)?.[1];
  if (named && !socketPath && !(/^https?:\/\//i.test(text) && URL.canParse(text))) {
    throw invalidSetting(named, "an address that starts with https://, http:// or unix://");
  }
  const url = new URL(socketPath ? "http://localhost" : text);
  const namespace = checkedSetting(env, "NAMESPACE", /^[!-~]+$/, "a namespace");
  const retries = checkedSetting(env, "MAX_RETRIES", /^\d+$/, "a whole number");
  return {
    url,
    socketPath,
    address: socketPath ? text : url.origin + url.pathname.replace(/\/+$/, ""),
    addressFrom: named?.name,
    namespace,
    timeoutMs: timeoutFrom(env) || 60_000,
    maxRetries: retries ? Number(retries) : undefined,
    followRedirect: !flagSetting(env, "DISABLE_REDIRECTS"),
  };
}

const MILLISECONDS: Readonly<Record<string, number>> = {
  ms: 1,
  s: 1000,
  "": 1000,
  m: 60_000,
  h: 3_600_000,
};

/** Seconds, or a Go duration such as 1.5s or 1m30s. */
const DURATION = /^(\d+|(\d+(\.\d+)?(ms|s|m|h))+)$/;

function timeoutFrom(env: Env): number {
  const timeout = checkedSetting(env, "CLIENT_TIMEOUT", DURATION, "a duration such as 30s") ?? "";
  let total = 0;
  for (const [, amount, unit = ""] of timeout.matchAll(/([\d.]+)([a-z]*)/g))
    total += Number(amount) * (MILLISECONDS[unit] ?? 0);
  return Math.min(total, 2 ** 31 - 1);
}
