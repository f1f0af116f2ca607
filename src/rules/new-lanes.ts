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
import { type Objection, unknownCase, WardenError } from "../model/errors.js";
import { locate } from "../model/store.js";
import { objectToUse } from "./access.js";
import { mayWiden } from "./caller.js";
import { waitByPolicy } from "./writes.js";

const EXISTS = "it points at a secret that already exists";
const LOCKED = "this catalog has `writes: locked`, so an agent may not add to it";

/** The keys that replace the ones asked for. */
export function forcedKeys(caller: Caller): { risk?: "high"; public?: undefined } {
  return mayWiden(caller) ? {} : { risk: "high", public: undefined };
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

/** Another lane's limits would not hold for a second way to its secret, stored yet or not. */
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
  affected: readonly ServedLane[],
): string | undefined {
  if (caller.kind === "person") return undefined;
  const waiting = affected.find(
    (lane) => waitByPolicy({ caller, catalog, lane }, true) ?? objectToUse(caller, lane),
  );
  return waiting && `it changes what ${waiting.id} delivers`;
}

export type Existence = "new" | "stored" | "unknown";

export function laneWaitsAsStored(existence: Existence): string | undefined {
  switch (existence) {
    case "new":
      return undefined;
    case "stored":
      return EXISTS;
    case "unknown":
      return "the store could not confirm that its secret is new";
    default:
      return unknownCase(existence);
  }
}

/** Why a new lane starts as a draft, if it does. */
export function draftReason(
  waits: string | undefined,
  overlaps: boolean,
  askedForDraft: boolean,
): string | undefined {
  return (
    waits ??
    (overlaps ? "it overlaps another lane" : askedForDraft ? "added as a draft" : undefined)
  );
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
