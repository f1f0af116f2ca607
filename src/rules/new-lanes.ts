// What keeps an agent from gaining or loosening access by adding a lane.
import type { Caller } from "../model/caller.js";
import {
  type Catalog,
  isServed,
  type Lane,
  type ServedLane,
  servedLanes,
  spellings,
} from "../model/catalog/catalog.js";
import { hasCode, type Objection, unknownCase, WardenError } from "../model/errors.js";
import { hasVersions } from "../model/source.js";
import { BadToken, locate } from "../model/store.js";
import { mayWiden, mustBeBounded } from "./abilities.js";
import { objectToUse } from "./access.js";
import { waitByPolicy } from "./writes.js";

const EXISTS = "it points at a secret that already exists";
const UNCONFIRMED = "the store could not confirm that its secret is new";
const ONLY_APPLIED =
  "an agent's own token sees only the lanes that are applied. In `warden session` the person's token can tell";
const LOCKED = "this catalog has `writes: locked`, so an agent may not add to it";

/** The keys that replace the ones asked for. */
export function forcedKeys(caller: Caller): { risk?: "high"; public?: undefined } {
  return mayWiden(caller) ? {} : { risk: "high", public: undefined };
}

/** Why the lane that was added is stricter than the one asked for, if it is. */
export function whyStricter(
  caller: Caller,
  asked: { risk?: unknown; public?: unknown },
  lane: Lane,
): string | undefined {
  const isRaised = asked.risk === "low" && lane.risk === "high";
  if (!mayWiden(caller) && (isRaised || asked.public))
    return "an agent's lane is always high risk and has no public fields";
  return isRaised ? `${lane.id} counts as high risk, since another lane on its path is` : undefined;
}

export function ownerOfNewLane(caller: Caller, asked?: string): string | undefined {
  return asked ?? (caller.kind === "person" ? caller.id : undefined);
}

/** Why the `writes` policy makes this caller's new lane wait for a person, if it does. */
export function laneWaitsByPolicy(caller: Caller, { writes }: Catalog): string | undefined {
  if (caller.kind === "person") return undefined;
  switch (writes) {
    case "open":
    case "conflicts":
      return undefined;
    case "review":
      return "this catalog reviews every write from an agent";
    case "locked":
      throw new WardenError("guard", LOCKED, "ask a person to do this");
    default:
      return unknownCase(writes);
  }
}

/** A second lane on a secret would get around the first one's limits, even before a value is stored. */
export function laneWaitsAsShared(
  caller: Caller,
  catalog: Catalog,
  lane: Lane,
): string | undefined {
  if (caller.kind === "person" || !isServed(lane)) return undefined;
  const own = spellings(lane);
  return servedLanes(catalog).some((other) => spellings(other).some((name) => own.includes(name)))
    ? EXISTS
    : undefined;
}

/** Overriding another lane's variable, or adding a layer under it, is a change to that lane. */
export function laneWaitsAsLayer(
  caller: Caller,
  catalog: Catalog,
  findAffected: () => ServedLane[],
): string | undefined {
  if (caller.kind === "person") return undefined;
  const waiting = findAffected().find(
    (lane) => waitByPolicy({ caller, catalog, lane }, true) ?? objectToUse(caller, lane),
  );
  return waiting && `it changes what ${waiting.id} delivers`;
}

/** Why the secret that a new lane points at makes it wait. An error from `isStored` may be why. */
export async function laneWaitsForSecret(
  caller: Caller,
  catalog: Catalog,
  lane: Lane,
  isStored: (lane: ServedLane) => Promise<boolean>,
): Promise<string | undefined> {
  if (caller.kind === "person" || !isServed(lane)) return undefined;
  const shared = laneWaitsAsShared(caller, catalog, lane);
  if (shared) return shared;
  // A mount such as secret/data reaches into another mount.
  if (!hasVersions(lane) || /\/data(\/|$)/.test(lane.mount))
    return `${UNCONFIRMED}: only KV v2 can tell without a read`;
  try {
    return (await isStored(lane)) ? EXISTS : undefined;
  } catch (error) {
    if (!hasCode(error, "unreachable", "denied", "missing")) throw error;
    const isHidden =
      error.code === "denied" && !(error instanceof BadToken) && mustBeBounded(caller);
    return `${UNCONFIRMED}: ${isHidden ? ONLY_APPLIED : error.message}`;
  }
}

/** Why a new lane starts as a draft, if it does. */
export function draftReason(
  waits: string | undefined,
  overlaps: boolean,
  askedForDraft: boolean,
): string | undefined {
  if (waits !== undefined) return waits;
  if (overlaps) return "it overlaps another lane";
  return askedForDraft ? "added as a draft" : undefined;
}

/** An import compares values, so it cannot wait as a draft on a secret that may exist. */
export function checkImportTarget(lane: ServedLane, waitsForSecret: string | undefined): void {
  if (waitsForSecret === undefined) return;
  const cause = `an agent cannot start a lane with values at ${locate(lane)}: ${waitsForSecret}`;
  throw new WardenError("guard", cause, "ask a person to run this step");
}

/** Comparing values tells an agent whether a guess is right, so it takes the right to use the lane. */
export function objectToImport(caller: Caller, lane: ServedLane): Objection {
  return caller.kind === "agent" ? objectToUse(caller, lane) : undefined;
}
