// A lane's `lock`: who may write, and how many people must approve.
import type { Caller } from "../model/caller.js";
import {
  type Catalog,
  hasServer,
  isShared,
  lanesOn,
  type ServedLane,
} from "../model/catalog/catalog.js";
import { type Limits, statedLimits, strictest } from "../model/limits.js";
import type { Identity } from "../model/store.js";
import { GuardError } from "./guards.js";

const NO_IDENTITIES = "the local store has no identities";
export const WRITERS_ON_TRUST = `${NO_IDENTITIES}, so lock.writers goes by the name that the caller gives`;

/** Who wants to change which lane. */
export interface Writer {
  caller: Caller;
  catalog: Catalog;
  lane: ServedLane;
  /** What the store remembers as last applied, once that has been read. */
  applied?: Limits;
}

/** Limits belong to the secret, so neither a second lane nor an older catalog is a way around them. */
export function limitsFor({ catalog, lane, applied }: Omit<Writer, "caller">): Limits {
  return strictest(statedLimits(catalog, [lane, ...lanesOn(catalog, lane)]), applied);
}

export const approvalsFor = (writer: Writer): number => limitsFor(writer).approvals ?? 0;

const unlock = (rule: string): string =>
  `keep this lane on a server, or take ${rule} out of the catalog and run \`warden policy apply\``;

function requireIdentity(
  catalog: Catalog,
  lane: ServedLane,
  rule: string,
  identity?: Identity,
): Identity {
  if (identity) return identity;
  const cause = `${lane.id} has to know who you are, and`;
  if (!hasServer(catalog)) throw new GuardError(rule, `${cause} ${NO_IDENTITIES}`, unlock(rule));
  const hint = "log in as yourself with `bao login -method=...`; a root token is nobody";
  throw new GuardError(rule, `${cause} this token belongs to no identity`, hint);
}

export function checkListedWriter(writer: Writer, identity?: Identity): void {
  const { caller, catalog, lane } = writer;
  const isLocal = !isShared(catalog, lane);
  const names = isLocal
    ? [caller.id]
    : requireIdentity(catalog, lane, "lock.writers", identity).names;
  const without = limitsFor(writer).writers?.find(
    (list) => !list.some((name) => names.includes(name)),
  );
  if (!without) return;
  const hint =
    without.length > 0
      ? `ask one of: ${without.join(", ")}`
      : "the list is empty; ask the lane's owner";
  const cause = `${names[0] ?? ""} may not write ${lane.id}`;
  throw new GuardError("lock.writers", cause, isLocal ? `${hint} (${WRITERS_ON_TRUST})` : hint);
}

export function hasEnoughApprovals(writer: Writer, approvers: readonly string[]): boolean {
  return approvers.length >= approvalsFor(writer);
}

/** Returns who is approving, on a lane that needs several people. Nobody counts twice. */
export function checkApprover(
  writer: Writer,
  id: string,
  approvals: ReadonlyMap<string, string>,
  identity?: Identity,
): Identity {
  const { catalog, lane } = writer;
  const approver = requireIdentity(catalog, lane, "lock.approvals", identity);
  if (!approvals.has(approver.id) || hasEnoughApprovals(writer, [...approvals.values()]))
    return approver;
  const cause = `you have approved ${id} already, and it needs ${approvalsFor(writer)} different people`;
  throw new GuardError("lock.approvals", cause, "ask another person to approve it");
}

/** A rotation must not start if its value would wait for ever. */
export function checkApprovable(writer: Writer): void {
  if (isShared(writer.catalog, writer.lane) || approvalsFor(writer) <= 1) return;
  const hint = unlock("lock.approvals");
  throw new GuardError(
    "lock.approvals",
    `${NO_IDENTITIES}, so nobody could approve the new value`,
    hint,
  );
}
