// Codex's logs for OpenTelemetry always hold what tools printed, and may hold prompts. Its metrics hold neither.
import { type Table, tableAt, textAt, valueAt } from "../routes/settings.js";

const EXPORTERS = ["exporter", "trace_exporter"];

const SWITCHED_OFF =
  "Codex's otel export is off here; only otlp-http with no tls settings can be masked";

/** The filter cannot read gRPC, or stand in where the exporter has certificates of its own. */
function collectorOf(settings: Table, exporter: string): string | undefined {
  const http = tableAt(settings, "otel", exporter, "otlp-http");
  return Object.keys(tableAt(http, "tls")).length > 0 ? undefined : textAt(http, "endpoint");
}

/** Those whose telemetry can be masked. */
export const collectorsIn = (settings: Table): string[] =>
  EXPORTERS.flatMap((exporter) => collectorOf(settings, exporter) ?? []);

/**
 * Switches off each other exporter, also one that a workspace's defaults have yet to bring.
 * Without `filtered`, the collectors keep their addresses, and the proxy has to serve them.
 */
export function pinTelemetry(
  settings: Table,
  filtered?: (collector: string) => string,
): { pins: Table; notes: string[] } {
  const otel: Record<string, unknown> = {};
  const notes = new Set<string>();
  for (const exporter of EXPORTERS) {
    const collector = collectorOf(settings, exporter);
    if (collector === undefined) {
      otel[exporter] = "none";
      if ((valueAt(settings, "otel", exporter) ?? "none") !== "none") notes.add(SWITCHED_OFF);
    } else if (filtered) {
      otel[exporter] = { "otlp-http": { endpoint: filtered(collector) } };
    }
  }
  return { pins: { otel }, notes: [...notes] };
}
