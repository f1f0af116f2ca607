// Gathers the facts that decide whether a write waits for a person.
import type { Owner } from "../../model/history/authors.js";
import type { ServedLane } from "../../model/catalog/catalog.js";
import type { CurrentSecret, WriteIntent, Wait } from "../../model/change.js";
import { ignoring } from "../../model/errors.js";
import { VERSIONS_KEPT } from "../../model/marks.js";
import type { Store } from "../../model/store.js";
import { hasWriteLimits, loginName, ownerOf } from "../../rules/caller.js";
import { type Retention, waitForUndoBaseline } from "../../rules/recovery.js";
import { waitByPolicy } from "../../rules/writes.js";
import type { Call } from "../call.js";
import { writerOf } from "./commit.js";

const SERVER_DEFAULT_VERSIONS = 10;
/** A server keeps the authors of little more than this many. */
const MOST_TRACED_VERSIONS = 25;
/** Where the limit is unknown. With fewer, no agent's write could ever be undone. */
const FEWEST_VERSIONS = 2;

/** Undefined when the write may land at once, if the budget allows. */
export async function reasonToWait(
  call: Call,
  { lane, action, overrides }: WriteIntent,
  current: CurrentSecret,
  lostRace = false,
): Promise<Wait | undefined> {
  const byPolicy = waitByPolicy(
    await writerOf(call, lane, current),
    lostRace || current.version > 0,
  );
  if (overrides && !byPolicy) return { rule: "conflicts", reason: overrides };
  const addsVersion = action !== "delete" && lane.engine === "kv2" && current.version > 0;
  if (byPolicy || !addsVersion || !hasWriteLimits(call.caller)) return byPolicy;
  const [owner, retention] = await Promise.all([
    findOwner(call),
    retentionOf(await call.sourceOf(lane), lane, current),
  ]);
  return waitForUndoBaseline({ agent: call.caller.id, owner }, current, retention, Date.now());
}

/** The person that the caller is, or works for. */
export async function findOwner(call: Call): Promise<Owner & { login?: string }> {
  // A captured value must still be kept when the store has gone.
  const identity = await (await call.store()).identity().catch(ignoring("denied", "unreachable"));
  return { ...ownerOf(call.env, identity), login: loginName(call.env) };
}

async function retentionOf(
  store: Store,
  lane: ServedLane,
  current: CurrentSecret,
): Promise<Retention> {
  const [metadata, ofMount] = await Promise.all([
    store.metadata(lane, { fresh: true }).catch(ignoring("denied")),
    store.mountVersions?.(lane),
  ]);
  const recent = Array.from({ length: MOST_TRACED_VERSIONS }, (_, back) => current.version - back);
  const versions = metadata?.versions.map(({ version }) => version) ?? recent;
  if (store.kind === "local")
    return { versions, kept: (await import("../../stores/local/store.js")).KEPT_VERSIONS };
  const recorded = Number(current.annotations[VERSIONS_KEPT]);
  const known = ofMount ?? (Number.isInteger(recorded) ? recorded : undefined);
  // The server goes by the higher of the mount's setting and the secret's.
  const own = metadata?.maxVersions ?? 0;
  const held = metadata?.versions.length ?? 0;
  const limit =
    known === undefined
      ? own || Math.max(held, FEWEST_VERSIONS)
      : Math.max(known, own) || SERVER_DEFAULT_VERSIONS;
  // A record may be out of date. A lower limit shows once it has dropped a version.
  const shown = ofMount === undefined && metadata && held < current.version ? held : Infinity;
  return {
    versions,
    kept: Math.min(limit, shown, MOST_TRACED_VERSIONS),
    isGuess: known === undefined,
  };
}
