import {
  type Catalog,
  fieldsOf,
  isServed,
  type Lane,
  secretFieldsOf,
  type ServedLane,
  servedLanes,
  variablesOf,
} from "../model/catalog/catalog.js";
import { usageError, WardenError } from "../model/errors.js";
import { objectToUnapproved } from "../rules/widening.js";

export async function findLane(catalog: Catalog, id: string): Promise<Lane> {
  const objection = objectToUnapproved(catalog, id);
  if (objection) throw objection;
  const lane = catalog.lanes.find((candidate) => candidate.id === id);
  if (lane) return lane;
  const { nearest } = await import("../text/nearest.js");
  const ids = catalog.lanes.map((candidate) => candidate.id);
  const laneWithVariable = catalog.lanes
    .filter(isServed)
    .find((each) => variablesOf(each).some(([variable]) => variable === id));
  const guess = laneWithVariable?.id ?? nearest(id, ids);
  const search = "see every lane with `warden list`, or search with `warden find WORDS`";
  const hint = guess === undefined ? search : `did you mean ${guess}? Or ${search}`;
  throw new WardenError("catalog", `no lane named ${id} in ${catalog.file}`, hint);
}

/** A lane with a secret behind it, draft or not. */
export async function findServedLane(catalog: Catalog, id: string): Promise<ServedLane> {
  const lane = await findLane(catalog, id);
  if (isServed(lane)) return lane;
  const owner = lane.owner || lane.interim?.owner;
  const message = `${id} is not served by warden${owner ? `; its owner is ${owner}` : ""}`;
  throw new WardenError("catalog", message, `go to ${lane.route}`);
}

/** The named lanes, or every served lane when none is named. */
export async function selectLanes(catalog: Catalog, ids: readonly string[]): Promise<ServedLane[]> {
  if (ids.length === 0) return servedLanes(catalog);
  return Promise.all([...new Set(ids)].map((id) => findServedLane(catalog, id)));
}

/** The field that `--field` names, or the lane's only secret one. */
export function chooseField(lane: ServedLane, field: string | undefined): string {
  const all = fieldsOf(lane);
  const hint = `choose with --field: ${all.join(", ")}`;
  if (field !== undefined) {
    if (all.includes(field)) return field;
    throw new WardenError("missing", `${lane.id} has no field ${field}`, hint);
  }
  const [only, other] = all.length > 1 ? secretFieldsOf(lane) : all;
  if (only !== undefined && other === undefined) return only;
  throw usageError(`${lane.id} has several fields`, hint);
}
