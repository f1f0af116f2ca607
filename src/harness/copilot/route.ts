import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { WardenError } from "../../model/errors.js";
import { shellWord } from "../../text/text.js";
import { makeFolder } from "../../os/files.js";
import { type Env } from "../../os/folders.js";
import { filesIn } from "../../os/paths.js";
import { HOOK_TIMEOUT_SECONDS } from "../hook-entries.js";
import { hasFlag, refuseUnsupported, takeFlag, type Unsupported } from "../routes/arguments.js";
import { readJsonc } from "../routes/jsonc.js";
import { MARKER_NOTE } from "../routes/marker-note.js";
import { bypassProxy } from "../routes/proxies.js";
import { policyConflict, projectFolders, textAt } from "../routes/settings.js";
import { copilotHome, routeGitHub, routeOwnProviders } from "./providers.js";
import { shimsForCommands } from "./shell.js";
import type { PlanRoute, RouteRequest } from "../routes/route.js";

const UNSUPPORTED: Unsupported = {
  program: "copilot",
  switches: /^--(yolo|allow-all.*|no-.*|experimental)$/,
  reasons: {
    "runs the agent outside this session": ["--connect", "--cloud", "--ahp", "app"],
    "lets a client choose a model provider that is not filtered": [
      "--acp",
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

const MANAGED_FILES = [
  "/etc/github-copilot/managed-settings.json",
  "/Library/Application Support/GitHubCopilot/managed-settings.json",
];

export const planCopilot: PlanRoute = (request) => {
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
  const managed = MANAGED_FILES.find((file) => readJsonc(file).allowManagedHooksOnly);
  if (managed) throw policyConflict(managed, "allowManagedHooksOnly");

  // Copilot uses this proxy when the environment names none, and so must the filter.
  const proxy = textAt(readJsonc(join(home, "settings.json")), "proxyUrl");
  const hasProxy = Object.keys(env).some((name) => /^https?_proxy$/i.test(name) && env[name]);
  const outward = proxy && !hasProxy ? { ...env, HTTP_PROXY: proxy, HTTPS_PROXY: proxy } : env;
  const proxied = {
    ...request,
    filtered: (upstream: string) => request.filtered(upstream, outward),
  };

  const plugin = join(folder, "copilot-plugin");
  writePlugin(plugin, hook);
  return {
    args: [
      "--plugin-dir",
      plugin,
      ...(hasFlag(args, "--no-remote-export") ? [] : ["--no-remote-export"]),
      ...args,
    ],
    env: {
      ...routeGitHub(proxied, readJsonc(join(home, "config.json"))),
      ...routeOwnProviders(proxied, home),
      ...bypassProxy(env),
      ...addNote(request),
      ...shimsForCommands(request),
    },
    notes: ["Copilot CLI's /share, /delegate and /feedback upload text that is not filtered"],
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
  const entry = {
    type: "command",
    bash: hook.map(shellWord).join(" "),
    timeoutSec: HOOK_TIMEOUT_SECONDS,
  };
  makeFolder(folder);
  writeFileSync(
    join(folder, "plugin.json"),
    JSON.stringify({ name: "warden-session", hooks: "hooks.json" }),
  );
  const hooks = { preToolUse: [entry], userPromptSubmitted: [entry] };
  writeFileSync(join(folder, "hooks.json"), JSON.stringify({ version: 1, hooks }));
}
