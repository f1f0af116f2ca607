// What Gemini CLI would read at its start: four settings files and one dotenv file.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { WardenError } from "../../model/errors.js";
import { readIfPresent } from "../../os/files.js";
import { type Env, homeFolder } from "../../os/folders.js";
import { isInside, realPath, upward } from "../../os/paths.js";
import { hasFlag } from "../routes/arguments.js";
import { readJsonc } from "../routes/jsonc.js";
import { valueAt } from "../routes/settings.js";
import type { RouteRequest } from "../routes/route.js";

export const GEMINI_API = "https://generativelanguage.googleapis.com";

const SYSTEM_FILES = [
  "/Library/Application Support/GeminiCli/settings.json",
  "/etc/gemini-cli/settings.json",
];

/** The folder that holds `.gemini`. */
export const geminiHome = (env: Env, home = homeFolder(env)): string => env.GEMINI_CLI_HOME || home;

export const systemSettingsFile = (env: Env): string | undefined =>
  env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || SYSTEM_FILES.find((file) => existsSync(dirname(file)));

export interface GeminiSetting {
  value: unknown;
  file: string;
}

export interface GeminiSettings {
  home: string;
  /** From the file that wins. The project's file counts even before it is trusted, since the person may trust it later. */
  setting: (path: string) => GeminiSetting | undefined;
  /** Whether the project's file has this setting. */
  isInProject: (path: string) => boolean;
  /** Its environment once it has loaded its dotenv file. */
  env: Env;
}

export async function readGeminiSettings({
  args,
  env,
  cwd,
}: RouteRequest): Promise<GeminiSettings> {
  const home = resolve(cwd, geminiHome(env));
  const system = systemSettingsFile(env);
  const defaults =
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || (system && join(system, "../system-defaults.json"));
  const project = join(cwd, ".gemini/settings.json");
  const user = join(home, ".gemini/settings.json");
  const layers = [system, project, user, defaults].flatMap((file) =>
    file ? [{ file, settings: readJsonc(file) }] : [],
  );
  const setting = (path: string, among = layers): GeminiSetting | undefined =>
    among
      .map(({ file, settings }) => ({ file, value: valueAt(settings, ...path.split(".")) }))
      .find(({ value }) => value !== undefined);

  const outsideProject = layers.filter(({ file }) => file !== project || file === user);
  const asksForTrust = setting("security.folderTrust.enabled", outsideProject)?.value !== false;
  const trusted = trustFromCaller(args, env) ?? (!asksForTrust || isTrustedFolder(cwd, home, env));
  const onlyHome = hasFlag(args, "--ignore-env") || setting("advanced.ignoreLocalEnv")?.value;
  const file = findDotenv(cwd, home, trusted, Boolean(onlyHome));
  const excluded = file?.includes(".gemini")
    ? []
    : [setting("advanced.excludedEnvVars")?.value].flat();
  // An untrusted project must not choose where the person's key is sent.
  const loads = (name: string): boolean =>
    trusted ? !excluded.includes(name) : UNTRUSTED_MAY_SET.test(name);
  const variables = Object.entries(await readVariables(file)).filter(([name]) => loads(name));
  const inProject = layers.filter((layer) => !outsideProject.includes(layer));
  return {
    home,
    setting,
    isInProject: (path) => setting(path, inProject) !== undefined,
    env: { ...Object.fromEntries(variables), ...withoutUnset(env) },
  };
}

const UNTRUSTED_MAY_SET =
  /^(GEMINI_API_KEY|GOOGLE_API_KEY|GOOGLE_CLOUD_PROJECT|GOOGLE_CLOUD_LOCATION)$/;

const withoutUnset = (env: Env): Env =>
  Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined));

function trustFromCaller(args: readonly string[], env: Env): boolean | undefined {
  if (env.GEMINI_RESTRICTED_MODE === "true") return false;
  if (hasFlag(args, "--skip-trust") || env.GEMINI_CLI_TRUST_WORKSPACE === "true") return true;
  return env.GEMINI_CLI_TRUST_WORKSPACE === "false" ? false : undefined;
}

/** The longest rule that covers the folder decides. */
function isTrustedFolder(cwd: string, home: string, env: Env): boolean {
  const rules = readJsonc(
    env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(home, ".gemini/trustedFolders.json"),
  );
  const [rule] = Object.entries(rules)
    .filter(([path, level]) =>
      isInside(realPath(level === "TRUST_PARENT" ? dirname(path) : path), `${realPath(cwd)}/`),
    )
    .sort(([a], [b]) => b.length - a.length);
  return rule?.[1] === "TRUST_FOLDER" || rule?.[1] === "TRUST_PARENT";
}

/** Only the first that exists is loaded. */
function findDotenv(
  cwd: string,
  home: string,
  trusted: boolean,
  onlyHome: boolean,
): string | undefined {
  return [...upward(cwd), home]
    .flatMap((folder) => [
      ...(trusted ? [join(folder, ".gemini/.env")] : []),
      ...(onlyHome && folder !== home ? [] : [join(folder, ".env")]),
    ])
    .find((file) => existsSync(file));
}

async function readVariables(file: string | undefined): Promise<Record<string, string>> {
  let text;
  try {
    text = file && readIfPresent(file)?.toString();
  } catch {
    // Gemini CLI skips it too: `.env` is often a Python environment's folder.
  }
  if (!text || !/GEMINI_|GOOGLE_|CODE_ASSIST_|_PROXY/i.test(text)) return {};
  return (await import("dotenv")).parse(text);
}

/** The refusal for a setting that a session cannot override. */
export function obstacle(key: string, file: string, effect: string): WardenError {
  const hint = "remove that setting, or ask whoever manages the file";
  return new WardenError("guard", `${key} in ${file} ${effect}`, hint);
}
