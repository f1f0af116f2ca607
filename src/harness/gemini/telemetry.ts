// Gemini CLI's telemetry logs prompts and tools' output unless it is told not to.
import type { Env } from "../../os/folders.js";
import { policyConflict } from "../routes/settings.js";
import { type GeminiSettings, systemSettingsFile } from "./settings.js";

const isOn = (value: unknown): boolean => /^(1|true)$/i.test(String(value));

/** Leads it through the filter, or else leaves that content out. */
export function guardTelemetry(
  settings: GeminiSettings,
  filtered: (upstream: string) => string,
): Env {
  const collector = readableCollector(settings);
  if (collector)
    return {
      GEMINI_TELEMETRY_OTLP_ENDPOINT: filtered(collector),
      GEMINI_TELEMETRY_OTLP_PROTOCOL: "http",
    };
  const logs = settings.setting("telemetry.logPrompts");
  const isEnabled = isOn(settings.setting("telemetry.enabled")?.value);
  if (isEnabled && logs?.value === true && logs.file === systemSettingsFile(settings.env))
    throw policyConflict(logs.file, "telemetry.logPrompts without OTLP over HTTP");
  return { GEMINI_TELEMETRY_LOG_PROMPTS: "false" };
}

/** The filter cannot read gRPC, or what goes straight to Google Cloud or a file. */
function readableCollector({ env, setting, isInProject }: GeminiSettings): string | undefined {
  // A project may be untrusted, and must then not choose the collector.
  if (isInProject("telemetry")) return undefined;
  const read = (variable: string, key: string): unknown =>
    env[`GEMINI_TELEMETRY_${variable}`] || setting(`telemetry.${key}`)?.value;
  const isDirect =
    read("TARGET", "target") === "gcp" && !isOn(read("USE_COLLECTOR", "useCollector"));
  if (!isOn(read("ENABLED", "enabled")) || read("OUTFILE", "outfile") || isDirect) return undefined;
  if (read("OTLP_PROTOCOL", "otlpProtocol") !== "http") return undefined;
  const address =
    env.GEMINI_TELEMETRY_OTLP_ENDPOINT ||
    env.OTEL_EXPORTER_OTLP_ENDPOINT ||
    setting("telemetry.otlpEndpoint")?.value;
  // Gemini CLI would expand a variable in it.
  return typeof address === "string" && /^https?:\/\/[^$]+$/.test(address) ? address : undefined;
}
