// The one way to a value: decide, fetch, decide again on what the store knows, grant.
import type { AuditEvent } from "../../model/audit-event.js";
import type { Caller } from "../../model/caller.js";
import type { Risk } from "../../model/catalog/catalog.js";
import type { Delivery, Subject } from "../../model/delivery.js";
import { formatDuration } from "../../model/duration.js";
import { explain, type Objection, usageError } from "../../model/errors.js";
import { type NamedSecret, namedValues, Secret } from "../../model/secret.js";
import type { ProxyGrant } from "../../proxy/caller-side.js";
import {
  handsOver,
  objectToBoundValue,
  objectToDelivery,
  objectToTrackedFile,
  showsValues,
} from "../../rules/access.js";
import type { Call } from "../call.js";
import {
  describeUnsupplied,
  type FetchedValues,
  flattened,
  type KeptVariable,
  layered,
  missingValues,
} from "./layered.js";
import type { Proxied } from "./proxied.js";

/** With the risk that the store records. */
type Fetched = FetchedValues & { subject: Subject };

/** Where values come from: a lane, or a wrapping token. */
export interface ValueOrigin {
  subject: Subject;
  isLeased?: boolean;
  read: (call: Call, input: Buffer | undefined) => Promise<FetchedValues>;
}

/** Says that the catalog allows a delivery. Nothing has been read yet. */
export interface Permit {
  id: string;
  /** Collecting takes a lease, so a signal must not end the caller before `endDelivery`. */
  isLeased: boolean;
  /** Whether `--out` must stop, should git track the file. Only the caller's side can ask git. */
  refusesTrackedFile: boolean;
  /** The files that the app's own loader may read, the weakest first. */
  dotenvFiles?: DotenvFile[];
}

/** With the lanes that stand for it, and their variables. */
export interface DotenvFile {
  file: string;
  lanes: string[];
  variables: string[];
}

export interface LeaseTerms {
  lane: string;
  seconds: number;
  renewable: boolean;
}

export type Grant = { leases: LeaseTerms[] } & (
  | {
      mode: "exec";
      env: (NamedSecret & { lane: string })[];
      files: NamedSecret[];
      hidden: NamedSecret[] | "nothing";
      keepToken: boolean;
      keptFromCaller: KeptVariable[];
      proxy?: ProxyGrant;
    }
  | { mode: "env"; env: (NamedSecret & { lane: string; mark: string })[] }
  | { mode: "text"; lane: string; version: number | null; text: Secret }
  | { mode: "wrap"; token: Secret; seconds: number }
  | {
      mode: "fingerprint";
      rows: { lane: string; field: string; fingerprint: string; version: number | null }[];
    }
);

const riskOf = (all: readonly { subject: Subject }[]): Risk =>
  all.some(({ subject }) => subject.risk === "high") ? "high" : "low";

class OpenDelivery {
  readonly fetched: FetchedValues[] = [];
  hasEnded = false;
  proxied: Promise<Proxied<Fetched>> | undefined;

  constructor(
    readonly origins: readonly ValueOrigin[],
    readonly delivery: Delivery,
  ) {}

  eventFor({ id }: { id: string }): Pick<AuditEvent, "mode" | "lane" | "program" | "rule"> {
    const { delivery } = this;
    return {
      mode: delivery.mode,
      lane: id,
      program: delivery.mode === "exec" ? delivery.program : undefined,
      rule: delivery.mode === "exec" && delivery.noProxy ? "no-proxy" : undefined,
    };
  }

  async abandon(call: Call): Promise<void> {
    this.hasEnded = true;
    const proxied = await this.proxied?.catch(() => undefined);
    for (const message of (await proxied?.close()) ?? []) call.note(message);
    await Promise.all(this.fetched.map((each) => revokeLease(call, each)));
  }

  /** The lane that was named, with the risk of all that it extends. */
  get subject(): Subject {
    return { id: "", ...this.origins.at(-1)?.subject, risk: riskOf(this.origins) };
  }

  objectToTrackedFile(caller: Caller, isAssumed = false): Objection {
    const { delivery } = this;
    return delivery.mode === "out"
      ? objectToTrackedFile(caller, this.subject, { force: delivery.force, isAssumed })
      : undefined;
  }
}

