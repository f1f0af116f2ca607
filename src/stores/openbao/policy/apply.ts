import { setTimeout as sleep } from "node:timers/promises";
import type { Catalog } from "../../../model/catalog.js";
import { WardenError } from "../../../model/errors.js";
import { PROPOSALS_MOUNT } from "../../../model/store.js";
import { BOUNDARY_POLICY } from "../names.js";
import { createProposalsMount } from "../proposals-mount.js";
import type { OpenBaoStore } from "../store.js";
import { Admin } from "./admin.js";
import { mergedBoundary, type PlanOptions, type PolicyPlan } from "./plan.js";

/** Long enough for a racing apply, which reads just before it writes, to have written. */
const SETTLE_MS = 150;

export function objectionTo(
  { changes, looksLikeAnother }: PolicyPlan,
  catalog: Catalog,
): WardenError | undefined {
  const foreign = changes.filter((change) => change.foreign).map(({ kind, name }) => `${kind} ${name}`);
  if (foreign.length > 0) {
    const hint = "keep a copy and replace it with --force, or give this catalog another `name`";
    return new WardenError(
      "guard",
      `warden did not write ${foreign.join(", ")} for this catalog; nothing was changed`,
      hint,
    );
  }
  if (!looksLikeAnother) return undefined;
  const name = catalog.name === undefined ? "no name" : `the name ${catalog.name}`;
  const message = `a catalog with ${name} and none of these lanes is applied on this server; nothing was changed`;
  return new WardenError(
    "guard",
    message,
    "give this catalog a `name` of its own, or replace the other with --force",
  );
}

export async function applyPlan(
  { client }: OpenBaoStore,
  catalog: Catalog,
  plan: PolicyPlan,
  options: PlanOptions,
): Promise<void> {
  const admin = new Admin(client);
  for (const { kind, name, content } of plan.changes) {
    if (name === BOUNDARY_POLICY) await writeBoundary(admin, catalog, options);
    else await admin.set(kind, name, content);
  }
  if (plan.needsMount)
    await client.withErrorContext(`mount ${PROPOSALS_MOUNT}`, () => createProposalsMount(client));
}

/** Policies have no check-and-set, so write until ours is seen to have stayed beside the others. */
async function writeBoundary(admin: Admin, catalog: Catalog, options: PlanOptions): Promise<void> {
  for (let attempt = 0; attempt < 10; attempt++) {
    const existing = await admin.policy(BOUNDARY_POLICY);
    const merged = mergedBoundary(existing, catalog, options);
    if (merged === existing) return;
    await admin.set("policy", BOUNDARY_POLICY, merged);
    await sleep(SETTLE_MS * (1 + Math.random()));
  }
  throw new WardenError(
    "conflict",
    `${BOUNDARY_POLICY} keeps changing`,
    "try again when no one else is applying",
  );
}
