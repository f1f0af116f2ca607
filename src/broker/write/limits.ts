// Gathers the facts that decide whether a write waits for a person.
import { readRecords } from "../../audit/read.js";
import type { ServedLane } from "../../model/catalog.js";
import type { CurrentSecret, Intent, Wait } from "../../model/change.js";
import { ignoring } from "../../model/errors.js";
import type { Store } from "../../model/store.js";
import { hasWriteLimits } from "../../rules/caller.js";
import { waitForUndoBaseline } from "../../rules/recovery.js";
import { waitByPolicy, waitForBudget } from "../../rules/writes.js";
import type { Call } from "../call.js";

/** A server's default. An agent's token cannot read the mount's own setting. */
const SERVER_VERSIONS = 10;

/** Undefined when the write may land at once. */
export async function reasonToWait(
  call: Call,
  { lane, action, overrides }: Intent,
  current: CurrentSecret,
  lostRace = false,
): Promise<Wait | undefined> {
  const { caller } = call;
  const byPolicy = waitByPolicy(await call.asWriter(lane), lostRace || current.version > 0);
  if (overrides && !byPolicy) return { rule: "conflicts", reason: overrides };
  if (byPolicy || !hasWriteLimits(caller)) return byPolicy;
  const addsVersion = action !== "delete" && lane.engine === "kv2" && current.version > 0;
  const forUndo = addsVersion
    ? waitForUndoBaseline(caller, current, await versionsKept(await call.store(), lane), Date.now())
    : undefined;
  return forUndo ?? budgetSpent(call);
}

export async function budgetSpent(call: Call): Promise<Wait | undefined> {
  if (!hasWriteLimits(call.caller)) return undefined;
  const lastHour = readRecords(call.folders, Date.now() - 3600_000, { seek: true });
  return waitForBudget(call.caller, lastHour, await call.config("budget"));
}

async function versionsKept(store: Store, lane: ServedLane): Promise<number> {
  if (store.kind === "local") return (await import("../../stores/local/store.js")).KEPT_VERSIONS;
  const metadata = await store.metadata(lane).catch(ignoring("denied"));
  const kept = metadata?.versions.length ?? Infinity;
  // A lower limit shows once it has dropped a version.
  return metadata && kept < metadata.currentVersion ? Math.min(kept, SERVER_VERSIONS) : SERVER_VERSIONS;
}
