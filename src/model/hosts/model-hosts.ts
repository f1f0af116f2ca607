// Where providers serve models. A session's proxy filters what goes to these hosts.
import { escapeRegExp } from "../../text/text.js";

/** A star stands for any text. */
const MODEL_HOSTS = {
  anthropic: ["api.anthropic.com", "mcp-proxy.anthropic.com"],
  aws: [
    "bedrock-runtime*.amazonaws.com",
    "*.bedrock-runtime*.amazonaws.com",
    "bedrock-mantle.*.api.aws",
    "aws-external-anthropic.*.api.aws",
  ],
  azure: ["*.services.ai.azure.com", "*.openai.azure.com", "*.cognitiveservices.azure.com"],
  github: ["*.githubcopilot.com", "copilot-api.*.ghe.com", "models.github.ai"],
  google: [
    "*aiplatform.googleapis.com",
    "aiplatform.*.rep.googleapis.com",
    "claude.googleapis.com",
    "cloudcode-pa.googleapis.com",
    "generativelanguage.googleapis.com",
  ],
  openai: ["api.openai.com", "*.api.openai.com", "chatgpt.com", "*.chatgpt.com"],
  others: [
    "ai-gateway.vercel.sh",
    "api.cerebras.ai",
    "api.cline.bot",
    "api.deepseek.com",
    "api.fireworks.ai",
    "api.groq.com",
    "api.mistral.ai",
    "api.moonshot.ai",
    "api.together.xyz",
    "api.x.ai",
    "api.z.ai",
    "openrouter.ai",
    "router.huggingface.co",
  ],
} as const;

export type ModelProvider = keyof typeof MODEL_HOSTS;

export const MODEL_PROVIDERS = Object.keys(MODEL_HOSTS) as ModelProvider[];

export const hostsOf = (providers: readonly ModelProvider[]): string[] =>
  providers.flatMap((provider) => MODEL_HOSTS[provider]);

export function matchesHost(pattern: string, name: string): boolean {
  return new RegExp(`^${pattern.split("*").map(escapeRegExp).join(".*")}$`).test(name);
}

/** The narrowest name of the form `*.example.com` that covers a pattern. */
export const asWildcard = (pattern: string): string => pattern.replace(/^.*\*[^.]*\./, "*.");
