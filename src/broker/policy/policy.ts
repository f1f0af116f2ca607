import { type Failure, toFailure, usageError } from "../../model/errors.js";
import { objectUnlessPerson } from "../../rules/caller.js";
import { objectToPolicyPlan } from "../../rules/policies.js";
import { agentTokenCommand, storeProgram } from "../../stores/openbao/names.js";
import { type PlanOptions, planPolicies, type PolicyPlan } from "../../stores/openbao/policy/plan.js";
import { renderPolicies, type RoleSettings } from "../../stores/openbao/policy/render.js";
import { OpenBaoStore } from "../../stores/openbao/store.js";
import type { Call } from "../call.js";
import { applyRecords, planRecords } from "./records.js";

export async function renderAll(
  call: Call,
): Promise<{ policies: Record<string, string>; roles: Record<string, RoleSettings> }> {
  const { policies, roles } = renderPolicies(await call.catalog());
  return { policies: Object.fromEntries(policies), roles: Object.fromEntries(roles) };
}

export async function verifyPolicies(call: Call): Promise<PolicyPlan> {
  const store = await call.store();
  if (store instanceof OpenBaoStore) return planPolicies(store.client, await call.catalog());
  throw usageError("the local store has no policies", "set `store: openbao` in the catalog to use a server");
}

export interface ApplyRequest extends PlanOptions {
  dryRun?: boolean;
}

interface Applied {
  /** The local store has records, and no policies to plan. */
  plan?: PolicyPlan;
  records: string[];
  tokenCommands: string[];
  /** What stopped it, which is shown after the plan. */
  failure?: Failure;
}

export async function applyPolicies(call: Call, request: ApplyRequest): Promise<Applied> {
  call.enforce(objectUnlessPerson(call.caller, "change the store's policies", "warden policy apply"), {
    mode: "apply",
  });
  const [catalog, store] = [await call.catalog(), await call.store()];
  const client = store instanceof OpenBaoStore ? store.client : undefined;
  const plan = client && (await planPolicies(client, catalog, request));
  const records = await planRecords(store, catalog, new Set(plan?.othersPaths));
  const program = storeProgram(call.env, call.binding.cwd());
  const tokenCommands =
    plan?.classes.map((agentClass) => agentTokenCommand(catalog, agentClass, program)) ?? [];
  const applied = { plan, records: records.map(({ summary }) => summary), tokenCommands };
  try {
    const objection = plan && objectToPolicyPlan(plan, catalog, request.force);
    if (objection) throw objection;
    if (request.dryRun || !(plan?.needsMount || plan?.changes.length || records.length)) return applied;
    if (plan)
      await (await import("../../stores/openbao/policy/apply.js")).applyPlan(client, catalog, plan, request);
    call.audit({ event: request.force ? "override" : "policy", mode: "apply", outcome: "ok" });
    await applyRecords(store, records, call.note);
    return applied;
  } catch (error) {
    return { ...applied, failure: toFailure(error) };
  }
}
