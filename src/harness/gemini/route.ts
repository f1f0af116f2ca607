import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { WardenError } from "../../model/errors.js";
import { shellWord } from "../../text/text.js";
import { makeFolder, randomWord } from "../../os/files.js";
import type { Env } from "../../os/folders.js";
import { HOOK_TIMEOUT_SECONDS } from "../hook-entries.js";
import { hasFlag, refuseUnsupported, type Unsupported } from "../routes/arguments.js";
import { MARKER_NOTE, printNote } from "../routes/marker-note.js";
import { bypassProxy } from "../routes/proxies.js";
import { valueAt } from "../routes/settings.js";
import { pinCorrector } from "./corrector.js";
import { hooksForEditor, proxyForEditor } from "./editor.js";
import { EXTENSIONS, linkHome } from "./linked-home.js";
import { GEMINI_API, type GeminiSettings, obstacle, readGeminiSettings } from "./settings.js";
import { giveBackInBash } from "./shell.js";
import { guardTelemetry } from "./telemetry.js";
import type { PlanRoute } from "../routes/route.js";

const IN_SANDBOX = "runs all of Gemini CLI in a sandbox, where it cannot reach the session";

const STOPS_HOOK = "would keep the session's hook from running";

const UNSUPPORTED: Unsupported = {
  program: "gemini",
  switches: /^(-[dy]|--(debug|yolo|skip-trust))$/,
  reasons: { [IN_SANDBOX]: ["-s", "--sandbox"] },
};

/** These call no model, and change the real home. */
const MANAGEMENT_COMMAND = /^(mcp|extensions?|skills?|hooks?)$/;

export const planGemini: PlanRoute = async (request) => {
  const { args, folder, hook } = request;
  const settings = await readGeminiSettings(request);
  const { env, setting } = settings;
  const filtered = (upstream: string): string => request.filtered(upstream, env);
  // The person can change logins in mid-session, so each has its route. No dotenv file overrides a variable.
  const route = {
    GOOGLE_GEMINI_BASE_URL: filtered(env.GOOGLE_GEMINI_BASE_URL || GEMINI_API),
    GOOGLE_VERTEX_BASE_URL: filtered(env.GOOGLE_VERTEX_BASE_URL || vertexAddress(env)),
    CODE_ASSIST_ENDPOINT: filtered(
      env.CODE_ASSIST_ENDPOINT || "https://cloudcode-pa.googleapis.com",
    ),
    ...bypassProxy(env),
  };
  if (MANAGEMENT_COMMAND.test(args[0] ?? "")) return { args, env: route };
  refuseBypasses(args, settings);

  // Settings can disable an extension or a hook by its name.
  const name = `warden-session-${randomWord().slice(0, 6)}`;
  const home = linkHome(settings.home, folder, name);
  pinCorrector(settings, home);
  const isAcp = hasFlag(args, "--acp", "--experimental-acp");
  const more = isAcp ? hooksForEditor(request, env, home) : {};
  writeExtension(join(home, EXTENSIONS, name), name, hook, more);
  const login = setting("security.auth.selectedType") ? undefined : loginHiddenByRoute(env);
  const routed = {
    ...route,
    ...(isAcp && (await proxyForEditor(request, settings))),
    ...guardTelemetry(settings, filtered),
    GEMINI_CLI_HOME: home,
    ...(login && { GEMINI_CLI_AUTH_OVERRIDE: login }),
  };
  return {
    args: hasFlag(args, "-e", "--extensions") ? [`--extensions=${name}`, ...args] : args,
    env: { ...routed, ...giveBackInBash(request, routed, env) },
  };
};

function vertexAddress({ GOOGLE_CLOUD_LOCATION: location = "", GOOGLE_API_KEY: key }: Env): string {
  if (location === "us" || location === "eu")
    return `https://aiplatform.${location}.rep.googleapis.com`;
  const isRegional = !key && location !== "global" && /^[a-z\d-]+$/.test(location);
  const prefix = isRegional ? `${location}-` : "";
  return `https://${prefix}aiplatform.googleapis.com`;
}

/** With no login chosen, Gemini CLI picks one by its variables. A base URL keeps it from picking these two. */
function loginHiddenByRoute(env: Env): string | undefined {
  if (env.GOOGLE_GENAI_USE_GCA === "true" || env.GOOGLE_GENAI_USE_VERTEXAI === "true")
    return undefined;
  if (env.GEMINI_API_KEY) return "gemini-api-key";
  const isOnCloud = env.CLOUD_SHELL === "true" || env.GEMINI_CLI_USE_COMPUTE_ADC === "true";
  return isOnCloud ? "compute-default-credentials" : undefined;
}

function refuseBypasses(args: readonly string[], { env, setting }: GeminiSettings): void {
  refuseUnsupported(args, UNSUPPORTED);
  const variable = env.GEMINI_SANDBOX?.trim();
  const sandbox = variable
    ? { value: !/^(0|false)$/i.test(variable), file: "GEMINI_SANDBOX" }
    : setting("tools.sandbox");
  if (sandbox?.value && valueAt(sandbox.value, "enabled") !== false) {
    const hint =
      "turn that off; `security.toolSandboxing` confines only its tools, and works in a session";
    throw new WardenError("guard", `${sandbox.file} ${IN_SANDBOX}`, hint);
  }
  const hooks = setting("hooksConfig.enabled");
  const allowed = setting("security.allowedExtensions");
  if (hooks?.value === false) throw obstacle("hooksConfig.enabled", hooks.file, STOPS_HOOK);
  if (Array.isArray(allowed?.value) && allowed.value.length > 0)
    throw obstacle("security.allowedExtensions", allowed.file, STOPS_HOOK);
}

/** `more` has commands for other events. */
function writeExtension(
  folder: string,
  name: string,
  hook: readonly string[],
  more: Readonly<Record<string, string>>,
): void {
  const entry = (command: string): object => ({
    hooks: [{ type: "command", name, command, timeout: HOOK_TIMEOUT_SECONDS * 1000 }],
  });
  const ask = entry(hook.map(shellWord).join(" "));
  makeFolder(join(folder, "hooks"));
  writeFileSync(join(folder, "gemini-extension.json"), JSON.stringify({ name, version: "1.0.0" }));
  writeFileSync(join(folder, "GEMINI.md"), MARKER_NOTE);
  // The note also joins the first prompt, so that a resume without a session has it.
  const once = `if mkdir ${shellWord(join(folder, "told"))} 2>/dev/null; then ${printNote("BeforeAgent")}; fi`;
  const note = { hooks: [{ type: "command", name: `${name}-note`, command: once }] };
  const hooks = {
    BeforeTool: [ask],
    BeforeAgent: [ask, note],
    ...Object.fromEntries(Object.entries(more).map(([event, each]) => [event, [entry(each)]])),
  };
  writeFileSync(join(folder, "hooks/hooks.json"), JSON.stringify({ hooks }));
}
