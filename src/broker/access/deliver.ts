import { basename } from "node:path";
import { revokeAll } from "../../cli/delivery/leases.js";
import type { DeliveryRequest } from "../../cli/delivery/request.js";
import type { Context } from "../../context.js";
import type { AuditEvent } from "../../model/audit-event.js";
import { explain, WardenError } from "../../model/errors.js";
import type { Store } from "../../model/store.js";
import { decide, type Subject } from "../../rules/access.js";
import type { Parcel } from "./read-lane.js";

/** Where values come from: a lane, or a wrapping token. */
export interface Source {
  subject: Subject;
  /** Fetching takes a lease, which has to be given back. */
  leased?: boolean;
  /** Called only once the boundary has agreed. With `direct`, the values will be shown unmasked. */
  fetch(direct: boolean): Promise<Parcel>;
  store(): Promise<Store>;
}

/** The one way from a request to a value: decide, fetch, decide again on what the store knows, hand over. */
export async function deliver(
  context: Context,
  sources: readonly Source[],
  request: DeliveryRequest,
): Promise<void> {
  const program = request.mode === "exec" ? basename(context.childCommand[0] ?? "") : undefined;
  const audit = (event: AuditEvent["event"], lane: string, outcome: string, version?: number): void =>
    context.audit({ event, mode: request.mode, outcome, lane, program, version });
  const enforce = (subject: Subject, why = ""): void => {
    const objection = decide(context.caller, subject, request);
    if (!objection) return;
    audit("refusal", subject.id, objection.code);
    throw new WardenError(objection.code, objection.message + why, objection.hint, objection.commands);
  };
  for (const { subject } of sources) enforce(subject);
  if (request.mode === "out")
    (await import("../../cli/delivery/out.js")).checkTarget(request.target, request.force);

  const unmasked = request.mode === "stdout" || (request.mode === "exec" && !request.masked);
  const parcels: Parcel[] = [];
  const fetch = async (source: Source): Promise<Subject> => {
    const parcel = await source.fetch(unmasked).catch((error: unknown) => {
      audit("delivery", source.subject.id, explain(error).code);
      throw error;
    });
    parcels.push(parcel);
    return parcel.storedAsHighRisk ? { ...source.subject, risk: "high" } : source.subject;
  };
  const interruption = sources.some(({ leased }) => leased)
    ? (await import("../../cli/delivery/interruption.js")).catchInterruption()
    : undefined;
  try {
    // Every fetch ends first, so that no lease is left behind when one fails.
    const fetching = Promise.allSettled(sources.map(fetch));
    // After a turn of the loop the request is on its way, and this loads while the store works.
    if (request.mode === "exec")
      setImmediate(() => setImmediate(() => void import("../../cli/delivery/exec.js")));
    const results = await (interruption?.race(fetching) ?? fetching);
    if (!results) return;
    const subjects = results.map((result) => {
      if (result.status === "rejected") throw result.reason;
      enforce(result.value, "; the store records it as high risk, whatever the catalog says");
      return result.value;
    });
    for (const { id, risk } of subjects) {
      const version = parcels.find(({ lane }) => lane.id === id)?.version;
      audit(unmasked && risk === "high" ? "unsafe-print" : "delivery", id, "ok", version);
    }
    if (request.mode === "exec") {
      const { deliverToCommand } = await import("../../cli/delivery/exec.js");
      process.exitCode = await deliverToCommand(context, parcels, request);
      return;
    }
    const { handOver } = await import("../../cli/delivery/hand-over.js");
    await handOver(
      context,
      { ...(sources[0] as Source), subject: subjects[0] as Subject },
      parcels[0] as Parcel,
      request,
    );
    // The caller holds any lease now.
    parcels.length = 0;
  } finally {
    await revokeAll(parcels, context.io);
    interruption?.stop();
  }
}
