// An organisation's settings beat the session's, and a base URL stops Claude Code from fetching them.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../os/folders.js";
import { requiresSession } from "../managed.js";
import {
  hooksConflict,
  listAt,
  policyConflict,
  readJson,
  type SettingsLayer,
  type Table,
  tableAt,
  textAt,
} from "../routes/settings.js";
import { ANTHROPIC } from "./providers.js";
import { configFolder, isOn, readState, variablesOf } from "./settings.js";

const MANAGED_FOLDERS = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];

/** Either of these lets Claude Code trust the session's proxy. */
const TRUST_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"];

/** Those on this machine, and then what Claude Code last fetched from the server. */
export function readManaged(env: Env): SettingsLayer[] {
  const files = MANAGED_FOLDERS.flatMap((folder) => {
    const parts = join(folder, "managed-settings.d");
    const names = existsSync(parts)
      ? readdirSync(parts).filter((name) => /^[^.].*\.json$/.test(name))
      : [];
    return [
      join(folder, "managed-settings.json"),
      ...names.sort().map((name) => join(parts, name)),
    ];
  });
  return [...files, join(configFolder(env), "remote-settings.json")].map(readJson);
}

/** Whether a base URL of the session's would cost an organisation its policy, or lose to that policy. */
export function mayFetchPolicy(env: Env, policy: Table): boolean {
  const needsOwnAddress = ["forceRemoteSettingsRefresh", "forceLoginGatewayUrl"];
  if (variablesOf(policy).ANTHROPIC_BASE_URL || needsOwnAddress.some((key) => policy[key]))
    return true;
  // With a base URL of the person's own, Claude Code fetches no policy in any case.
  const upstream = env.ANTHROPIC_BASE_URL || ANTHROPIC;
  if (!URL.canParse(upstream) || new URL(upstream).origin !== ANTHROPIC) return false;
  const read = (name: string): Table => readJson(join(configFolder(env), name)).settings;
  const fetched = [
    read("remote-settings.json"),
    tableAt(read("policy-limits.json"), "restrictions"),
  ];
  if (fetched.some((table) => Object.keys(table).length > 0)) return true;
  // On macOS the login is in the keychain, and only the account's kind is on disk.
  const plan =
    textAt(read(".credentials.json"), "claudeAiOauth", "subscriptionType") ??
    textAt(readState(env).settings, "oauthAccount", "organizationType");
  const hasOtherLogin = Boolean(env.CLAUDE_CODE_OAUTH_TOKEN || env.ANTHROPIC_API_KEY);
  return hasOtherLogin || !/^(claude_)?(pro|max)$/.test(plan ?? "");
}

/** `held` are the variables that the route depends on. `survives` judges a list of proxy exceptions. */
export function protectPolicy(
  managed: readonly SettingsLayer[],
  held: Env,
  survives: (exceptions: string) => boolean,
): void {
  const hasOwnHook = managed.some(({ settings }) => requiresSession(settings.hooks));
  for (const { origin, settings } of managed) {
    if (settings.disableAllHooks) throw policyConflict(origin, "disableAllHooks");
    const lock = hooksLock(settings);
    if (lock && !hasOwnHook) throw hooksConflict(origin, lock, "claude");
    const variables = variablesOf(settings);
    const name = Object.keys(held).find((each) =>
      conflicts(each, variables[each], held[each], survives),
    );
    if (name !== undefined) throw policyConflict(origin, name);
    if (held.HTTPS_PROXY && TRUST_VARIABLES.every((each) => variables[each]))
      throw policyConflict(origin, TRUST_VARIABLES.join(" and "));
  }
}

/** The key that lets only the organisation's hooks run. */
function hooksLock(settings: Table): string | undefined {
  const locks = "strictPluginOnlyCustomization";
  if (settings[locks] === true || listAt(settings, locks).includes("hooks")) return locks;
  return settings.allowManagedHooksOnly ? "allowManagedHooksOnly" : undefined;
}

function conflicts(
  name: string,
  theirs: string | undefined,
  ours: string | undefined,
  survives: (exceptions: string) => boolean,
): boolean {
  if (theirs === undefined || theirs === ours) return false;
  if (/^no_proxy$/i.test(name)) return !survives(theirs);
  return /^https?_proxy$/i.test(name) || isOn(theirs) !== isOn(ours);
}
