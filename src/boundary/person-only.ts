import type { Context } from "../context.js";
import type { AuditEvent } from "../model/audit-event.js";
import { refusal } from "../rules/access.js";

/** Refuses an agent, on the record. `deed` completes "only a person may ...", and `command` is what to ask them to run. */
export function requirePerson(
  context: Context,
  deed: string,
  command: string,
  event: Pick<AuditEvent, "mode" | "lane" | "proposal">,
): void {
  if (context.caller.kind === "person") return;
  context.audit({ ...event, event: "refusal", outcome: "refused" });
  throw refusal(context.caller, `only a person may ${deed}`, "ask a person to run, in their own terminal:", [
    command,
  ]);
}
