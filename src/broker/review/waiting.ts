// The proposals that wait, as a reviewer reads them.
import { type Catalog, type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import type { CurrentSecret } from "../../model/change.js";
import { ignoring, WardenError } from "../../model/errors.js";
import { type Annotations, locate, type Store } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import {
  contentDigest,
  decodeProposal,
  isProposalId,
  type Proposal,
  touchedDigest,
} from "../../stores/proposals/format.js";
import type { Call } from "../call.js";
import { proposalRef, sendUnsent } from "../write/queue.js";

export interface WaitingWrite {
  id: string;
  /** Undefined when it is not in warden's format. */
  proposal: Proposal | undefined;
  annotations: Annotations;
  /** A write to a personal lane waits on its owner's machine. */
  queue: Store;
}

/** On a proposal that was rejected, and is kept for its value. */
export const REJECTED = "rejected";

export const isRejected = ({ annotations }: WaitingWrite): boolean => REJECTED in annotations;

export async function findWaiting(call: Call, id: string): Promise<WaitingWrite | undefined> {
  if (!isProposalId(id)) return undefined;
  for (const queue of (await call.sources()).reverse()) {
    const waiting = await findIn(queue, call, id);
    if (waiting) return waiting;
  }
  return undefined;
}

async function findIn(queue: Store, call: Call, id: string): Promise<WaitingWrite | undefined> {
  const ref = await proposalRef(call, id);
  const stored = await queue.read(ref, { direct: true, fresh: true }).catch(ignoring("missing"));
  if (!stored) return undefined;
  return {
    id,
    proposal: await decodeProposal(id, stored.fields),
    annotations: stored.annotations,
    queue,
  };
}

/** Everything in the catalog's folder, oldest first. Unnamed catalogs share one. */
export async function listWaiting(call: Call): Promise<WaitingWrite[]> {
  await sendUnsent(call);
  const found: (WaitingWrite | undefined)[] = [];
  for (const queue of await call.sources()) {
    const ids = await queue.list(await proposalRef(call), { fresh: true });
    found.push(
      ...(await mapConcurrently(ids.filter(isProposalId), (id) => findIn(queue, call, id))),
    );
  }
  const timeOf = ({ proposal }: WaitingWrite): number => Date.parse(proposal?.at ?? "") || 0;
  return found.flatMap((waiting) => waiting ?? []).sort((a, b) => timeOf(a) - timeOf(b));
}

/** The lane, if it is in this catalog and still points where the proposal does. */
export function laneOf(catalog: Catalog, proposal: Proposal | undefined): ServedLane | undefined {
  const lane = servedLanes(catalog).find(({ id }) => id === proposal?.lane);
  return lane?.mount === proposal?.mount && lane?.path === proposal?.path ? lane : undefined;
}

export function requireLane(
  catalog: Catalog,
  { id, proposal }: WaitingWrite,
): { proposal: Proposal; lane: ServedLane } {
  const reject = `remove it with \`warden review reject ${id}\``;
  if (!proposal)
    throw new WardenError("conflict", `${id} is damaged, or from a newer warden`, reject);
  const lane = laneOf(catalog, proposal);
  if (lane) return { proposal, lane };
  const cause = `${id} is for a lane ${proposal.lane} at ${locate({ ...proposal, engine: "kv2" })}, which ${catalog.file} does not have`;
  throw new WardenError("conflict", cause, `use the catalog that it was made with, or ${reject}`);
}

export function hasMoved({ id, base, change }: Proposal, current: CurrentSecret): boolean {
  // With the same content, a newer version means that someone changed it and changed it back.
  if (contentDigest(id, current.fields) === base.digest) return current.version !== base.version;
  return base.touched === undefined || touchedDigest(id, current.fields, change) !== base.touched;
}
