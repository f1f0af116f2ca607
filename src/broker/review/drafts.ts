import { findLane } from "../../catalog/select.js";
import type { Catalog, Lane, Proposed } from "../../model/catalog/catalog.js";
import { WardenError } from "../../model/errors.js";
import { mapConcurrently } from "../../os/concurrently.js";
import type { Call } from "../call.js";
import { recordDecision } from "../decisions.js";

/** A draft that someone wrote by hand has only its id and lane. */
export interface Draft extends Partial<Proposed> {
  id: string;
  lane: Lane;
}

export function listDrafts(catalog: Catalog): Draft[] {
  return catalog.lanes
    .filter(({ status }) => status === "draft")
    .map((lane) => ({ id: lane.id, ...lane.proposed, lane }));
}

/** Makes drafts into lanes, or takes them out of the catalog: all of them, or none. No secret is touched. */
export async function decideDrafts(
  call: Call,
  mode: "publish" | "reject",
  ids: readonly string[],
  reason?: string,
): Promise<void> {
  const chosen = new Set(ids);
  await call.editCatalog(async (catalog) => {
    const drafts = new Set(listDrafts(catalog).map(({ id }) => id));
    const other = ids.find((id) => !drafts.has(id));
    if (other === undefined) return mode === "publish" ? { publish: chosen } : { remove: chosen };
    const { id } = await findLane(catalog, other);
    throw new WardenError(
      "catalog",
      `${id} is not a draft`,
      "see the drafts with `warden review list`",
    );
  });
  await mapConcurrently([...chosen], (lane) =>
    recordDecision(call, lane, { event: "catalog", mode, outcome: "ok", lane }, reason),
  );
}
