// Where Claude Code would send a conversation, and whether a base URL can stand in for that.
import type { ModelProvider } from "../../model/hosts/model-hosts.js";
import type { ProxyTerms } from "../../model/session.js";
import type { Env } from "../../os/folders.js";
import { isOn } from "./settings.js";

export const ANTHROPIC = "https://api.anthropic.com";

export const PROVIDER_SWITCHES: Readonly<Record<string, ModelProvider>> = {
  CLAUDE_CODE_USE_BEDROCK: "aws",
  CLAUDE_CODE_USE_MANTLE: "aws",
  CLAUDE_CODE_USE_ANTHROPIC_AWS: "aws",
  CLAUDE_CODE_USE_VERTEX: "google",
  CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: "google",
  CLAUDE_CODE_USE_FOUNDRY: "azure",
  CLAUDE_CODE_USE_GATEWAY: "anthropic",
};

export const BASE_URLS = [
  "ANTHROPIC_BASE_URL",
  "ANTHROPIC_BEDROCK_BASE_URL",
  "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
  "ANTHROPIC_AWS_BASE_URL",
  "ANTHROPIC_VERTEX_BASE_URL",
  "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
  "ANTHROPIC_FOUNDRY_BASE_URL",
];

/** With these, its telemetry holds prompts, and what tools were given and gave back. */
export const LOGS_CONTENT = [
  "OTEL_LOG_USER_PROMPTS",
  "OTEL_LOG_SYSTEM_PROMPTS",
  "OTEL_LOG_TOOL_DETAILS",
  "OTEL_LOG_TOOL_CONTENT",
  "OTEL_LOG_RAW_API_BODIES",
];

export function providersIn(env: Env): ModelProvider[] {
  return Object.entries(PROVIDER_SWITCHES).flatMap(([name, provider]) =>
    isOn(env[name]) ? [provider] : [],
  );
}

/** Those that get such content, if the filter can read what they get. It cannot read gRPC. */
export function collectorsIn(env: Env): string[] {
  if (!LOGS_CONTENT.some((name) => isOn(env[name]))) return [];
  const setting = (signal: string, name: string): string =>
    env[`OTEL_EXPORTER_OTLP_${signal}_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`] || "";
  const signals = ["LOGS", "TRACES"].filter((each) =>
    env[`OTEL_${each}_EXPORTER`]?.includes("otlp"),
  );
  if (!signals.every((signal) => setting(signal, "PROTOCOL").startsWith("http/"))) return [];
  return signals.map((signal) => setting(signal, "ENDPOINT") || "http://localhost:4318");
}

export function proxyTermsFor(env: Env, more: readonly string[]): ProxyTerms {
  const own = BASE_URLS.flatMap((name) => env[name] || []);
  return {
    providers: ["anthropic", ...providersIn(env)],
    gateways: [...own, ...collectorsIn(env), ...more],
  };
}
