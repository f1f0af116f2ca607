// A new layer can change what a command gets without writing to any secret that exists.
import type { LanePlan } from "../../catalog/lane-plan.js";
import {
  type Catalog,
  type ServedLane,
  servedLanes,
  variablesOf,
} from "../../model/catalog/catalog.js";
import { idsWithBases } from "../../model/catalog/layers.js";

/** The catalog's lanes whose variables the plan's new ones override, and those that are to extend its new lane. */
export function lanesAffectedBy(
  catalog: Catalog,
  plan: LanePlan,
  plans: readonly LanePlan[],
): ServedLane[] {
  const existing = servedLanes(catalog);
  const arriving = new Set(Object.keys((plan.entry ? plan.lane.env : plan.more?.env) ?? {}));
  const below = idsWithBases([...plans.map(({ lane }) => lane), ...existing], [plan.lane.id]).slice(
    0,
    -1,
  );
  const isOverridden = (lane: ServedLane): boolean =>
    below.includes(lane.id) && variablesOf(lane).some(([name]) => arriving.has(name));
  const above = plans.flatMap(({ lane, more }) =>
    plan.entry && more?.extends?.includes(plan.lane.id) ? lane.id : [],
  );
  return existing.filter(
    (lane) => isOverridden(lane) || (arriving.size > 0 && above.includes(lane.id)),
  );
}
