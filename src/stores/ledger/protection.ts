// What a delivery asks of the ledger. Most are answered by the annotations that came with the values.
import type { ServedLane } from "../../model/catalog/catalog.js";
import type { Protection } from "../../model/remembered.js";
import { hasVersions, type Reading } from "../../model/source.js";
import type { SecretRef } from "../../model/store.js";
import { HOSTS_KEY, PUBLIC_KEY, RISK_KEY, wholeOf } from "../annotations.js";
import type { KeyValueStore } from "../key-value.js";
import type { AppliedLimits } from "./limits.js";

/** Anyone with access can edit annotations, so nothing here may throw on a strange one. */
export function protectionIn(found: Pick<Reading, "annotations" | "publicByPolicy">): Protection {
  const { annotations, publicByPolicy } = found;
  // An agent that reads through a role can also edit annotations, so trust only the policies.
  if (publicByPolicy) return { storedAsHighRisk: true, recordedPublic: publicByPolicy };
  const names = wholeOf(PUBLIC_KEY, annotations);
  return {
    storedAsHighRisk: annotations[RISK_KEY] === "high",
    recordedPublic: new Set(names ? new URLSearchParams(names).keys() : []),
  };
}

/** `lanes` are all of the catalog's lanes on the secret, and `reading` is under way. */
export async function protectionFor(
  store: KeyValueStore,
  ref: SecretRef,
  lanes: readonly ServedLane[],
  reading: Promise<Reading>,
): Promise<Protection> {
  const isAgent = store.user?.isAgent === true;
  const readRecord = async (): Promise<AppliedLimits | undefined> =>
    (await import("./limits.js")).readApplied(store, ref);
  const needsRecord = (lane: ServedLane): boolean =>
    lane.hosts !== undefined || !hasVersions(lane) || (isAgent && lane.risk === "low");
  const isNeeded = store.isShared && lanes.some(needsRecord);
  const [read, asked] = await Promise.allSettled([reading, isNeeded ? readRecord() : undefined]);
  // Where both fail, the source's error says more.
  if (read.status === "rejected") throw read.reason;
  if (asked.status === "rejected") throw asked.reason;
  const { annotations } = read.value;
  // warden writes the risk along with the hosts. Without a risk, both may have been wiped.
  const mayBeWiped = isAgent && lanes.length > 0 && annotations[RISK_KEY] !== "high";
  const applied = mayBeWiped && !isNeeded ? await readRecord() : asked.value;
  const protection = protectionIn(read.value);
  if (!applied?.size && !(HOSTS_KEY in annotations)) return protection;
  const { risk, hosts } = (await import("./limits.js")).limitsInForce(applied, annotations);
  if (isAgent && risk === "high") protection.storedAsHighRisk = true;
  return { ...protection, recordedHosts: hosts };
}
