// What Copilot CLI sends to others than its model, and has no switch for: a gist of the conversation, and
// telemetry whose content a settings file has turned on. The session's proxy masks both.
import { WardenError } from "../../model/errors.js";
import type { Env } from "../../os/folders.js";
import { bypassProxy } from "../routes/proxies.js";
import type { Route, RouteRequest } from "../routes/route.js";
import { type Table, textAt, valueAt } from "../routes/settings.js";
import { throughProxy } from "../routes/through-proxy.js";

const CONTENT = ["prompts", "responses", "toolArguments", "toolOutput"];
const DEFAULT_COLLECTOR = "http://localhost:4318";

export const hasProxy = (env: Env): boolean =>
  Object.keys(env).some((name) => /^https?_proxy$/i.test(name) && env[name]);

/** `api` is GitHub's, `settings` are those of every file, and `outward` names the person's proxy. */
export async function maskUploads(
  request: RouteRequest,
  { api, settings, outward }: { api: string; settings: readonly Table[]; outward: Env },
): Promise<Route> {
  const collectors = collectorsOfContent(settings, request.env);
  // Its commands cannot get a proxy of the person's back, so their own calls to GitHub would be masked too.
  const gateways = hasProxy(request.env) ? collectors : [api, ...collectors];
  if (gateways.length === 0) return { args: [], env: {} };
  const own = { ...outward, ...bypassProxy(outward) };
  const { route, trust } = await throughProxy(request, { providers: [], gateways }, own);
  const roots = trust.NODE_EXTRA_CA_CERTS;
  // Given a certificate, it sends nothing to a plain address.
  const isSecure = collectors.some((address) => address.startsWith("https:"));
  const env = {
    ...route,
    NODE_EXTRA_CA_CERTS: roots,
    ...(isSecure && { OTEL_EXPORTER_OTLP_CERTIFICATE: roots }),
  };
  // The flag keeps these from its commands. It also hides their values in output, which a host's name must not be.
  const added = Object.keys(env).filter((name) => !request.env[name] && !/^no_/i.test(name));
  return { args: added.length > 0 ? [`--secret-env-vars=${added.join(",")}`] : [], env };
}

function collectorsOfContent(settings: readonly Table[], env: Env): string[] {
  if (!settings.some(capturesContent)) return [];
  const certificate = Object.keys(env).find(
    (name) => /^OTEL_EXPORTER_OTLP_\w*CERTIFICATE$/.test(name) && env[name],
  );
  if (certificate)
    throw new WardenError(
      "guard",
      `Copilot CLI's telemetry captures content, which cannot be masked while ${certificate} is set`,
      "turn off `telemetry.captureContent` and `telemetry.capture`, or ask whoever manages them",
    );
  const named = [
    ...settings.map((each) => textAt(each, "telemetry", "endpoint")),
    env.OTEL_EXPORTER_OTLP_ENDPOINT,
    env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT,
  ].flatMap((address) => address || []);
  return named.length > 0 ? named : [DEFAULT_COLLECTOR];
}

function capturesContent({ telemetry }: Table): boolean {
  const byDefault = valueAt(telemetry, "captureContent");
  return CONTENT.some((kind) => (valueAt(telemetry, "capture", kind) ?? byDefault) === true);
}
