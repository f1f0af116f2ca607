import { type Catalog, partIn } from "../../model/catalog/catalog.js";
import { type Failure, toFailure, usageError } from "../../model/errors.js";
import { locate, PROPOSALS_MOUNT } from "../../model/store.js";
import { objectUnlessPerson } from "../../rules/caller.js";
import { objectToLoosening, objectToPolicyPlan } from "../../rules/policies.js";
import { createProposalsMount } from "../../stores/openbao/kv/mounts.js";
import { agentPolicies } from "../../stores/openbao/access/names.js";
import { boundaryWithout, mergedBoundary } from "../../stores/openbao/policy/boundary.js";
import {
  type PlanOptions,
  planPolicies,
  planRemoval,
  type PolicyChange,
  type PolicyPlan,
} from "../../stores/openbao/policy/plan.js";
import { renderPolicies, type RoleSettings } from "../../stores/openbao/policy/render.js";
import { OpenBaoStore } from "../../stores/openbao/store.js";
import type { Call } from "../call.js";
import { notifyOperator } from "../notify.js";
import { applyRecords, planAllRecords, planRecords } from "./records.js";

export async function renderAll(
  call: Call,
): Promise<{ policies: Record<string, string>; roles: Record<string, RoleSettings> }> {
  const { policies, roles } = renderPolicies(await sharedPart(call));
  return { policies: Object.fromEntries(policies), roles: Object.fromEntries(roles) };
}

export async function verifyPolicies(call: Call): Promise<{ plan: PolicyPlan; records: string[] }> {
  const catalog = await sharedPart(call);
  const store = await call.store();
  if (!(store instanceof OpenBaoStore))
    throw usageError(
      "the local store has no policies",
      "set `store: openbao` in the catalog to use a server",
    );
  const { plan, standing } = await planPolicies(store.client, catalog);
  // A secret's own annotations follow with its next write.
  const records = (await planRecords(store, catalog, standing)).filter(
    ({ limits }) => limits.size > 0,
  );
  return { plan, records: records.map(({ summary }) => summary) };
}

export interface ApplyRequest extends PlanOptions {
  dryRun?: boolean;
  /** The loosenings that a person was shown, and agreed to. */
  accepted?: string[];
}

export interface Applied {
  /** The local store has records, and no policies. */
  plan?: Pick<PolicyPlan, "changes"> & Partial<PolicyPlan>;
  records: string[];
  loosenings: string[];
  /** For each class, the policies of an unattended agent's login. */
  agentPolicies: string[][];
  /** What stopped it, which is shown after the plan. */
  failure?: Failure;
}

export async function applyPolicies(call: Call, request: ApplyRequest): Promise<Applied> {
  requirePerson(call, "apply");
  const catalog = await sharedPart(call);
  const store = await call.store();
  const client = store instanceof OpenBaoStore ? store.client : undefined;
  const { plan, standing } = (client && (await planPolicies(client, catalog, request))) ?? {};
  const records = await planAllRecords(call, standing);
  const applied = {
    plan,
    records: records.map(({ summary }) => summary),
    loosenings: records.flatMap(({ loosenings }) => loosenings),
    agentPolicies: plan?.classes.map((agentClass) => agentPolicies(catalog, agentClass)) ?? [],
  };
  const objection = plan && objectToPolicyPlan(plan, catalog, request.force);
  if (objection) return { ...applied, failure: toFailure(objection) };
  if (!(plan?.needsMount || plan?.changes.length || records.length)) return applied;
  return carryOut(call, "apply", request, applied, async () => {
    if (client && plan) {
      await changePolicies(client, plan.changes, (existing) =>
        mergedBoundary(existing, catalog, request.prune),
      );
      if (plan.needsMount)
        await client.withErrorContext(`mount ${PROPOSALS_MOUNT}`, () =>
          createProposalsMount(client),
        );
    }
    await applyRecords(call, records);
  });
}

/** `name` is that of another catalog, such as this one's before it was renamed. */
export async function removePolicies(
  call: Call,
  request: ApplyRequest & { name?: string },
): Promise<Applied> {
  requirePerson(call, "remove");
  const catalog = await sharedPart(call);
  const store = await call.store();
  const client = store instanceof OpenBaoStore ? store.client : undefined;
  const name = request.name?.toLowerCase() ?? catalog.name ?? "";
  const isOwn = name === (catalog.name ?? "");
  const plan = client && (await planRemoval(client, name, request.prune));
  if (!isOwn && !plan?.changes.length)
    throw usageError(
      "no catalog of that name is applied",
      "`warden policy verify` names this catalog's former names",
    );
  const forgets = request.prune && isOwn;
  const standing = forgets && client ? (await planPolicies(client, catalog)).standing : undefined;
  const records = forgets ? await planAllRecords(call, standing, true) : [];
  const undenied = plan?.undenied.map((claim) => `${locate(claim)}: risk from high to low`) ?? [];
  const applied = {
    plan: plan && { changes: plan.changes },
    records: records.map(({ summary }) => summary),
    loosenings: [...new Set([...undenied, ...records.flatMap(({ loosenings }) => loosenings)])],
    agentPolicies: [],
  };
  if (!(plan?.changes.length || records.length)) return applied;
  return carryOut(call, "remove", request, applied, async () => {
    if (client && plan)
      await changePolicies(client, plan.changes, (existing) =>
        boundaryWithout(existing, name, request.prune),
      );
    await applyRecords(call, records);
  });
}

/** A server knows nothing of personal lanes. */
async function sharedPart(call: Call): Promise<Catalog> {
  const catalog = await call.catalog();
  return partIn(catalog, catalog.store);
}

function requirePerson(call: Call, mode: string): void {
  call.enforce(
    objectUnlessPerson(call.caller, "change the store's policies", `warden policy ${mode}`),
    {
      mode,
    },
  );
}

async function changePolicies(
  client: OpenBaoStore["client"],
  changes: readonly PolicyChange[],
  mergeBoundary: (existing: string) => string,
): Promise<void> {
  await (
    await import("../../stores/openbao/policy/apply.js")
  ).applyChanges(client, changes, mergeBoundary);
}

async function carryOut(
  call: Call,
  mode: string,
  { dryRun, accepted, force }: ApplyRequest,
  applied: Applied,
  work: () => Promise<void>,
): Promise<Applied> {
  if (dryRun) return applied;
  const { loosenings } = applied;
  const rule = loosenings.length > 0 ? "loosening" : undefined;
  try {
    call.enforce(objectToLoosening(loosenings, accepted, force), { mode, rule });
    await work();
    const isOverride = force === true || rule !== undefined;
    call.audit({ event: isOverride ? "override" : "policy", mode, outcome: "ok", rule });
    if (isOverride)
      await notifyOperator(call, {
        event: "override",
        mode,
        rule,
        message: loosenings.join("; ").slice(0, 2000) || undefined,
      });
    return applied;
  } catch (error) {
    return { ...applied, failure: toFailure(error) };
  }
}
