// Gathers the facts that decide whether a new lane waits for a person.
import type { Lane, Proposed } from "../../model/catalog/catalog.js";
import { timeToSeconds } from "../../model/duration.js";
import { laneWaitsByPolicy, laneWaitsForSecret } from "../../rules/new-lanes.js";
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
  return laneWaitsForSecret(call.caller, await call.catalog(), lane, async (served) => {
    const versions = await call.stores.versionsOf(served);
    return (await versions.list({ fresh: true })) !== undefined;
  });
}

/** The keys that make a new lane a draft. */
export function draftKeys({ caller }: Call, why: Omit<Proposed, "by" | "at">): YamlMapping {
  return {
    status: "draft",
    proposed: { by: caller.id, at: timeToSeconds(new Date().toISOString()), ...why },
  };
}
