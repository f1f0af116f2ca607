// The one way to a value: decide, fetch, decide again on what the store knows, grant.
import { basename } from "node:path";
import { rememberSecretFile } from "../../audit/secret-files.js";
import type { AuditEvent } from "../../model/audit-event.js";
import type { Caller } from "../../model/caller.js";
import type { ServedLane } from "../../model/catalog.js";
import { type Delivery, severalLanes, type Subject } from "../../model/delivery.js";
import { formatDuration } from "../../model/duration.js";
import { explain, type Failure, type Objection, toFailure } from "../../model/errors.js";
import { type Fields, type NamedSecret, namedValues, Secret } from "../../model/secret.js";
import type { Lease, Store } from "../../model/store.js";
import { objectToDelivery, objectToTrackedFile, showsValues } from "../../rules/access.js";
import type { Call } from "../call.js";

/** Values as the store gave them. */
export interface Parcel {
  /** The lane, or what stands for one when the values come from a wrapping token. */
  lane: Pick<ServedLane, "id" | "env" | "files">;
  /** The lane's own fields, and no other of the secret's. */
  values: Fields;
  /** Those of them that must be masked. */
  secretFields: Fields;
  version: number | undefined;
  storedAsHighRisk: boolean;
  store: Store;
  lease?: Lease;
}

/** Where values come from: a lane, or a wrapping token. */
export interface Source {
  subject: Subject;
  isLeased?: boolean;
  fetch(call: Call, input: Buffer | undefined): Promise<Parcel>;
}

/** Says that the catalog allows a delivery. Nothing has been read yet. */
export interface Permit {
  id: string;
  /** Collecting takes a lease, so a signal must not end the caller before `endDelivery`. */
  isLeased: boolean;
  /** Why `--out` must stop, should git track the file. Only the caller's side can ask git. */
  ifGitWouldTrack?: Failure;
}

export interface LeaseTerms {
  lane: string;
  seconds: number;
  renewable: boolean;
}

export type Grant = { leases: LeaseTerms[] } & (
  | { mode: "exec"; env: NamedSecret[]; files: NamedSecret[]; hidden: NamedSecret[] | "nothing" }
  | { mode: "text"; lane: string; version: number | null; text: Secret }
  | { mode: "wrap"; token: Secret; seconds: number }
  | {
      mode: "fingerprint";
      rows: { lane: string; field: string; fingerprint: string; version: number | null }[];
    }
);

class OpenDelivery {
  readonly parcels: Parcel[] = [];
  hasEnded = false;

  constructor(
    readonly sources: readonly [Source, ...Source[]],
    readonly delivery: Delivery,
  ) {}

  eventFor({ id }: { id: string }): Pick<AuditEvent, "mode" | "lane" | "program"> {
    const { delivery } = this;
    const program = delivery.mode === "exec" ? basename(delivery.programNames[0] ?? "") : undefined;
    return { mode: delivery.mode, lane: id, program };
  }

  objectToTrackedFile(caller: Caller): Objection {
    const { delivery, sources } = this;
    return delivery.mode === "out"
      ? objectToTrackedFile(caller, sources[0].subject, delivery.force)
      : undefined;
  }
}

export function permit(call: Call, [first, ...others]: readonly Source[], delivery: Delivery): Permit {
  if (!first || (others.length > 0 && delivery.mode !== "exec")) throw severalLanes();
  const open = new OpenDelivery([first, ...others], delivery);
  for (const { subject } of open.sources)
    call.enforce(objectToDelivery(call.caller, subject, delivery), open.eventFor(subject));
  const objection = open.objectToTrackedFile(call.caller);
  const isLeased = open.sources.some((source) => source.isLeased);
  return { id: call.leaveOpen(open), isLeased, ifGitWouldTrack: objection && toFailure(objection) };
}