/** A request for one lane's values, or for several lanes' with `--exec`. */
export interface DeliveryRequest {
  lanes: string[];
  field?: string;
  delivery: Delivery;
}

export function permit(call: Call, origins: readonly ValueOrigin[], delivery: Delivery): Permit {
  const open = new OpenDelivery(origins, delivery);
  for (const { subject } of origins)
    call.enforce(objectToDelivery(call.caller, subject, delivery), open.eventFor(subject));
  const refusesTrackedFile = open.objectToTrackedFile(call.caller) !== undefined;
  const isLeased = origins.some((origin) => origin.isLeased);
  return { id: call.leaveOpen(open), isLeased, refusesTrackedFile };
}

/** `input` is the caller's stdin, for a wrapping token. */
export async function collect(
  call: Call,
  { id, input }: { id: string; input?: Buffer },
): Promise<Grant> {
  const open = call.resume(id, OpenDelivery);
  const { delivery } = open;
  const checkFile = async (subject: Subject): Promise<void> => {
    if (delivery.mode === "out" && subject.risk === "high")
      (await import("./guard-file.js")).checkFile(call, subject, delivery);
  };
  await checkFile(open.subject);
  const fetch = async ({ subject, read }: ValueOrigin): Promise<Fetched> => {
    const values = await read(call, input).catch((error: unknown) => {
      call.audit({ event: "delivery", outcome: explain(error).code, ...open.eventFor(subject) });
      throw error;
    });
    open.fetched.push(values);
    if (open.hasEnded) await revokeLease(call, values);
    return { ...values, subject: values.storedAsHighRisk ? { ...subject, risk: "high" } : subject };
  };
  // Every fetch ends first, so that no lease is left behind when one fails.
  const fetched = (await Promise.allSettled(open.origins.map(fetch))).map((result) => {
    if (result.status === "rejected") throw result.reason;
    checkFetched(call, open, result.value);
    return result.value;
  });
  const { layers, keptFromCaller, missing, unsupplied } = layered(
    fetched,
    delivery.mode === "exec" ? delivery.callerHas : [],
  );
  for (const { lane } of missing)
    call.audit({ event: "delivery", outcome: "missing", ...open.eventFor(lane) });
  if (missing.length > 0) throw missingValues(call.caller, missing);
  if (unsupplied.length > 0) call.note(describeUnsupplied(unsupplied));
  if (open.subject.risk !== riskOf(layers))
    await checkFile({ ...open.subject, risk: riskOf(layers) });
  if (delivery.mode === "exec" && !handsOver(delivery) && layers.some(hasBoundValue)) {
    if (open.hasEnded || open.proxied)
      throw usageError("that request has already been collected", "run it again");
    open.proxied = import("./proxied.js").then(({ proxy }) => proxy(call, layers));
  }
  const proxied = await open.proxied;
  const granted = proxied?.fetched ?? layers;
  if (showsValues(delivery))
    call.session?.pass(granted.flatMap(({ values }) => [...values.values()]));
  const isPrinted = delivery.mode === "env" ? delivery.toTerminal : showsValues(delivery);
  for (const { subject, version } of layers) {
    const event = isPrinted && subject.risk === "high" ? "unsafe-print" : "delivery";
    call.audit({ event, outcome: "ok", ...open.eventFor(subject), version });
  }
  return grantFor(call, granted, delivery, keptFromCaller, proxied);
}

/** Asks the rules again, now that the store has said what it records. */
function checkFetched(call: Call, open: OpenDelivery, fetched: Fetched): void {
  const { subject } = fetched;
  const event = open.eventFor(subject);
  const objection = objectToDelivery(call.caller, subject, open.delivery);
  if (objection)
    objection.message += "; the store records it as high risk, whatever the catalog says";
  call.enforce(objection, event);
  if (handsOver(open.delivery) && hasBoundValue(fetched))
    call.enforce(objectToBoundValue(call.caller, subject), event);
}

function hasBoundValue({ values, bound }: FetchedValues): boolean {
  return [...values.keys()].some((field) => bound?.bindings.has(field));
}

