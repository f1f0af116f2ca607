import { setTimeout as sleep } from "node:timers/promises";
import type { Catalog } from "../../../model/catalog.js";
import { WardenError } from "../../../model/errors.js";
import { PROPOSALS_MOUNT } from "../../../model/store.js";
import type { Client } from "../client.js";
import { createProposalsMount } from "../mounts.js";
import { BOUNDARY_POLICY } from "../names.js";
import { nodeVaultOn } from "../node-vault.js";
import {
  ADMIN_FOLDERS,
  mergedBoundary,
  type PlanOptions,
  type PolicyChange,
  type PolicyPlan,
  readPolicy,
} from "./plan.js";

/** Long enough for a racing apply, which reads just before it writes, to have written. */
const SETTLE_MS = 150;

export async function applyPlan(
  client: Client,
  catalog: Catalog,
  plan: PolicyPlan,
  options: PlanOptions,
): Promise<void> {
  const vault = nodeVaultOn(client);
  const store = ({ kind, name, content }: PolicyChange): Promise<unknown> => {
    const path = `${ADMIN_FOLDERS[kind]}/${name}`;
    const body = typeof content === "string" ? { policy: content } : content;
    return client.withErrorContext(`write the ${kind} ${name}`, () =>
      body ? vault.write(path, body) : vault.delete(path),
    );
  };
  /** Policies have no check-and-set, so write until a later read still shows this catalog's denies. */
  const storeBoundary = async (change: PolicyChange): Promise<void> => {
    for (let attempt = 0; attempt < 10; attempt++) {
      const existing = await readPolicy(client, BOUNDARY_POLICY);
      const content = mergedBoundary(existing, catalog, options);
      if (content === existing) return;
      await store({ ...change, content });
      await sleep(SETTLE_MS * (1 + Math.random()));
    }
    const hint = "try again when no one else is applying";
    throw new WardenError("conflict", `${BOUNDARY_POLICY} keeps changing`, hint);
  };
  for (const change of plan.changes)
    await (change.name === BOUNDARY_POLICY ? storeBoundary(change) : store(change));
  if (plan.needsMount)
    await client.withErrorContext(`mount ${PROPOSALS_MOUNT}`, () => createProposalsMount(client));
}
