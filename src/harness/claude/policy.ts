// An organisation's settings beat the session's, and a base URL stops Claude Code from fetching them.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { WardenError } from "../../model/errors.js";
import type { Env } from "../../os/folders.js";
import { sparesFilter } from "../routes/proxies.js";
import {
  listAt,
  policyConflict,
  readJson,
  type SettingsLayer,
  type Table,
  tableAt,
  textAt,
} from "../routes/settings.js";
import { configFolder, isOn, readState, variablesOf } from "./settings.js";

const MANAGED_FOLDERS = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];

/** Each turns off the session's hook, or needs a connection that the filter would replace. */
const CONFLICTING_KEYS = [
  "disableAllHooks",
  "allowManagedHooksOnly",
  "forceRemoteSettingsRefresh",
  "forceLoginGatewayUrl",
];

export function readManaged(): SettingsLayer[] {
  return MANAGED_FOLDERS.flatMap((folder) => {
    const parts = join(folder, "managed-settings.d");
    const names = existsSync(parts)
      ? readdirSync(parts).filter((name) => /^[^.].*\.json$/.test(name))
      : [];
    return [
      join(folder, "managed-settings.json"),
      ...names.sort().map((name) => join(parts, name)),
    ].map(readJson);
  });
}

export function protectLocalPolicy(managed: readonly SettingsLayer[], pins: Env): void {
  for (const { origin, settings } of managed) {
    const key = conflictingKey(settings) ?? conflictingVariable(variablesOf(settings), pins);
    if (key !== undefined) throw policyConflict(origin, key);
  }
}

function conflictingKey(settings: Table): string | undefined {
  const locks = "strictPluginOnlyCustomization";
  if (settings[locks] === true || listAt(settings, locks).includes("hooks")) return locks;
  return CONFLICTING_KEYS.find((key) => settings[key]);
}

function conflictingVariable(managed: Env, pins: Env): string | undefined {
  return Object.keys(pins).find((name) => {
    const value = managed[name];
    if (value === undefined) return false;
    if (name === "ANTHROPIC_BASE_URL") return true;
    if (/^no_proxy$/i.test(name)) return !sparesFilter(value);
    return isOn(value) !== isOn(pins[name]);
  });
}

/** Refuses a login that an organisation manages, or may manage. Returns a note if the login's kind is unknown. */
export function protectServerPolicy(env: Env): string[] {
  const folder = configFolder(env);
  const read = (name: string): Table => readJson(join(folder, name)).settings;
  // On macOS the login is in the keychain, and only the account's kind is on disk.
  const plan =
    textAt(read(".credentials.json"), "claudeAiOauth", "subscriptionType") ??
    textAt(readState(env).settings, "oauthAccount", "organizationType");
  const fetched = [
    read("remote-settings.json"),
    tableAt(read("policy-limits.json"), "restrictions"),
  ];
  const hasPolicy = fetched.some((table) => Object.keys(table).length > 0);
  if (hasPolicy || /team|enterprise/.test(plan ?? "")) {
    const sign = hasPolicy ? `${folder} holds some` : "this is a Team or Enterprise login";
    throw new WardenError(
      "guard",
      `behind the filter, Claude Code would stop fetching your organisation's settings and limits (${sign})`,
      "use `warden setup` without a session, or a login that no organisation manages",
    );
  }
  if (plan !== undefined && !env.CLAUDE_CODE_OAUTH_TOKEN) return [];
  return [
    "if an organisation manages this login, Claude Code does not fetch its settings in a session",
  ];
}
