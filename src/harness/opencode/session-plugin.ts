// The plugin that runs inside OpenCode. A `baseURL` for each provider would not hold: an organisation's settings
// override it, a ChatGPT login ignores it, and providers can be added in mid-session. So the plugin marks each
// model request, and turns it to the filter in `fetch`, where its address is final.
import { askingHook, PROMPT_HOOK } from "./hook-plugin.js";
import { KEPT_PREFIX } from "../routes/give-back.js";
import { MARKER_NOTE } from "../routes/marker-note.js";
import type { RouteRequest } from "../routes/route.js";

/** The libraries that are known to send plain JSON through `fetch`. The filter does not know the turns of Bedrock's Converse. */
const FILTERABLE =
  /^(@ai-sdk\/(?!amazon-bedrock)|@openrouter\/ai-sdk-provider$|venice-ai-sdk-provider$)/;

/** A permission that denies every tool until the plugin takes it away. OpenCode runs on if a plugin fails to load. */
export const EVERY_TOOL = "**";

/** `routed` names the variables that commands get back, and `note` is a file of instructions. */
export function pluginSource(
  { relay, hook, shims }: RouteRequest,
  routed: readonly string[],
  note: string,
): string {
  return `${askingHook(hook)}
const RELAY = ${JSON.stringify(relay())};
const MARK = "x-warden-model-request";
const NOTE = ${JSON.stringify(MARKER_NOTE)};
const told = new Set();

const send = globalThis.fetch;
globalThis.fetch = Object.assign((target, options) => {
  const isRequest = target instanceof Request;
  const headers = new Headers(options?.headers ?? (isRequest ? target.headers : undefined));
  if (!headers.has(MARK)) return send(target, options);
  headers.delete(MARK);
  const url = RELAY + "/" + (isRequest ? target.url : String(target)).replace("://", "/");
  return send(isRequest ? new Request(url, target) : url, { ...options, headers });
}, send);

// \`env\` goes on top of OpenCode's own variables, and what the person has put in it stays.
function giveBack(env) {
  for (const name of ${JSON.stringify(routed)}) {
    if (!(name in env)) env[name] = process.env["${KEPT_PREFIX}" + name];
    env["${KEPT_PREFIX}" + name] = undefined;
  }
  env.PATH = ${JSON.stringify(`${shims}:`)} + (env.PATH ?? process.env.PATH);
}

export const WardenSession = async (host) => ({
  ...wardenHooks(host),
  // The note also joins the conversation, so that a resume without a session has it.
  "${PROMPT_HOOK}": async (input, output) => {
    await askAboutPrompt(host)(input, output);
    const { id: messageID, sessionID } = output.message;
    if (told.has(sessionID)) return;
    told.add(sessionID);
    // Parts are sorted by their ids.
    const id = output.parts.at(-1).id + "w";
    output.parts.push({ id, messageID, sessionID, type: "text", synthetic: true, text: NOTE });
  },
  // Managed settings override the session's own.
  config: async (config) => {
    config.share = "disabled";
    // With no collector behind the filter, these spans would go to a plugin's tracer.
    if (!process.env.OTEL_EXPORTER_OTLP_ENDPOINT) delete config.experimental?.openTelemetry;
    delete config.permission?.["${EVERY_TOOL}"];
    (config.instructions ??= []).push(${JSON.stringify(note)});
    for (const server of Object.values(config.mcp ?? {}))
      if (server.type === "local") giveBack((server.environment ??= {}));
  },
  "shell.env": async (_, { env }) => giveBack(env),
  "chat.headers": async ({ model }, { headers }) => {
    if (!${String(FILTERABLE)}.test(model.api.npm))
      throw new Error("warden: requests to " + model.providerID + " cannot be filtered; choose another provider's model");
    headers[MARK] = "1";
  },
});
`;
}
