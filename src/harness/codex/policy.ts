// An organisation's settings: its files on this machine, and what Codex last fetched from its workspace.
import { join } from "node:path";
import { readIfPresent } from "../../os/files.js";
import { parseJson } from "../../text/text.js";
import { requiresSession } from "../managed.js";
import {
  decode,
  hooksConflict,
  isTable,
  listAt,
  policyConflict,
  type SettingsLayer,
  type Table,
  textAt,
} from "../routes/settings.js";
import { parseToml, readToml } from "./toml.js";

const SYSTEM_FOLDER = "/etc/codex";

/** In both lists, a later layer wins. */
export interface Policy {
  /** The person's settings beat these. */
  defaults: SettingsLayer[];
  /** These beat the session's overrides. */
  enforced: SettingsLayer[];
}

/** `folder` is CODEX_HOME, for a login that may have a workspace. */
export function readPolicy(folder?: string): Policy {
  const system = (name: string): SettingsLayer => readToml(join(SYSTEM_FOLDER, name));
  const fetched = folder === undefined ? undefined : readFetched(folder);
  return {
    defaults: [system("config.toml"), ...(fetched?.defaults ?? [])],
    enforced: [
      system("managed_config.toml"),
      system("requirements.toml"),
      ...(fetched?.enforced ?? []),
    ],
  };
}

/** As in Codex, a damaged copy counts as none. */
function readFetched(folder: string): Policy {
  const origin = join(folder, "cloud-config-bundle-cache.json");
  const copy = parseJson(decode(readIfPresent(origin)));
  const layers = (kind: string): SettingsLayer[] =>
    listAt(copy, "signed_payload", "bundle", kind, "enterprise_managed")
      .map((part) => ({ origin, settings: parseToml(textAt(part, "contents") ?? "", origin) }))
      .reverse();
  return { defaults: layers("config_toml"), enforced: layers("requirements_toml") };
}

/** The layer that has the hook which `warden setup --managed` prints. */
export function managedHookIn(enforced: readonly SettingsLayer[]): SettingsLayer | undefined {
  return enforced.find(({ settings }) => requiresSession(settings.hooks));
}

/** The layer that lets only the organisation's hooks run. */
export function hooksLockIn(enforced: readonly SettingsLayer[]): SettingsLayer | undefined {
  return enforced.find(({ settings }) => settings.allow_managed_hooks_only === true);
}

export function protectPolicy(enforced: readonly SettingsLayer[], pins: Table): void {
  // Hooks of all files add up, and the rest only carries variables.
  const { model_provider, openai_base_url, model_providers, features, feedback, otel } = pins;
  const needed = { model_provider, openai_base_url, model_providers, features, feedback, otel };
  for (const { origin, settings } of enforced) {
    const [key] = differences(needed, settings);
    if (key !== undefined) throw policyConflict(origin, key);
  }
  const lock = hooksLockIn(enforced);
  if (lock && !managedHookIn(enforced))
    throw hooksConflict(lock.origin, "allow_managed_hooks_only", "codex");
}

/** The dotted keys to which both give a value, but not the same one. */
function differences(ours: Table, theirs: Table): string[] {
  return Object.entries(ours).flatMap(([key, value]) => {
    const other = theirs[key];
    if (isTable(value) && isTable(other))
      return differences(value, other).map((inner) => `${key}.${inner}`);
    return value === undefined || other === undefined || other === value ? [] : [key];
  });
}
