// A server's policies for one catalog, and the checks that they hold.
import { type Catalog, type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import { type CheckOutcome, type CheckResult, ok } from "../../model/check-result.js";
import { PROPOSALS_MOUNT, type SecretRef } from "../../model/store.js";
import type { PolicyClaims } from "../ledger/apply.js";
import { agentPolicies } from "./access/names.js";
import { boundaryOfServer, boundaryOfToken } from "./checks/boundary.js";
import { checkServer, checkToken, failedCheck } from "./checks/connection.js";
import { findReach, type TokenReach } from "./checks/reach.js";
import { checkRecords } from "./checks/records.js";
import type { ServerClient } from "./connection/client.js";
import { createProposalsMount } from "./kv/mounts.js";
import type { PlanOptions, PolicyChange, PolicyPlan } from "./policy/plan.js";
import type { OpenBaoStore } from "./store.js";

export interface Planned<Plan> {
  plan: Plan;
  carryOut(): Promise<void>;
}

export interface BoundaryQuestion {
  lanes: readonly ServedLane[];
  /** The caller's own token must not reach a high-risk value. */
  isBounded: boolean;
  isInSession: boolean;
}

export class Boundary {
  readonly #client: ServerClient;

  /** `catalog` has only the lanes that are on the server. */
  constructor(
    private readonly store: OpenBaoStore,
    private readonly catalog: Catalog,
  ) {
    this.#client = store.client;
  }

  /** `logins` has, for each class, the policies of an unattended agent's login. */
  async planApply(
    options: PlanOptions = {},
  ): Promise<Planned<PolicyPlan> & { claims: PolicyClaims; logins: string[][] }> {
    const { catalog } = this;
    const client = this.#client;
    const { planPolicies } = await import("./policy/plan.js");
    const { mergedBoundary } = await import("./policy/denies.js");
    const { plan, claims } = await planPolicies(client, catalog, options);
    const carryOut = async (): Promise<void> => {
      await this.#change(plan.changes, (existing) =>
        mergedBoundary(existing, catalog, options.prune),
      );
      if (plan.needsMount)
        await client.withErrorContext(`mount ${PROPOSALS_MOUNT}`, () =>
          createProposalsMount(client),
        );
    };
    const logins = plan.classes.map((agentClass) => agentPolicies(catalog, agentClass));
    return { plan, claims, logins, carryOut };
  }

  /** `undenied` are the secrets that lose their deny. */
  async planRemoval(
    name: string,
    prune: boolean | undefined,
  ): Promise<Planned<Pick<PolicyPlan, "changes">> & { undenied: SecretRef[] }> {
    const { planRemoval } = await import("./policy/plan.js");
    const { boundaryWithout } = await import("./policy/denies.js");
    const { changes, undenied } = await planRemoval(this.#client, name, prune);
    const carryOut = (): Promise<void> =>
      this.#change(changes, (existing) => boundaryWithout(existing, name, prune));
    return { plan: { changes }, undenied, carryOut };
  }

  async #change(
    changes: readonly PolicyChange[],
    merge: (existing: string) => string,
  ): Promise<void> {
    await (await import("./policy/apply.js")).changePolicies(this.#client, changes, merge);
  }

  /** Reads no value. Without `reach`, a check has failed that the lanes' checks depend on. */
  async check(question: BoundaryQuestion): Promise<{ results: CheckResult[]; reach?: TokenReach }> {
    const { store, catalog } = this;
    const { results, usable } = await checkServer(this.#client);
    if (usable) results.push(await checkToken(this.#client));
    if (!usable || results.at(-1)?.status === "fail") return { results };
    let reach: TokenReach;
    let records: CheckOutcome;
    try {
      [reach, records] = await Promise.all([
        findReach(store, question.lanes, question.isBounded ? servedLanes(catalog) : undefined),
        checkRecords(store, catalog.name),
      ]);
    } catch (error) {
      return { results: [...results, failedCheck("access", error)] };
    }
    results.push(
      { check: "boundary", ...(await this.#checkBoundary(question, reach)) },
      { check: "trail", ...records },
    );
    return { results, reach };
  }

  async #checkBoundary(question: BoundaryQuestion, reach: TokenReach): Promise<CheckOutcome> {
    if (question.isInSession) return ok("kept by the session: nothing inside it has a token");
    if (question.isBounded) return boundaryOfToken(reach, this.catalog);
    return boundaryOfServer(this.#client, this.catalog);
  }
}
