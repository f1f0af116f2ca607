// An organisation's settings and hooks on this machine.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { requiresSession } from "../managed.js";
import { readJsonc } from "../routes/jsonc.js";
import { hooksConflict, type Table } from "../routes/settings.js";

const MANAGED_FILES = [
  "/etc/github-copilot/managed-settings.json",
  "/Library/Application Support/GitHubCopilot/managed-settings.json",
];

export const POLICY_HOOKS = "/etc/github-copilot/policy.d";

/** The policy file whose hook requires a session. */
export function findSessionPolicy(): string | undefined {
  const names = existsSync(POLICY_HOOKS) ? readdirSync(POLICY_HOOKS) : [];
  return names
    .filter((name) => name.endsWith(".json"))
    .map((name) => join(POLICY_HOOKS, name))
    .find((file) => requiresSession(readJsonc(file).hooks));
}

/** Throws if they would keep every hook of warden's from running. */
export function readManaged(): Table[] {
  return MANAGED_FILES.map((file) => {
    const settings = readJsonc(file);
    if (settings.allowManagedHooksOnly && !findSessionPolicy())
      throw hooksConflict(file, "allowManagedHooksOnly", "copilot");
    return settings;
  });
}