async function grantFor(
  call: Call,
  fetched: Fetched[],
  delivery: Delivery,
  keptFromCaller: KeptVariable[],
  proxied?: Proxied<Fetched>,
): Promise<Grant> {
  const leases = fetched.flatMap(({ lane, lease }) =>
    lease ? { lane: lane.id, seconds: lease.seconds, renewable: lease.renewable } : [],
  );
  // Only `exec` can have no lane, and it does not use this.
  const last = fetched.at(-1) as Fetched;
  switch (delivery.mode) {
    case "exec": {
      const variables = (
        kind: "env" | "files",
        from: "values" | "secretFields" = "values",
      ): NamedSecret[] => fetched.flatMap((each) => namedValues(each.lane[kind], each[from]));
      const secrets = [...variables("env", "secretFields"), ...variables("files", "secretFields")];
      const hidden = delivery.noMask ? "nothing" : [...secrets, ...(proxied?.passwords ?? [])];
      const { mode, keepToken } = delivery;
      return {
        mode,
        keepToken,
        leases,
        env: fetched.flatMap((each) =>
          namedValues(each.lane.env, each.values).map((value) => ({
            ...value,
            lane: each.lane.id,
          })),
        ),
        files: variables("files"),
        hidden,
        keptFromCaller,
        proxy: proxied?.grant,
      };
    }
    case "env":
      return { mode: "env", leases, env: (await import("./exports.js")).exportsOf(call, fetched) };
    case "stdout":
    case "out": {
      const { lane, subject, version = null } = last;
      const { render } = await import("./render.js");
      const text = render(flattened(fetched), delivery.format, call.note);
      if (delivery.mode === "out" && riskOf(fetched) === "high") {
        const { recordFile } = await import("./guard-file.js");
        await recordFile(call, { ...subject, risk: "high" }, delivery, text);
      }
      return { mode: "text", leases, lane: lane.id, version, text: new Secret(text) };
    }
    case "wrap": {
      const token = await last.store.wrap(flattened(fetched).values, delivery.seconds);
      call.session?.pass([token]);
      return { ...delivery, leases, token };
    }
    case "fingerprint": {
      const fingerprint = (await import("../../stores/fingerprint.js")).fingerprinter(call);
      const rows = fetched.flatMap((each) =>
        [...each.values].map(([field, value]) => ({
          lane: each.lane.id,
          field,
          fingerprint: fingerprint(value),
          version: each.version ?? null,
        })),
      );
      return { mode: "fingerprint", leases, rows };
    }
  }
}

/** Returns the seconds that are left afterwards. */
export async function renewLease(
  call: Call,
  { id, lane }: { id: string; lane: string },
): Promise<number> {
  const { fetched } = call.resume(id, OpenDelivery);
  return (await fetched.find((values) => values.lane.id === lane)?.lease?.renew()) ?? 0;
}

/** Every outcome but `handed-over` revokes the leases. */
export interface DeliveryEnd {
  outcome:
    "over" | "handed-over" | "git-would-track" | "git-cannot-tell" | "not-found" | "not-executable";
}

export async function endDelivery(call: Call, end: DeliveryEnd & { id: string }): Promise<void> {
  const open = call.close(end.id, OpenDelivery);
  open.hasEnded = true;
  const isAssumed = end.outcome === "git-cannot-tell";
  if (end.outcome === "git-would-track" || isAssumed)
    call.enforce(open.objectToTrackedFile(call.caller, isAssumed), open.eventFor(open.subject));
  if (end.outcome === "not-found" || end.outcome === "not-executable")
    for (const { subject } of open.origins)
      call.audit({ event: "delivery", outcome: end.outcome, ...open.eventFor(subject) });
  if (end.outcome !== "handed-over") await open.abandon(call);
}

async function revokeLease(call: Call, { lane, lease }: FetchedValues): Promise<void> {
  await lease?.revoke().catch((error: unknown) => {
    const left = formatDuration(lease.seconds);
    call.note(
      `warning: the lease of ${lane.id} lasts up to ${left} more: ${explain(error).message}`,
    );
  });
}
