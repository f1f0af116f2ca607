// Where Codex would send model requests.
import { WardenError } from "../../model/errors.js";
import { type Table, tableAt, textAt, valueAt } from "../routes/settings.js";
import type { CodexConfig } from "./config.js";

const OPENAI = "https://api.openai.com/v1";
const CHATGPT = "https://chatgpt.com/backend-api/codex";
const BEDROCK = ["amazon-bedrock", "amazon-bedrock-runtime"];
/** Built in, and with an address that Codex works out itself. */
const VERTEX = "gcp";

export const selectedId = (settings: Table): string =>
  textAt(settings, "model_provider") ?? "openai";

export const isBedrock = (settings: Table, id: string): boolean =>
  BEDROCK.includes(id) || valueAt(settings, "model_providers", id, "aws") !== undefined;

/** The address that the settings give a provider, if they give one. */
export function ownAddress(settings: Table, id: string): string | undefined {
  return id === "openai"
    ? textAt(settings, "openai_base_url")
    : textAt(settings, "model_providers", id, "base_url");
}

const customIds = (settings: Table): string[] =>
  Object.keys(tableAt(settings, "model_providers")).filter(
    (id) => id !== VERTEX || ownAddress(settings, id) !== undefined,
  );

/** Of every provider, since a resumed thread keeps the one that it began with. */
export const gatewaysIn = (settings: Table): string[] =>
  ["openai", ...customIds(settings)].flatMap((id) => ownAddress(settings, id) ?? []);

export function refuseOtherProvider(settings: Table): void {
  const selected = selectedId(settings);
  if (["openai", ...BEDROCK, ...customIds(settings)].includes(selected)) return;
  throw new WardenError(
    "guard",
    `a session cannot protect Codex: the filter does not serve the provider "${selected}"`,
    "select `openai`, Bedrock, or a provider with a base_url of its own under model_providers",
  );
}

/** Gives each provider a base URL of the filter's. Bedrock's signature covers the host, so it gets none. */
export function pinProviders(
  { settings, login }: CodexConfig,
  filtered: (upstream: string) => string,
): Table {
  const byLogin = login === "key" ? OPENAI : CHATGPT;
  const providers = customIds(settings)
    .filter((id) => !isBedrock(settings, id))
    .map((id) => {
      const hasLogin = valueAt(settings, "model_providers", id, "requires_openai_auth") === true;
      const upstream = ownAddress(settings, id) ?? (hasLogin ? byLogin : OPENAI);
      return [id, { base_url: filtered(upstream) }] as const;
    });
  return {
    model_provider: selectedId(settings),
    openai_base_url: filtered(ownAddress(settings, "openai") ?? byLogin),
    model_providers: Object.fromEntries(providers),
  };
}