/** `input` is the caller's stdin, for a wrapping token. */
export async function collect(call: Call, { id, input }: { id: string; input?: Buffer }): Promise<Grant> {
  const open = call.resume(id, OpenDelivery);
  const { delivery } = open;
  const fetch = async (source: Source): Promise<[Subject, Parcel]> => {
    const parcel = await source.fetch(call, input).catch((error: unknown) => {
      call.audit({ event: "delivery", outcome: explain(error).code, ...open.eventFor(source.subject) });
      throw error;
    });
    open.parcels.push(parcel);
    if (open.hasEnded) await revokeLease(call, parcel);
    return [parcel.storedAsHighRisk ? { ...source.subject, risk: "high" } : source.subject, parcel];
  };
  // Every fetch ends first, so that no lease is left behind when one fails.
  const fetched = (await Promise.allSettled(open.sources.map(fetch))).map((result) => {
    if (result.status === "rejected") throw result.reason;
    const objection = objectToDelivery(call.caller, result.value[0], delivery);
    if (objection) objection.message += "; the store records it as high risk, whatever the catalog says";
    call.enforce(objection, open.eventFor(result.value[0]));
    return result.value;
  });
  for (const [subject, { version }] of fetched) {
    const event = showsValues(delivery) && subject.risk === "high" ? "unsafe-print" : "delivery";
    call.audit({ event, outcome: "ok", ...open.eventFor(subject), version });
  }
  return grantFor(call, fetched.map(([, parcel]) => parcel) as [Parcel, ...Parcel[]], delivery);
}

async function grantFor(call: Call, parcels: [Parcel, ...Parcel[]], delivery: Delivery): Promise<Grant> {
  const leases = parcels.flatMap(({ lane, lease }) =>
    lease ? { lane: lane.id, seconds: lease.seconds, renewable: lease.renewable } : [],
  );
  const [{ lane, values, store, version = null }] = parcels;
  switch (delivery.mode) {
    case "exec": {
      const variables = (kind: "env" | "files", from: "values" | "secretFields"): NamedSecret[] =>
        parcels.flatMap((parcel) => namedValues(parcel.lane[kind], parcel[from]));
      const hidden = delivery.noMask
        ? "nothing"
        : [...variables("env", "secretFields"), ...variables("files", "secretFields")];
      return {
        mode: "exec",
        leases,
        env: variables("env", "values"),
        files: variables("files", "values"),
        hidden,
      };
    }
    case "stdout":
    case "out": {
      const text = (await import("./render.js")).render({ lane, values }, delivery.format, call.note);
      return { mode: "text", leases, lane: lane.id, version, text: new Secret(text) };
    }
    case "wrap":
      return {
        mode: "wrap",
        leases,
        token: await store.wrap(values, delivery.seconds),
        seconds: delivery.seconds,
      };
    case "fingerprint": {
      const fingerprint = (await import("../../stores/fingerprint.js")).fingerprinter(call);
      const rows = [...values].map(([field, value]) => ({
        lane: lane.id,
        field,
        fingerprint: fingerprint(value),
        version,
      }));
      return { mode: "fingerprint", leases, rows };
    }
  }
}

/** Returns the seconds that are left afterwards. */
export async function renewLease(call: Call, { id, lane }: { id: string; lane: string }): Promise<number> {
  return (
    (await call
      .resume(id, OpenDelivery)
      .parcels.find((parcel) => parcel.lane.id === lane)
      ?.lease?.renew()) ?? 0
  );
}

/** Unless the values were handed over for keeps, their leases end here. `file` is the one that `--out` wrote. */
export type DeliveryEnd = { outcome: "over" | "git-would-track" } | { outcome: "handed-over"; file?: string };

export async function endDelivery(call: Call, end: DeliveryEnd & { id: string }): Promise<void> {
  const open = call.close(end.id, OpenDelivery);
  const [{ subject }] = open.sources;
  open.hasEnded = true;
  if (end.outcome !== "handed-over")
    await Promise.all(open.parcels.map((parcel) => revokeLease(call, parcel)));
  else if (end.file !== undefined && (subject.risk === "high" || open.parcels[0]?.storedAsHighRisk))
    rememberSecretFile(call.folders, end.file, subject.invocation ? undefined : subject.id);
  if (end.outcome === "git-would-track")
    call.enforce(open.objectToTrackedFile(call.caller), open.eventFor(subject));
}

async function revokeLease(call: Call, { lane, lease }: Parcel): Promise<void> {
  await lease?.revoke().catch((error: unknown) => {
    const left = formatDuration(lease.seconds);
    call.note(`warning: the lease of ${lane.id} lasts up to ${left} more: ${explain(error).message}`);
  });
}
