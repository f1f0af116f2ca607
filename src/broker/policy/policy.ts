import { hasServer, partIn } from "../../model/catalog/catalog.js";
import { type Failure, hasCode, toFailure, usageError } from "../../model/errors.js";
import { locate } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { objectToLoosening, objectToPolicyPlan } from "../../rules/policies.js";
import type { PolicyClaims, RecordChange } from "../../stores/ledger/apply.js";
import type { PlanOptions, PolicyPlan } from "../../stores/openbao/policy/plan.js";
import { renderPolicies, type RoleSettings } from "../../stores/openbao/policy/render.js";
import type { Call } from "../call.js";
import { recordOverride } from "../notify.js";

export async function renderAll(
  call: Call,
): Promise<{ policies: Record<string, string>; roles: Record<string, RoleSettings> }> {
  const catalog = await call.catalog();
  // A server knows nothing of personal lanes.
  const { policies, roles } = renderPolicies(partIn(catalog, catalog.store));
  return { policies: Object.fromEntries(policies), roles: Object.fromEntries(roles) };
}

export async function verifyPolicies(call: Call): Promise<{ plan: PolicyPlan; records: string[] }> {
  const boundary = await call.stores.boundary();
  if (!boundary)
    throw usageError(
      "the local store has no policies",
      "set `store: openbao` in the catalog to use a server",
    );
  const { plan, claims } = await boundary.planApply();
  const catalog = await call.catalog();
  const ledger = await call.stores.ledgerOf();
  const changes = await ledger.planLimits(partIn(catalog, catalog.store), claims);
  const records = changes.filter(({ changesRecord }) => changesRecord);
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
  const boundary = await call.stores.boundary();
  const policies = await boundary?.planApply(request);
  const plan = policies?.plan;
  const records = await planRecords(call, policies?.claims);
  const applied = { plan, ...describeRecords(records), agentPolicies: policies?.logins ?? [] };
  const objection = plan && objectToPolicyPlan(plan, await call.catalog(), request.force);
  if (objection) return { ...applied, failure: toFailure(objection) };
  if (!(plan?.needsMount || plan?.changes.length || records.length)) return applied;
  return carryOut(call, "apply", request, applied, records, policies);
}

/** `name` is that of another catalog, such as this one's before it was renamed. */
export async function removePolicies(
  call: Call,
  request: ApplyRequest & { name?: string },
): Promise<Applied> {
  requirePerson(call, "remove");
  const catalog = await call.catalog();
  const boundary = await call.stores.boundary();
  const name = request.name?.toLowerCase() ?? catalog.name ?? "";
  const isOwn = name === (catalog.name ?? "");
  const policies = await boundary?.planRemoval(name, request.prune);
  const plan = policies?.plan;
  if (!isOwn && !plan?.changes.length)
    throw usageError(
      "no catalog of that name is applied",
      "`warden policy verify` names this catalog's former names",
    );
  const forgets = request.prune && isOwn;
  const records = forgets
    ? await planRecords(call, (await boundary?.planApply())?.claims, true)
    : [];
  const undenied = policies?.undenied.map((ref) => `${locate(ref)}: risk from high to low`) ?? [];
  const described = describeRecords(records);
  const loosenings = [...new Set([...undenied, ...described.loosenings])];
  const applied = { plan, ...described, loosenings, agentPolicies: [] };
  if (!(plan?.changes.length || records.length)) return applied;
  return carryOut(call, "remove", request, applied, records, policies);
}

function describeRecords(
  records: readonly RecordChange[],
): Pick<Applied, "records" | "loosenings"> {
  return {
    records: records.map(({ summary }) => summary),
    loosenings: records.flatMap(({ loosenings }) => loosenings),
  };
}

async function planRecords(
  call: Call,
  claims: PolicyClaims | undefined,
  forget = false,
): Promise<RecordChange[]> {
  const plans = (await call.stores.ledgers()).map(({ ledger, part }) =>
    ledger.planLimits(part, hasServer(part) ? claims : undefined, forget),
  );
  return (await Promise.all(plans)).flat();
}

/** What the token may not record is named, and stops nothing else. */
async function applyRecords(call: Call, records: readonly RecordChange[]): Promise<void> {
  await mapConcurrently(records, async ({ steps }) => {
    for (const step of steps)
      await step().catch((error: unknown) => {
        if (!hasCode(error, "denied")) throw error;
        call.note(`warning: not recorded: ${error.message}`);
      });
  });
}

function requirePerson(call: Call, mode: string): void {
  call.requirePerson("change the store's policies", `warden policy ${mode}`, { mode });
}

async function carryOut(
  call: Call,
  mode: string,
  { dryRun, accepted, force }: ApplyRequest,
  applied: Applied,
  records: readonly RecordChange[],
  policies: { carryOut(): Promise<void> } | undefined,
): Promise<Applied> {
  if (dryRun) return applied;
  const { loosenings } = applied;
  const rule = loosenings.length > 0 ? "loosening" : undefined;
  try {
    call.enforce(objectToLoosening(loosenings, accepted, force), { mode, rule });
    await policies?.carryOut();
    await applyRecords(call, records);
    const message = loosenings.join("; ").slice(0, 2000) || undefined;
    if (force || rule) await recordOverride(call, mode, { rule, message });
    else call.audit({ event: "policy", mode, outcome: "ok" });
    return applied;
  } catch (error) {
    return { ...applied, failure: toFailure(error) };
  }
}
