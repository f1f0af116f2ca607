// Keeps each decision where the team, and whoever asked, can read it.
import type { AuditEvent } from "../model/audit-event.js";
import { timeToSeconds } from "../model/duration.js";
import { WardenError } from "../model/errors.js";
import type { Call } from "./call.js";
import { keepInTrail, trailRecord } from "./trail.js";

/** `id` is what was decided on. It waits on, unless the outcome is `ok`. */
export async function recordDecision(
  call: Call,
  id: string,
  event: AuditEvent,
  reason?: string,
): Promise<void> {
  call.audit(event);
  await keepInTrail(call, { ...event, message: reason });
  // A published lane speaks for itself.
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
  const [what, hint] =
    mode === "reject"
      ? ["rejected", "do not send the same again; ask them if the reason is not clear"]
      : mode === "renew"
        ? ["renewed", "see `warden review list`"]
        : [`approved${version ? ` as version ${version}` : ""}`, "nothing more needs doing"];
  return new WardenError(
    "missing",
    `${id} was ${what} by ${caller} at ${timeToSeconds(time)}${message ? `: ${message}` : ""}`,
    hint,
  );
}
