// How Codex is logged in, as far as its files show.
import { join } from "node:path";
import type { Env } from "../../os/folders.js";
import { parseJson, readJson, type Table, tableAt, textAt } from "../routes/settings.js";

/** A `workspace` has a policy, and may keep its data in one region. An `unknown` login may be one. */
export type CodexLogin = "key" | "personal" | "workspace" | "unknown";

const PERSONAL_PLAN = /^(free|go|plus|pro\w*)$/;

const readAuth = (folder: string): Table => readJson(join(folder, "auth.json")).settings;

export function findLogin(folder: string, settings: Table, env: Env): CodexLogin {
  if (env.CODEX_API_KEY || settings.forced_login_method === "api") return "key";
  // Beside a login in the keyring, auth.json is left from an earlier one.
  const store = textAt(settings, "cli_auth_credentials_store") ?? "file";
  if (store !== "file" || env.CODEX_ACCESS_TOKEN) return "unknown";
  const auth = readAuth(folder);
  const mode = textAt(auth, "auth_mode") ?? (textAt(auth, "OPENAI_API_KEY") && "apikey");
  if (mode === "apikey") return "key";
  const claims = textAt(auth, "tokens", "id_token")?.split(".")[1];
  if (claims === undefined) return "unknown";
  const token = parseJson(Buffer.from(claims, "base64url").toString(), `the login in ${folder}`);
  const plan = textAt(token.settings, "https://api.openai.com/auth", "chatgpt_plan_type") ?? "";
  return PERSONAL_PLAN.test(plan) ? "personal" : "workspace";
}

/** The AWS key that Codex's own set-up of Bedrock has saved, as AWS's variables. */
export function savedAwsKey(folder: string): Env {
  const key = tableAt(readAuth(folder), "bedrock_access_keys");
  if (textAt(key, "access_key_id") === undefined) return {};
  return {
    AWS_ACCESS_KEY_ID: textAt(key, "access_key_id"),
    AWS_SECRET_ACCESS_KEY: textAt(key, "secret_access_key"),
    AWS_SESSION_TOKEN: textAt(key, "session_token"),
  };
}
