import type { Catalog } from "../../model/catalog.js";
import { agentTokenCommand, storeProgram } from "../../stores/openbao/names.js";
import type { Harness } from "../harness.js";
import type { Site } from "./place.js";

export interface Advice {
  message: string;
  commands: string[];
}

/** Says so when the hook's file has a setting that stops every hook from running. */
export function switchedOff(harness: Harness, site: Site): string[] {
  const [{ title, offSwitch }, { hookFile }] = [harness, harness.layout(site)];
  if (!offSwitch || site.setting(hookFile, ...offSwitch[0]) !== offSwitch[1]) return [];
  return [`${title}: ${offSwitch[0].join(".")} in ${hookFile} switches the hook off`];
}

export function tokenAdvice(harnesses: readonly Harness[], catalog: Catalog, { env, root }: Site): Advice {
  const cli = storeProgram(env, root);
  // With `BAO_TOKEN=$(...) claude`, a failure would start the harness with the person's token file.
  const start = ({ program }: Harness): string =>
    `(token=$(${agentTokenCommand(catalog, undefined, cli)}) && BAO_TOKEN=$token VAULT_TOKEN=$token ${program})`;
  const message =
    "an agent inherits your token, which switches the store's boundary off. " +
    "After `warden policy apply`, start the harness with a bounded token:";
  return { message, commands: harnesses.map(start) };
}
