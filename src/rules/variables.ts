// What differs between people and agents when they set or ask for a variable.
import type { Caller } from "../model/caller.js";
import type { ServedLane } from "../model/catalog/catalog.js";
import { layerOf } from "../model/catalog/layers.js";
import { shellWord } from "../text/text.js";

/** A person need not say why. An agent's write follows the usual rules. */
export function messageFor(
  caller: Caller,
  given: string | undefined,
  command: string,
): string | undefined {
  return given ?? (caller.kind === "person" ? `with warden ${command}` : undefined);
}

/** The next step for a caller whose dotenv lane lacks `variable`, and perhaps others. */
export function commandToSupply(
  caller: Caller,
  { id, dotenv = "" }: ServedLane,
  variable: string,
): string {
  const layer = layerOf(dotenv);
  let set = "warden set";
  if (!layer) set += ` --lane ${shellWord(id)}`;
  else if (layer.environment) set += ` --env ${layer.environment}`;
  if (caller.kind === "person") return `run \`${set}\`, which asks for each`;
  return `ask the user to run \`${set}\` in their own terminal, or say why with \`warden request ${variable} --lane ${shellWord(id)} --message TEXT\``;
}

/** The requests that storing a value answers. They ask a person, so an agent's value answers none. */
export async function requestsAnswered<Request>(
  caller: Caller,
  findWaiting: () => Promise<Request[] | undefined>,
): Promise<Request[]> {
  return caller.kind === "person" ? ((await findWaiting()) ?? []) : [];
}
