// Gathers the facts that decide whether a new lane waits for a person.
import {
  isServed,
  type Lane,
  type Proposed,
  type ServedLane,
} from "../../model/catalog/catalog.js";
import { timeToSeconds } from "../../model/duration.js";
import { hasCode } from "../../model/errors.js";
import { hasVersions } from "../../model/source.js";
import { BadToken } from "../../model/store.js";
import { hasWriteLimits, mustBeBounded } from "../../rules/caller.js";
import {
  type Existence,
  laneWaitsAsShared,
  laneWaitsAsStored,
  laneWaitsByPolicy,
} from "../../rules/new-lanes.js";
import type { YamlMapping } from "../../yaml/render.js";
import type { Call } from "../call.js";
import { budgetSpent } from "../write/budget.js";

/** Why the `writes` policy or the budget makes this caller's new lane wait, if one does. */
export async function policyToWait(call: Call, lane?: Lane): Promise<string | undefined> {
  const catalog = await call.catalog();
  let reason;
  try {
    reason = laneWaitsByPolicy(call.caller, catalog);
  } catch (error) {
    call.audit({ event: "catalog", mode: "add", outcome: "guard", lane: lane?.id, rule: "locked" });
    throw error;
  }
  return reason ?? (await budgetSpent(call))?.reason;
}

/** Why the secret that this caller's new lane points at makes it wait, if it does. */
export async function secretToWait(call: Call, lane: Lane): Promise<string | undefined> {
  if (!hasWriteLimits(call.caller) || !isServed(lane)) return undefined;
  const shared = laneWaitsAsShared(call.caller, await call.catalog(), lane);
  if (shared) return shared;
  const [existence, why] = await existenceOf(call, lane);
  const reason = laneWaitsAsStored(existence);
  return reason && why ? `${reason}: ${why}` : reason;
}

const ONLY_APPLIED =
  "an agent's own token sees only the lanes that are applied. In `warden session` the person's token can tell";

async function existenceOf(
  call: Call,
  lane: ServedLane,
): Promise<[Existence, whyUnknown?: string]> {
  // A mount such as secret/data reaches into another mount.
  if (!hasVersions(lane) || /\/data(\/|$)/.test(lane.mount))
    return ["unknown", "only KV v2 can tell without a read"];
  try {
    const versions = await call.stores.versionsOf(lane);
    return [(await versions.list({ fresh: true })) ? "stored" : "new"];
  } catch (error) {
    const isBounded =
      hasCode(error, "denied") && !(error instanceof BadToken) && mustBeBounded(call.caller);
    if (hasCode(error, "unreachable", "denied", "missing"))
      return ["unknown", isBounded ? ONLY_APPLIED : error.message];
    throw error;
  }
}

/** The keys that make a new lane a draft. */
export function draftKeys({ caller }: Call, why: Omit<Proposed, "by" | "at">): YamlMapping {
  return {
    status: "draft",
    proposed: { by: caller.id, at: timeToSeconds(new Date().toISOString()), ...why },
  };
}
