// Where Codex would send model requests.
import { join } from "node:path";
import { WardenError } from "../../model/errors.js";
import type { Env } from "../../os/folders.js";
import { parseJson, readJson, type Table, tableAt, textAt, valueAt } from "../routes/settings.js";
import type { CodexConfig } from "./config.js";

const OPENAI = "https://api.openai.com/v1";
const CHATGPT = "https://chatgpt.com/backend-api/codex";

/** Every provider is pinned, since a resumed thread keeps the one that it began with. */
export function pinProviders(
  config: CodexConfig,
  env: Env,
  filtered: (upstream: string) => string,
): { pins: Table; notes: string[] } {
  const { settings } = config;
  const selected = textAt(settings, "model_provider") ?? "openai";
  // A signature over the body would not survive masking.
  const custom = Object.entries(tableAt(settings, "model_providers")).filter(
    ([id, provider]) => !id.startsWith("amazon-bedrock") && valueAt(provider, "aws") === undefined,
  );
  if (selected !== "openai" && !custom.some(([id]) => id === selected)) {
    const message = `a session cannot protect Codex: the filter does not serve the provider "${selected}"`;
    throw new WardenError(
      "guard",
      message,
      "select `openai`, or a provider with a base_url of its own under model_providers",
    );
  }
  const login = findLogin(config, env);
  const byLogin = login === "key" ? OPENAI : CHATGPT;
  const openai = textAt(settings, "openai_base_url");
  const own =
    selected === "openai" ? openai : textAt(settings, "model_providers", selected, "base_url");
  if (own === undefined && login === "workspace") {
    throw new WardenError(
      "guard",
      "behind the filter, Codex would ignore the region that your ChatGPT workspace may require",
      `set openai_base_url in ${join(config.folder, "config.toml")} to the workspace's address; with no region it is ${CHATGPT}`,
    );
  }
  const providers = custom.map(([id, provider]) => {
    const fallback = valueAt(provider, "requires_openai_auth") === true ? byLogin : OPENAI;
    return [id, { base_url: filtered(textAt(provider, "base_url") ?? fallback) }] as const;
  });
  const guess = `found no login, so requests go to ChatGPT; for an API key, set openai_base_url to ${OPENAI}`;
  return {
    pins: {
      model_provider: selected,
      openai_base_url: filtered(openai ?? byLogin),
      model_providers: Object.fromEntries(providers),
    },
    notes: own === undefined && login === "unknown" ? [guess] : [],
  };
}

/** `workspace` is a ChatGPT plan that can keep its data in one region. A login in the keyring is `unknown`. */
type CodexLogin = "key" | "chatgpt" | "workspace" | "unknown";

function findLogin({ folder, settings }: CodexConfig, env: Env): CodexLogin {
  if (env.CODEX_API_KEY) return "key";
  const { settings: auth, origin } = readJson(join(folder, "auth.json"));
  const mode = textAt(auth, "auth_mode") ?? (textAt(auth, "OPENAI_API_KEY") ? "apikey" : undefined);
  if (mode === "apikey" || settings.forced_login_method === "api") return "key";
  const claims = textAt(auth, "tokens", "id_token")?.split(".")[1];
  if (claims === undefined)
    return mode !== undefined || env.CODEX_ACCESS_TOKEN ? "chatgpt" : "unknown";
  const token = parseJson(Buffer.from(claims, "base64url").toString(), `the login in ${origin}`);
  const plan = textAt(token.settings, "https://api.openai.com/auth", "chatgpt_plan_type") ?? "";
  return /^(ent|edu|business|hc)/.test(plan) ? "workspace" : "chatgpt";
}
