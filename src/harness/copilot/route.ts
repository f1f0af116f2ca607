import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { WardenError } from "../../model/errors.js";
import { shellWord } from "../../text/text.js";
import { makeFolder } from "../../os/files.js";
import { type Env } from "../../os/folders.js";
import { filesIn } from "../../os/paths.js";
import { hasFlag, refuseUnsupported, takeFlag, type Unsupported } from "../routes/arguments.js";
import { readJsonc } from "../routes/jsonc.js";
import { MARKER_NOTE } from "../routes/marker-note.js";
import { bypassProxy } from "../routes/proxies.js";
import { projectFolders, textAt } from "../routes/settings.js";
import { sessionHooks } from "./hooks.js";
import { readManaged } from "./policy.js";
import { apiAddress, copilotHome, routeGitHub, routeOwnProviders } from "./providers.js";
import { shimsForCommands } from "./shell.js";
import { hasProxy, maskUploads } from "./uploads.js";
import type { PlanRoute, RouteRequest } from "../routes/route.js";

const UNSUPPORTED: Unsupported = {
  program: "copilot",
  switches: /^--(yolo|allow-all.*|no-.*|experimental)$/,
  reasons: {
    "runs the agent outside this session": ["--connect", "--cloud", "--ahp", "app"],
    "lets a client choose a model provider that is not filtered": [
      "--server",
      "--headless",
      "--ui-server",
      "--ahp-host",
      "--environment-host",
    ],
    "uploads the unmasked transcript": ["--share-gist", "--remote", "--remote-export"],
  },
};

/** Each gives it a model at an address that no route can replace. */
const REFUSED_VARIABLES = ["COPILOT_PROVIDER_GHES_HOST", "COPILOT_ENABLE_ALT_PROVIDERS"];

export const planCopilot: PlanRoute = async (request) => {
  const { args, env, cwd, folder, hook } = request;
  const home = resolve(cwd, takeFlag(args, ["--config-dir"]).values.at(-1) ?? copilotHome(env));
  const workingFolder = resolve(cwd, takeFlag(args, ["-C"]).values.at(-1) ?? ".");
  refuseBypasses(args, env);
  // Some requests, such as the one that names a session, prefer this setting to the variable.
  refuseSetting(filesIn(home, "settings.json", "config.json"), "copilotUrl", {
    effect: "would send requests past the filter",
    hint: "remove it, and put that address in COPILOT_API_URL",
  });
  // The person's own `disableAllHooks` spares a plugin's hooks. A project's does not.
  refuseSetting(projectFiles(workingFolder), "disableAllHooks", {
    effect: "would keep the session's hook from running",
    hint: "remove that setting",
  });
  const managed = readManaged();

  // Copilot uses this proxy when the environment names none, and so must the filter.
  const own = readJsonc(join(home, "settings.json"));
  const proxy = textAt(own, "proxyUrl");
  const outward = proxy && !hasProxy(env) ? { ...env, HTTP_PROXY: proxy, HTTPS_PROXY: proxy } : env;
  const proxied = {
    ...request,
    filtered: (upstream: string) => request.filtered(upstream, outward),
  };

  const state = readJsonc(join(home, "config.json"));
  const settings = [...managed, own, state];
  const uploads = await maskUploads(request, { api: apiAddress(env, state), settings, outward });

  const plugin = join(folder, "copilot-plugin");
  writePlugin(plugin, hook);
  return {
    args: [
      ...uploads.args,
      "--plugin-dir",
      plugin,
      ...(hasFlag(args, "--no-remote-export") ? [] : ["--no-remote-export"]),
      ...args,
    ],
    env: {
      ...routeGitHub(proxied, state),
      ...routeOwnProviders(proxied, home),
      ...bypassProxy(env),
      ...uploads.env,
      ...addNote(request),
      ...shimsForCommands(request),
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "false",
    },
  };
};

function refuseBypasses(args: readonly string[], env: Env): void {
  refuseUnsupported(args, UNSUPPORTED);
  const variable = REFUSED_VARIABLES.find((name) => env[name] && env[name] !== "false");
  if (variable) {
    const message = `${variable} gives Copilot CLI a model provider that cannot be filtered`;
    throw new WardenError(
      "guard",
      message,
      "unset it, or name the provider in COPILOT_PROVIDER_BASE_URL",
    );
  }
}

function refuseSetting(
  files: string[],
  key: string,
  { effect, hint }: { effect: string; hint: string },
): void {
  const file = files.find((candidate) => readJsonc(candidate)[key]);
  if (file) throw new WardenError("guard", `${key} in ${file} ${effect}`, hint);
}

/** A project's settings files. Copilot CLI also reads Claude Code's. */
function projectFiles(cwd: string): string[] {
  return projectFolders(cwd)
    .flatMap((folder) => filesIn(folder, ".github/copilot", ".claude"))
    .flatMap((folder) => filesIn(folder, "settings.json", "settings.local.json"));
}

function addNote({ env, folder }: RouteRequest): Env {
  const notes = join(folder, "copilot-instructions");
  makeFolder(notes);
  writeFileSync(join(notes, "warden.instructions.md"), MARKER_NOTE);
  const folders = [env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS || [], notes].flat();
  return { COPILOT_CUSTOM_INSTRUCTIONS_DIRS: folders.join(",") };
}

function writePlugin(folder: string, hook: readonly string[]): void {
  makeFolder(folder);
  writeFileSync(
    join(folder, "plugin.json"),
    JSON.stringify({ name: "warden-session", hooks: "hooks.json" }),
  );
  writeFileSync(join(folder, "hooks.json"), sessionHooks(hook.map(shellWord).join(" ")));
}
