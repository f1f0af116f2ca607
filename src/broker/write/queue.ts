// Where proposals wait.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ServedLane } from "../../model/catalog/catalog.js";
import type { SecretChange, Wait } from "../../model/change.js";
import { askerOf, type Authorship } from "../../model/history/authors.js";
import { UNSENT_FOLDER } from "../../model/key-files.js";
import type { CurrentSecret } from "../../model/remembered.js";
import { secretAt } from "../../model/store.js";
import { nameFor } from "../../os/files.js";
import type { Proposals } from "../../stores/ledger/proposals.js";
import type { Call } from "../call.js";
import { runNotify } from "../notify.js";

export interface QueuedWrite {
  current: CurrentSecret;
  change: SecretChange;
  author: Authorship;
  wait: Wait;
  /** A command issued the value, so the proposal may hold its only copy. */
  issued?: boolean;
}

/** Returns the proposal's id. It waits in the lane's ledger, unless it is given another `queue`. */
export async function propose(
  call: Call,
  lane: ServedLane,
  { current, change, author, wait, issued }: QueuedWrite,
  queue?: Proposals,
): Promise<string> {
  const { mode, message } = author;
  const { mount, path } = lane;
  const details = { lane: lane.id, mount, path, ...askerOf(author), issued, ...wait };
  const proposals = queue ?? (await call.stores.ledgerOf(lane)).proposals;
  const id = await proposals.add(details, change, current);
  call.audit({
    event: "write",
    mode,
    outcome: "queued",
    lane: lane.id,
    proposal: id,
    rule: wait.rule,
  });
  await runNotify(call, {
    event: "proposal",
    lane: lane.id,
    proposal: id,
    rule: wait.rule,
    message,
  });
  return id;
}

/** Each catalog has its own, so that a captured value is never sent to another project's server. */
async function offlineFolder(call: Call): Promise<string> {
  return join(call.folders.state, UNSENT_FOLDER, nameFor((await call.catalog()).file));
}

/** On this machine, for a captured value that the store could not take, and that exists nowhere else. */
export async function offlineProposals(call: Call): Promise<Proposals> {
  const config = join(call.folders.config, UNSENT_FOLDER);
  return call.stores.offlineProposals({ ...call.folders, config, data: await offlineFolder(call) });
}

export async function sendOfflineProposals(call: Call): Promise<void> {
  if (!existsSync(await offlineFolder(call))) return;
  const offline = await offlineProposals(call);
  const send = async (id: string): Promise<void> => {
    const { proposal } = (await offline.find(id)) ?? {};
    const ledger = await call.stores.ledgerOf(proposal && secretAt(proposal.mount, proposal.path));
    await offline.moveTo(ledger.proposals, id);
  };
  for (const id of await offline.ids())
    await send(id).catch(call.warnThat(`proposal ${id} is still only on this machine`));
}
