// What a person is shown, and approves, before a session goes by the catalog.
import { join } from "node:path";
import { ApprovedCatalog, NOTHING_APPROVED } from "../../catalog/approved.js";
import { CATALOG_NAME, fileServing, nearestCatalog } from "../../catalog/load.js";
import {
  type Catalog,
  type ServedLane,
  servedLanes,
  type Widening,
} from "../../model/catalog/catalog.js";
import { objectToNesting } from "../../rules/session.js";
import { APPROVE_COMMAND, withinApproval } from "../../rules/widening.js";
import type { Call } from "../call.js";
import { ServedCatalog } from "./served-catalog.js";

export interface CatalogReview {
  /** For approving it. A launched session gets none. */
  id?: string;
  /** Where there is none yet, the file that `init` would make. */
  file: string;
  /** On the first start in a project, the lanes that the session will serve. */
  firstLanes?: ServedLane[];
  widenings: Widening[];
  /** For a launched session, in place of the two above: what waits, if anything does. */
  notice?: string;
}

/** The catalog as it was shown, so that a later edit is not approved with it. */
class OpenReview {
  constructor(
    readonly catalog: Catalog,
    readonly approved: ApprovedCatalog,
  ) {}
}

export async function reviewCatalog(
  call: Call,
  { isLaunched }: { isLaunched: boolean },
): Promise<CatalogReview> {
  call.enforce(objectToNesting(call.caller), { mode: "session" });
  if (isLaunched) return admitCatalog(call);
  const catalog = await call.catalog().catch((error: unknown) => withoutCatalog(call, error));
  const approved = new ApprovedCatalog(call.folders, fileServing(catalog.file));
  const record = approved.read();
  const { unapproved: widenings = [] } = record ? withinApproval(record, catalog) : catalog;
  const firstLanes = approved.isByPerson
    ? undefined
    : servedLanes(catalog).filter(({ status }) => status !== "draft");
  if (widenings.length === 0) approved.approve(catalog);
  return {
    id: call.leaveOpen(new OpenReview(catalog, approved)),
    file: catalog.file,
    firstLanes,
    widenings,
  };
}

/** For a session that no person typed. It approves nothing, and a broken catalog does not stop it. */
async function admitCatalog({ binding }: Call): Promise<CatalogReview> {
  const file = nearestCatalog(binding, binding.cwd()) ?? join(binding.cwd(), CATALOG_NAME);
  return { file, widenings: [], notice: await ServedCatalog.at(binding, file).admit() };
}

/** A session filters model requests even in a project that has no catalog. */
function withoutCatalog({ binding }: Call, error: unknown): Catalog {
  if (nearestCatalog(binding, binding.cwd()) !== undefined) throw error;
  return { ...NOTHING_APPROVED, file: join(binding.cwd(), CATALOG_NAME) };
}

export function approveCatalog(call: Call, { id }: { id: string }): void {
  call.requirePerson("approve a catalog", APPROVE_COMMAND, { mode: "session" });
  const { catalog, approved } = call.close(id, OpenReview);
  approved.approve(catalog);
  call.audit({ event: "catalog", mode: "approve", outcome: "ok" });
}
