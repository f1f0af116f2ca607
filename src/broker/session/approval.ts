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

export interface CatalogReview {
  id: string;
  /** Where there is none yet, the file that `init` would make. */
  file: string;
  /** On the first start in a project, the lanes that the session will serve. */
  firstLanes?: ServedLane[];
  widenings: Widening[];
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
  if (isLaunched) return reviewUnasked(call);
  const catalog = await call.catalog().catch((error: unknown) => withoutCatalog(call, error));
  const approved = new ApprovedCatalog(call.folders, fileServing(catalog.file));
  const record = approved.read();
  const { unapproved: widenings = [] } = record ? withinApproval(record, catalog) : catalog;
  if (widenings.length === 0) approved.write(catalog);
  const firstLanes = record
    ? undefined
    : servedLanes(catalog).filter(({ status }) => status !== "draft");
  return {
    id: call.leaveOpen(new OpenReview(catalog, approved)),
    file: catalog.file,
    firstLanes,
    widenings,
  };
}

/** Approves nothing. A broken catalog stops only the commands that need it. */
async function reviewUnasked(call: Call): Promise<CatalogReview> {
  const { binding, folders } = call;
  const file = nearestCatalog(binding, binding.cwd()) ?? join(binding.cwd(), CATALOG_NAME);
  const catalog = await call.catalog().catch(() => NOTHING_APPROVED);
  const record = new ApprovedCatalog(folders, fileServing(file)).read() ?? NOTHING_APPROVED;
  return { id: "", file, widenings: withinApproval(record, catalog).unapproved ?? [] };
}

/** A session filters model requests even in a project that has no catalog. */
function withoutCatalog({ binding }: Call, error: unknown): Catalog {
  if (nearestCatalog(binding, binding.cwd()) !== undefined) throw error;
  return { ...NOTHING_APPROVED, file: join(binding.cwd(), CATALOG_NAME) };
}

export function approveCatalog(call: Call, { id }: { id: string }): void {
  call.requirePerson("approve a catalog", APPROVE_COMMAND, { mode: "session" });
  const { catalog, approved } = call.close(id, OpenReview);
  approved.write(catalog);
  call.audit({ event: "catalog", mode: "approve", outcome: "ok" });
}
