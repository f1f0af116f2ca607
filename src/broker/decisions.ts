// Keeps each decision where the team, and whoever asked, can read it.
import type { AuditEvent } from "../model/audit-event.js";
import { timeToSeconds } from "../model/duration.js";
import { explain, WardenError } from "../model/errors.js";
import { proposalsFolder } from "../model/store.js";
import { withoutRecords } from "../stores/proposals/records.js";
import { findDecision, keepDecision } from "../stores/proposals/trail.js";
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
  const { name } = await call.catalog();
  const store = await call.store();
  await keepDecision(
    store,
    proposalsFolder(name),
    id,
    trailRecord(call, { ...event, message: reason }),
  ).catch((error: unknown) => {
    if (reason !== undefined)
      call.note(`warning: the reason was not kept: ${explain(error).message}`);
  });
}

/** Says what became of something that waits no more, if the store knows. */
export async function decidedError(call: Call, id: string): Promise<WardenError | undefined> {
  const { name } = await call.catalog();
  const store = await call.store();
  const decision = await findDecision(store, proposalsFolder(name), id).catch(withoutRecords);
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
