// An organisation's files beat the session's overrides.
import { join } from "node:path";
import { isTable, policyConflict, type Table } from "../routes/settings.js";
import { SYSTEM_FOLDER } from "./config.js";
import { readToml } from "./toml.js";

export function protectPolicy(pins: Table): void {
  // Hooks of all files add up, and the rest only carries variables.
  const { model_provider, openai_base_url, model_providers, features, feedback } = pins;
  const needed = {
    model_provider,
    openai_base_url,
    model_providers,
    features,
    feedback,
    allow_managed_hooks_only: false,
  };
  for (const name of ["managed_config.toml", "requirements.toml"]) {
    const { origin, settings } = readToml(join(SYSTEM_FOLDER, name));
    const [key] = differences(needed, settings);
    if (key !== undefined) throw policyConflict(origin, key);
  }
}

/** The dotted keys to which both give a value, but not the same one. */
function differences(ours: Table, theirs: Table): string[] {
  return Object.entries(ours).flatMap(([key, value]) => {
    const other = theirs[key];
    if (isTable(value) && isTable(other))
      return differences(value, other).map((inner) => `${key}.${inner}`);
    return other === undefined || other === value ? [] : [key];
  });
}
