// `warden setup --managed`: what an administrator deploys, and whether this machine has it.
import { usageError } from "../../model/errors.js";
import type { Env } from "../../os/folders.js";
import type { ManagedSettings } from "../harness-setup.js";
import { findHarness, HARNESSES } from "../harnesses.js";
import { managedHook } from "../managed.js";

const ON_EACH_MACHINE =
  "each machine needs warden on PATH, and each person runs `warden setup --always`";

async function settingsByHarness(): Promise<Map<string, ManagedSettings>> {
  const all = new Map<string, ManagedSettings>();
  for (const harness of HARNESSES) {
    const { managed } = await harness.loadSetup();
    if (managed) all.set(harness.name, managed);
  }
  return all;
}

export async function managedSettings(
  names: readonly string[] = [],
): Promise<{ text: string; notes: string[] }> {
  const all = await settingsByHarness();
  const [name = "", ...more] = names.map((each) => findHarness(each).name);
  const settings = all.get(name);
  if (!settings || more.length > 0)
    throw usageError(
      "--managed takes one harness that an organisation can hold to a session",
      `add --harness with one of ${[...all.keys()].join(", ")}`,
    );
  return { text: settings.text(managedHook(name)), notes: [...settings.notes, ON_EACH_MACHINE] };
}

/** By each harness's name, the organisation's file that requires a session. */
export async function findManaged(env: Env): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const [name, settings] of await settingsByHarness()) {
    const file = settings.foundIn(env);
    if (file !== undefined) found.set(name, file);
  }
  return found;
}
