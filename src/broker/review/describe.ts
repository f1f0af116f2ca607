// What a reviewer is shown: names, sizes and fingerprints, never a value.
import type { Context } from "../../context.js";
import { fieldsOf, isServed, lanesOn } from "../../model/catalog.js";
import { hasCode } from "../../model/errors.js";
import type { Fields, Secret } from "../../model/secret.js";
import { locate } from "../../model/store.js";
import { collapseRuleFor, findCollapse } from "../../rules/guards.js";
import { lockFor } from "../../rules/writes.js";
import { fingerprinter } from "../../stores/fingerprint.js";
import { requireAccess } from "../write/admit.js";
import { readCurrent } from "../write/commit.js";
import type { Draft } from "./drafts.js";
import { approversOf, hasMoved, requireLane, type Waiting } from "./waiting.js";

/** One line of `review list`. */
export interface Summary {
  id: string;
  lane: string | null;
  /** Who asks for it. */
  agent: string | null;
  by_agent: boolean | null;
  action: string;
  at: string | null;
  message: string | null;
  reason: string | null;
}

export function summariseProposal({ id, proposal }: Waiting): Summary {
  const {
    lane = null,
    by = null,
    agent = null,
    at = null,
    message = null,
    reason = null,
    change,
  } = proposal ?? {};
  return {
    id,
    lane,
    agent: by,
    by_agent: agent,
    action: change?.action ?? "unreadable",
    at,
    message,
    reason,
  };
}

export function summariseDraft({ id, by, at, reason, lane }: Draft): Summary {
  return {
    id,
    lane: id,
    agent: by ?? null,
    by_agent: null,
    action: "new lane",
    at: at ?? null,
    message: lane.title ?? null,
    reason: reason ?? null,
  };
}

export interface Measure {
  bytes: number;
  fingerprint: string;
}

export interface Details extends Summary {
  facts: Record<string, unknown>;
  fields: { field: string; before: Measure | null; after: Measure | null }[];
  warnings: string[];
}

export async function describeProposal(context: Context, waiting: Waiting): Promise<Details> {
  const [catalog, store] = await Promise.all([context.catalog(), context.store()]);
  const { proposal, lane } = requireLane(catalog, waiting);
  const { change, base } = proposal;
  await requireAccess(context, lane, change.action);
  const current = await readCurrent(store, lane);
  const warnings = hasMoved(proposal, current)
    ? [`the secret has changed since; \`warden review renew ${proposal.id}\` comes before an approval`]
    : [];

  let after: Fields | undefined = new Map();
  if (change.action === "put") {
    after = change.changes;
    const delivered = lanesOn(catalog, lane).flatMap(fieldsOf);
    const unknown = [...after.keys()].filter((field) => !delivered.includes(field));
    if (unknown.length > 0) warnings.push(`no lane delivers ${unknown.join(", ")}`);
    const collapse = findCollapse(await collapseRuleFor(context, lane), current.fields, after);
    if (collapse) warnings.push(collapse.message);
  } else if (change.action === "rollback") {
    try {
      after = (await store.read(lane, { version: change.to })).fields;
    } catch (error) {
      if (!hasCode(error, "missing")) throw error;
      warnings.push(`version ${change.to} is deleted, so its fields cannot be compared`);
      after = undefined;
    }
  }
  const fingerprint = fingerprinter(context);
  const measure = (value: Secret | undefined): Measure | null =>
    value ? { bytes: value.byteLength, fingerprint: fingerprint(value) } : null;
  const names = after
    ? new Set([...(change.action === "put" ? [] : current.fields.keys()), ...after.keys()])
    : [];
  return {
    ...summariseProposal(waiting),
    facts: {
      secret: locate(lane),
      risk: lane.risk,
      base_version: base.version,
      current_version: current.version,
      restores_version: change.action === "rollback" ? change.to : undefined,
      approvals_needed: Math.max(1, lockFor(catalog, lane).approvals),
      approved_by: approversOf(waiting.annotations),
    },
    fields: [...names].map((field) => ({
      field,
      before: measure(current.fields.get(field)),
      after: measure(after?.get(field)),
    })),
    warnings,
  };
}

export function describeDraft(draft: Draft): Details {
  const { lane, verdict, similarity, nearest } = draft;
  const keys = Object.entries(lane).filter(([key]) => !["id", "title", "status", "proposed"].includes(key));
  const warnings =
    isServed(lane) && lane.risk === "low" ? ["it is low risk, so agents could print its secret"] : [];
  return {
    ...summariseDraft(draft),
    facts: { ...Object.fromEntries(keys), verdict, similarity, nearest },
    fields: [],
    warnings,
  };
}
