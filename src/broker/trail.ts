import type { AuditEvent } from "../model/audit-event.js";
import { explain } from "../model/errors.js";
import { proposalsFolder } from "../model/store.js";
import { signatureOf } from "../rules/caller.js";
import { withoutRecords } from "../stores/proposals/records.js";
import { addToTrail, type TrailRecord } from "../stores/proposals/trail.js";
import type { Call } from "./call.js";

type TrailEvent = AuditEvent & { message?: string };

export function trailRecord({ caller }: Call, event: TrailEvent): TrailRecord {
  return { v: 1, time: new Date().toISOString(), ...signatureOf(caller), ...event };
}

/** Never fails: what it tells of has happened. */
export async function keepInTrail(call: Call, event: TrailEvent): Promise<void> {
  try {
    const folder = proposalsFolder((await call.catalog()).name);
    await addToTrail(await call.store(), folder, trailRecord(call, event)).catch(withoutRecords);
  } catch (error) {
    call.note(`warning: not kept in the store's trail: ${explain(error).message}`);
  }
}
