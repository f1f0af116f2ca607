// What a reviewer is shown: names, sizes and fingerprints, and no value but a public one.
import { fieldsOf, isServed, lanesOn } from "../../model/catalog/catalog.js";
import { fieldsTouchedBy } from "../../model/change.js";
import { ignoring } from "../../model/errors.js";
import type { Fields, Secret } from "../../model/secret.js";
import { locate } from "../../model/store.js";
import { isPublicField } from "../../rules/access.js";
import { collapseRuleFor, findCollapse } from "../../rules/guards.js";
import { approvalsFor } from "../../rules/locks.js";
import { checkWriteAccess } from "../../rules/writes.js";
import { fingerprinter } from "../../stores/fingerprint.js";
import { hasMoved, type WaitingWrite } from "../../stores/ledger/proposals.js";
import type { ValueRequest } from "../../stores/ledger/requests.js";
import type { YamlMapping } from "../../yaml/render.js";
import { boundFieldsOn } from "../access/bound.js";
import { withVerifiedPublicFields } from "../access/public-fields.js";
import { publicText } from "../access/render.js";
import type { Call } from "../call.js";
import type { Draft } from "./drafts.js";
import { requireLane } from "./waiting.js";

/** One line of `review list`. */
export interface ReviewSummary {
  id: string;
  lane: string | null;
  /** Who asks for it. */
  agent: string | null;
  by_agent: boolean | null;
  /** The session that it was asked in, if any. */
  session?: string;
  /** Whose agent it is. */
  user?: string;
  /** A command issued the value already, so this may be its only copy. */
  issued?: true;
  /** It is kept for that value alone. */
  rejected?: true;
  action: string;
  at: string | null;
  message: string | null;
  reason: string | null;
}

export function summariseProposal(waiting: WaitingWrite): ReviewSummary {
  const { id, proposal } = waiting;
  return {
    id,
    lane: proposal?.lane ?? null,
    agent: proposal?.by ?? null,
    by_agent: proposal?.agent ?? null,
    session: proposal?.session,
    user: proposal?.user,
    action: proposal?.change.action ?? "unreadable",
    at: proposal?.at ?? null,
    message: proposal?.message ?? null,
    reason: proposal?.reason ?? null,
    issued: proposal?.issued || undefined,
    rejected: waiting.isRejected || undefined,
  };
}

export function summariseDraft({ id, lane, ...proposed }: Draft): ReviewSummary {
  const { by = null, at = null, reason = null } = proposed;
  const message = lane.title ?? null;
  return { id, lane: id, agent: by, by_agent: null, action: "new lane", at, message, reason };
}

export function summariseRequest({
  id,
  lane,
  variable,
  by,
  agent,
  session,
  at,
  message,
}: ValueRequest): ReviewSummary {
  const reason = "a person gives the value with `warden set`";
  return {
    id,
    lane,
    agent: by,
    by_agent: agent,
    session,
    action: `request ${variable}`,
    at,
    message,
    reason,
  };
}

export interface Measure {
  bytes: number;
  fingerprint: string;
  /** Only of a public field. */
  value?: string;
}

export interface ReviewDetails extends ReviewSummary {
  facts: YamlMapping;
  fields: { field: string; before: Measure | null; after: Measure | null }[];
  warnings: string[];
}

export async function describeProposal(call: Call, waiting: WaitingWrite): Promise<ReviewDetails> {
  const catalog = await call.catalog();
  const { proposal, lane } = requireLane(catalog, waiting);
  const { change, base } = proposal;
  checkWriteAccess(await call.asWriter(lane), change.action);
  const current = await call.stores.current(lane);
  const warnings = hasMoved(proposal, current)
    ? [
        `the secret has changed since; \`warden review renew ${proposal.id}\` comes before an approval`,
      ]
    : [];
  if (proposal.issued)
    warnings.push(
      "the value was already issued, and this may be its only copy; the stored one may no longer work",
    );

  let after: Fields | undefined = new Map();
  if (change.action === "put") {
    after = change.changes;
    const delivered = lanesOn(catalog, lane).flatMap(fieldsOf);
    const unknown = [...after.keys()].filter((field) => !delivered.includes(field));
    const lead =
      proposal.mode === "set" ? "approving adds a variable to the lane:" : "no lane delivers";
    if (unknown.length > 0) warnings.push(`${lead} ${unknown.join(", ")}`);
    const collapse = findCollapse(
      collapseRuleFor(lane, await call.config("guards")),
      current.fields,
      after,
    );
    if (collapse) warnings.push(collapse.message);
  } else if (change.action === "rollback") {
    const source = await call.stores.sourceOf(lane);
    after = (await source.read({ version: change.to }).catch(ignoring("missing")))?.fields;
    if (!after) warnings.push(`version ${change.to} is deleted, so its fields cannot be compared`);
  }
  const fingerprint = fingerprinter(call);
  const bound = await boundFieldsOn(call, lane, current);
  const measure = async (field: string, value: Secret | undefined): Promise<Measure | null> => {
    if (!value) return null;
    const isPublic = isPublicField(
      await withVerifiedPublicFields(lane, new Map([[field, value]])),
      current,
      field,
    );
    return {
      bytes: value.byteLength,
      fingerprint: fingerprint(value),
      value: isPublic && !bound.includes(field) ? publicText(value) : undefined,
    };
  };
  const all = new Set([...current.fields.keys(), ...(after?.keys() ?? [])]);
  const comparable = after ? all : [];
  const names = change.action === "put" ? fieldsTouchedBy(change) : comparable;
  return {
    ...summariseProposal(waiting),
    facts: {
      secret: locate(lane),
      risk: current.applied.risk ?? lane.risk,
      base_version: base.version,
      current_version: current.version,
      restores_version: change.action === "rollback" ? change.to : undefined,
      approvals_needed: Math.max(1, approvalsFor(await call.asWriter(lane, current))),
      approved_by: [...waiting.approvals.values()],
    },
    fields: await Promise.all(
      [...names].map(async (field) => ({
        field,
        before: await measure(field, current.fields.get(field)),
        after: await measure(field, after?.get(field)),
      })),
    ),
    warnings,
  };
}

export function describeDraft(draft: Draft): ReviewDetails {
  const { lane, verdict, similarity, nearest } = draft;
  const keys = Object.entries(lane).filter(
    ([key]) => !["id", "title", "status", "proposed"].includes(key),
  );
  const warnings =
    isServed(lane) && lane.risk === "low"
      ? ["it is low risk, so agents could print its secret"]
      : [];
  return {
    ...summariseDraft(draft),
    facts: { ...Object.fromEntries(keys), verdict, similarity, nearest },
    fields: [],
    warnings,
  };
}
