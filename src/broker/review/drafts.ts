import { requirePerson } from "../../boundary/person-only.js";
import { findLane } from "../../catalog/select.js";
import type { Context } from "../../context.js";
import type { Catalog, Lane, Proposed } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";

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

/** Makes drafts into lanes: all of them, or none. Only a person may. */
export function publishDrafts(context: Context, ids: readonly string[]): Promise<void> {
  return decide(context, "publish", ids);
}

/** Takes drafts out of the catalog: all of them, or none. Only a person may. No secret is touched. */
export function rejectDrafts(context: Context, ids: readonly string[]): Promise<void> {
  return decide(context, "reject", ids);
}

async function decide(context: Context, mode: "publish" | "reject", ids: readonly string[]): Promise<void> {
  const chosen = new Set(ids);
  requirePerson(context, `${mode} a draft`, "warden review list", { mode, lane: ids[0] });
  const { editCatalog } = await import("../../catalog/edit.js");
  await editCatalog(context, async (catalog) => {
    const drafts = new Set(listDrafts(catalog).map(({ id }) => id));
    const other = ids.find((id) => !drafts.has(id));
    if (other === undefined) return mode === "publish" ? { publish: chosen } : { remove: chosen };
    const { id } = await findLane(catalog, other);
    throw new WardenError("catalog", `${id} is not a draft`, "see the drafts with `warden review list`");
  });
  for (const lane of chosen) context.audit({ event: "catalog", mode, outcome: "ok", lane });
}
