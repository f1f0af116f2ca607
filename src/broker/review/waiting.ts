// The proposals that wait, in any of the catalog's ledgers.
import { type Catalog, type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import { WardenError } from "../../model/errors.js";
import { locate } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { isProposalId, type Proposal, type WaitingWrite } from "../../stores/ledger/proposals.js";
import type { Call } from "../call.js";
import { sendOfflineProposals } from "../write/queue.js";

export async function findWaiting(call: Call, id: string): Promise<WaitingWrite | undefined> {
  if (!isProposalId(id)) return undefined;
  // This machine's first, since a server may deny the question.
  for (const { ledger } of (await call.stores.ledgers()).reverse()) {
    const waiting = await ledger.proposals.find(id);
    if (waiting) return waiting;
  }
  return undefined;
}

/** Everything in the catalog's folder, oldest first. Unnamed catalogs share one. */
export async function listWaiting(call: Call): Promise<WaitingWrite[]> {
  await sendOfflineProposals(call);
  const found: (WaitingWrite | undefined)[] = [];
  for (const { ledger } of await call.stores.ledgers()) {
    const { proposals } = ledger;
    found.push(...(await mapConcurrently(await proposals.ids(), (id) => proposals.find(id))));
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
  const cause = `${id} is for a lane ${proposal.lane} at ${locate(proposal)}, which ${catalog.file} does not have`;
  throw new WardenError("conflict", cause, `use the catalog that it was made with, or ${reject}`);
}
