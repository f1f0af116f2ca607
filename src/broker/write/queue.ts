// Where proposals wait.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { askerOf, type Authorship } from "../../model/history/authors.js";
import type { ServedLane } from "../../model/catalog/catalog.js";
import type { CurrentSecret, SecretChange, Wait } from "../../model/change.js";
import { explain, ignoring } from "../../model/errors.js";
import { UNSENT_FOLDER } from "../../model/key-files.js";
import { PROPOSALS_MOUNT, proposalsFolder, type SecretRef, type Store } from "../../model/store.js";
import { nameFor } from "../../os/files.js";
import {
  contentDigest,
  decodeProposal,
  encodeProposal,
  newProposalId,
  touchedDigest,
} from "../../stores/proposals/format.js";
import type { Call } from "../call.js";
import { runNotify } from "../notify.js";

/** Without an id, the catalog's folder. */
export async function proposalRef(call: Call, id?: string): Promise<SecretRef> {
  const folder = proposalsFolder((await call.catalog()).name);
  return {
    engine: "kv2",
    mount: PROPOSALS_MOUNT,
    path: id === undefined ? folder : `${folder}/${id}`,
  };
}

export interface QueuedWrite {
  current: CurrentSecret;
  change: SecretChange;
  author: Authorship;
  wait: Wait;
  /** A command issued the value, so the proposal may hold its only copy. */
  issued?: boolean;
}

/** Returns the proposal's id. `shelf` stands in for the lane's store. */
export async function propose(
  call: Call,
  lane: ServedLane,
  request: QueuedWrite,
  shelf?: Store,
): Promise<string> {
  const { current, change, author, wait, issued } = request;
  const { mode, message } = author;
  const id = newProposalId();
  const base = {
    version: current.version,
    digest: contentDigest(id, current.fields),
    touched: touchedDigest(id, current.fields, change),
  };
  const at = new Date().toISOString();
  const { mount, path } = lane;
  const descriptor = { lane: lane.id, mount, path, base, ...askerOf(author), issued, at, ...wait };
  const store = shelf ?? (await call.sourceOf(lane));
  await store.write(await proposalRef(call, id), encodeProposal(descriptor, change), { cas: 0 });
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

/** One shelf for each catalog, so that a capture is never sent to another project's server. */
async function unsentFolder(call: Call): Promise<string> {
  return join(call.folders.state, UNSENT_FOLDER, nameFor((await call.catalog()).file));
}

/** Sealed files for a captured value that the store could not take, and which exists nowhere else. */
export async function unsentShelf(call: Call): Promise<Store> {
  const { LocalStore } = await import("../../stores/local/store.js");
  const { folders } = call;
  return new LocalStore({
    ...folders,
    data: await unsentFolder(call),
    config: join(folders.config, UNSENT_FOLDER),
  });
}

/** Moves what is on that shelf to the store. */
export async function sendUnsent(call: Call): Promise<void> {
  if (!existsSync(await unsentFolder(call))) return;
  const shelf = await unsentShelf(call);
  for (const id of await shelf.list(await proposalRef(call))) {
    const ref = await proposalRef(call, id);
    try {
      const { fields } = await shelf.read(ref);
      const store = await call.sourceOf((await decodeProposal(id, fields)) ?? ref);
      // A conflict means that an earlier attempt got this far.
      await store.write(ref, fields, { cas: 0 }).catch(ignoring("conflict"));
      await shelf.purge(ref);
    } catch (error) {
      call.note(`warning: proposal ${id} is still only on this machine: ${explain(error).message}`);
    }
  }
}
