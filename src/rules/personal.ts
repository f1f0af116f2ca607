// Personal lanes stay off the server, and their variables are never required.
import { type Catalog, isShared, type ServedLane } from "../model/catalog/catalog.js";
import { isPersonal } from "../model/catalog/layers.js";
import type { WriteIntent } from "../model/change.js";
import { WardenError } from "../model/errors.js";
import { hasVersions } from "../model/source.js";
import { shellWord } from "../text/text.js";

export const STRAYED =
  "its values are one person's, and are on the server, where the team gets them";

export function commandToBringHome({ id }: ServedLane): string {
  return `warden set --lane ${shellWord(id)} --bring-home`;
}

/** Release 0.2.0 put personal lanes on the server. */
export function isStrayed(catalog: Catalog, lane: ServedLane): boolean {
  return isPersonal(lane) && hasVersions(lane) && isShared(catalog, lane);
}

export function checkStaysPersonal(catalog: Catalog, { lane, action, mode }: WriteIntent): void {
  if (action !== "put" || mode === "unset" || !isStrayed(catalog, lane)) return;
  throw new WardenError(
    "guard",
    `${lane.id} takes no more: ${STRAYED}`,
    "their owner first runs:",
    [commandToBringHome(lane)],
  );
}

export function isOptional(lane: ServedLane, variable: string): boolean {
  return isPersonal(lane) || lane.optional?.includes(variable) === true;
}

/** A variable that an agent sets is optional where teammates would not get its value. */
export function optionalFor(
  { agent, mode }: { agent: boolean; mode: string },
  catalog: Catalog,
  lane: ServedLane,
  added: string[],
): { optional?: string[] } {
  const isUnshared = !isShared(catalog, lane) && lane.dotenv !== undefined && !isPersonal(lane);
  return agent && mode === "set" && isUnshared && added.length > 0 ? { optional: added } : {};
}
