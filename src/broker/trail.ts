import type { AuditEvent } from "../model/audit-event.js";
import { signatureOf } from "../rules/caller.js";
import type { TrailRecord } from "../stores/ledger/trail.js";
import type { Call } from "./call.js";

type TrailEvent = AuditEvent & { message?: string };

export function trailRecord({ caller }: Call, event: TrailEvent): TrailRecord {
  return { v: 1, time: new Date().toISOString(), ...signatureOf(caller), ...event };
}

/** Never fails: what it tells of has happened. */
export async function keepInTrail(call: Call, event: TrailEvent): Promise<void> {
  await call.stores
    .ledgerOf()
    .then(({ trail }) => trail.add(trailRecord(call, event)))
    .catch(call.warnThat("not kept in the store's trail"));
}
