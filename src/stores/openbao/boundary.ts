// A server's policies for one catalog, and the checks that they hold.
import { type Catalog, type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import { type CheckOutcome, type CheckResult, ok } from "../../model/check-result.js";
import type { KeyValueStore } from "../key-value.js";
import { boundaryOfServer, boundaryOfToken } from "./checks/boundary.js";
import { checkServer, checkToken, failedCheck } from "./checks/connection.js";
import { findReach, type TokenReach } from "./checks/reach.js";
import { checkRecords } from "./checks/records.js";
import type { PlannedApply, PlannedRemoval, PlanOptions } from "./policy/plan.js";
import { OpenBaoStore } from "./store.js";

interface BoundaryQuestion {
  lanes: readonly ServedLane[];
  /** The caller's own token must not reach a high-risk value. */
  isBounded: boolean;
  isInSession: boolean;
}

export function boundaryOf(store: KeyValueStore, catalog: Catalog): Boundary | undefined {
  return store instanceof OpenBaoStore ? new Boundary(store, catalog) : undefined;
}

export class Boundary {
  /** `catalog` has only the lanes that are on the server. */
  constructor(
    private readonly store: OpenBaoStore,
    private readonly catalog: Catalog,
  ) {}

  async planApply(options?: PlanOptions): Promise<PlannedApply> {
    const { planPolicies } = await import("./policy/plan.js");
    return planPolicies(this.store.client, this.catalog, options);
  }

  async planRemoval(name: string, prune: boolean | undefined): Promise<PlannedRemoval> {
    const { planRemoval } = await import("./policy/plan.js");
    return planRemoval(this.store.client, name, prune);
  }

  /** Reads no value. Without `reach`, a check has failed that the lanes' checks depend on. */
  async check(question: BoundaryQuestion): Promise<{ results: CheckResult[]; reach?: TokenReach }> {
    const { store, catalog } = this;
    const { results, usable } = await checkServer(this.store.client);
    if (usable) results.push(await checkToken(this.store.client));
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
    return boundaryOfServer(this.store.client, this.catalog);
  }
}
