// Keeps each decision where the team, and whoever asked, can read it.
import type { AuditEvent } from "../model/audit-event.js";
import { timeToSeconds } from "../model/duration.js";
import { WardenError } from "../model/errors.js";
import type { Call } from "./call.js";
import { keepInTrail, trailRecord } from "./trail.js";

/** `id` is what was decided on. Unless the outcome is `ok`, it still waits. */
export async function recordDecision(
  call: Call,
  id: string,
  event: AuditEvent,
  reason?: string,
): Promise<void> {
  call.audit(event);
  await keepInTrail(call, { ...event, message: reason });
  // The catalog already shows that a lane was published.
  if (event.outcome !== "ok" || event.mode === "publish") return;
  const { trail } = await call.stores.ledgerOf();
  await trail
    .addDecision(id, trailRecord(call, { ...event, message: reason }))
    .catch(reason === undefined ? () => undefined : call.warnThat("the reason was not kept"));
}

/** Says what became of something that waits no more, if the store knows. */
export async function decidedError(call: Call, id: string): Promise<WardenError | undefined> {
  const { trail } = await call.stores.ledgerOf();
  const decision = await trail.findDecision(id);
  if (!decision) return undefined;
  const { mode, caller, time, message, version } = decision;
  const when = `by ${caller} at ${timeToSeconds(time)}${message ? `: ${message}` : ""}`;
  const was = (what: string, hint: string): WardenError =>
    new WardenError("missing", `${id} was ${what} ${when}`, hint);
  if (mode === "reject")
    return was("rejected", "do not send the same again; ask them if the reason is not clear");
  if (mode === "renew") return was("renewed", "see `warden review list`");
  return was(version ? `approved as version ${version}` : "approved", "nothing more needs doing");
}
