// Whose writes land, wait or are refused.
import type { CurrentSecret, SecretChange } from "../broker/write/commit.js";
import { setting } from "../config/settings.js";
import type { Context } from "../context.js";
import {
  type Catalog,
  lanesOn,
  type ServedLane,
  WRITE_POLICIES,
  type WritePolicy,
} from "../model/catalog.js";

/** The default policy, in the words that help, replies and docs share. */
export const REVIEW_RULE = "a new secret from an agent lands; a change to an existing one waits for a person";

const WRITES_PER_HOUR = 50;

/** The narrowest policy that the catalog, or any lane on the same secret, sets for agents. */
export function writePolicyFor(catalog: Catalog, lane?: ServedLane): WritePolicy {
  const lanes = lane ? [lane, ...lanesOn(catalog, lane)] : [];
  const stated = [
    catalog.writes,
    ...lanes.flatMap(({ writes, lock }) => [writes, lock?.approvals ? "review" : undefined]),
  ];
  return WRITE_POLICIES.findLast((policy) => stated.includes(policy)) ?? catalog.writes;
}

export interface Lock {
  /** A writer must be on each list. */
  writers: string[][];
  approvals: number;
  checksum: boolean;
}

/** A lock belongs to the secret, so a second lane is no way around it. */
export function lockFor(catalog: Catalog, lane: ServedLane): Lock {
  const locks = [lane, ...lanesOn(catalog, lane)].flatMap(({ lock }) => lock ?? []);
  return {
    writers: locks.flatMap(({ writers }) => (writers ? [writers] : [])),
    approvals: Math.max(0, ...locks.map(({ approvals = 0 }) => approvals)),
    checksum: locks.some(({ checksum }) => checksum),
  };
}

/** Why a write waits for a person. */
export interface Wait {
  rule: string;
  reason: string;
}

/** Set once this agent's writes and new lanes of the last hour have used up its budget. People have none. */
export async function budgetSpent({ caller, folders }: Context): Promise<Wait | undefined> {
  if (caller.kind === "person") return undefined;
  const budget = (await setting(folders, "budget")) ?? WRITES_PER_HOUR;
  const { readRecords } = await import("../audit/read.js");
  let spent = 0;
  for (const { agent, caller: id, event, mode, outcome } of readRecords(folders, Date.now() - 3600_000, {
    seek: true,
  })) {
    const isWrite = event === "write" || (event === "catalog" && mode === "add");
    if (isWrite && agent && id === caller.id && outcome === "ok") spent++;
  }
  if (spent < budget) return undefined;
  return { rule: "budget", reason: `${caller.id} has used its budget of ${budget} writes an hour` };
}

/** Undefined when the write may land at once. */
export async function reasonToWait(
  context: Context,
  lane: ServedLane,
  action: SecretChange["action"],
  current: CurrentSecret,
  lostRace = false,
): Promise<Wait | undefined> {
  const catalog = await context.catalog();
  const { approvals } = lockFor(catalog, lane);
  if (approvals > 0)
    return { rule: "lock.approvals", reason: `the lane has \`lock.approvals: ${approvals}\`` };
  if (context.caller.kind === "person") return undefined;
  const policy = writePolicyFor(catalog, lane);
  if (policy === "review")
    return { rule: policy, reason: "under `writes: review` every write from an agent waits for a person" };
  if (policy === "conflicts" && (lostRace || current.version > 0))
    return { rule: policy, reason: REVIEW_RULE };
  const { versionAtRisk } = await import("../broker/write/retention.js");
  const atRisk = action === "delete" ? undefined : await versionAtRisk(context, lane, current);
  if (atRisk !== undefined) {
    const reason = `one more version could push out version ${atRisk}, the last before this agent's writes, which \`warden undo\` needs`;
    return { rule: "retention", reason };
  }
  return budgetSpent(context);
}
