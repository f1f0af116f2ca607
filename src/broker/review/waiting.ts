// The proposals that wait, as a reviewer reads them.
import type { Context } from "../../context.js";
import { type Catalog, isServed, type ServedLane } from "../../model/catalog.js";
import { hasCode, WardenError } from "../../model/errors.js";
import { type Annotations, locate } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { decodeProposal, digestOf, isProposalId, type Proposal } from "../../stores/proposals/format.js";
import type { CurrentSecret } from "../write/commit.js";
import { proposalRef, sendUnsent } from "../write/queue.js";

export interface Waiting {
  id: string;
  /** Undefined when it is not in warden's format. */
  proposal: Proposal | undefined;
  annotations: Annotations;
}

export async function findWaiting(context: Context, id: string): Promise<Waiting | undefined> {
  if (!isProposalId(id)) return undefined;
  try {
    const { fields, annotations } = await (
      await context.store()
    ).read(await proposalRef(context, id), { direct: true });
    return { id, proposal: await decodeProposal(id, fields), annotations };
  } catch (error) {
    if (hasCode(error, "missing")) return undefined;
    throw error;
  }
}

/** Everything in the catalog's folder, oldest first. Unnamed catalogs share one. */
export async function listWaiting(context: Context): Promise<Waiting[]> {
  await sendUnsent(context);
  const ids = await (await context.store()).list(await proposalRef(context));
  const found = await mapConcurrently(ids, (id) => findWaiting(context, id));
  const timeOf = ({ proposal }: Waiting): number => Date.parse(proposal?.at ?? "") || 0;
  return found.flatMap((waiting) => waiting ?? []).sort((a, b) => timeOf(a) - timeOf(b));
}

/** The lane, if it is in this catalog and still points where the proposal does. */
export function laneOf({ lanes }: Catalog, proposal: Proposal | undefined): ServedLane | undefined {
  return lanes
    .filter(isServed)
    .find(
      ({ id, mount, path }) => id === proposal?.lane && mount === proposal.mount && path === proposal.path,
    );
}

export function requireLane(
  catalog: Catalog,
  { id, proposal }: Waiting,
): { proposal: Proposal; lane: ServedLane } {
  const reject = `remove it with \`warden review reject ${id}\``;
  if (!proposal) throw new WardenError("conflict", `${id} is damaged, or from a newer warden`, reject);
  const lane = laneOf(catalog, proposal);
  if (lane) return { proposal, lane };
  const cause = `${id} is for a lane ${proposal.lane} at ${locate({ ...proposal, engine: "kv2" })}, which ${catalog.file} does not have`;
  throw new WardenError("conflict", cause, `use the catalog that it was made with, or ${reject}`);
}

export function hasMoved({ id, base }: Proposal, current: CurrentSecret): boolean {
  return current.version !== base.version || digestOf(id, current.fields) !== base.digest;
}

const APPROVAL = "approved_";

/** Approvals are annotations, which the token of a proposing agent cannot write. */
export function approvalKey(identityId: string): string {
  return APPROVAL + identityId;
}

export function approversOf(annotations: Annotations): string[] {
  return Object.entries(annotations).flatMap(([key, name]) => (key.startsWith(APPROVAL) ? name : []));
}
