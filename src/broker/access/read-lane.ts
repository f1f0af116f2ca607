import { fieldsOf, isShared, type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import { usageError, withLaneInHint } from "../../model/errors.js";
import type { Protection } from "../../model/remembered.js";
import { MAX_VALUE_BYTES } from "../../model/secret.js";
import { isLeased, type Reading, type ReadOptions } from "../../model/source.js";
import { locate, MissingSecret } from "../../model/store.js";
import { isPublicField } from "../../rules/access.js";
import type { Call } from "../call.js";
import { onlyFields } from "../fields.js";
import type { FetchedValues } from "./layered.js";
import { withVerifiedPublicFields } from "./public-fields.js";

/** Reads those of `fields` that have a value. The caller decides whether a missing one is an error. */
export async function readLane(
  call: Call,
  lane: ServedLane,
  fields = fieldsOf(lane),
  options: ReadOptions = {},
): Promise<FetchedValues> {
  const { reading, protection, absence } =
    fields.length === 0 ? UNREAD : await readProtected(call, lane, options);
  const { version, lease } = reading;
  try {
    const values = new Map(
      fields.flatMap((field) => {
        const value = reading.fields.get(field);
        if (value && value.byteLength > MAX_VALUE_BYTES) throw tooLarge(lane, field);
        return value ? [[field, value] as const] : [];
      }),
    );
    const narrowed = await withVerifiedPublicFields(lane, values);
    const bound = await bindingsIfAny(call, narrowed, protection);
    const isSecret = (field: string): boolean =>
      bound?.bindings.has(field) === true || !isPublicField(narrowed, protection, field);
    const secretFields = onlyFields(values, isSecret);
    call.session?.learn(lane, secretFields);
    const lacking = { lane, fields: fields.filter((field) => !values.has(field)), absence };
    const readAgain = isLeased(lane) ? undefined : () => readLane(call, lane, fields, options);
    return {
      lane,
      values,
      secretFields,
      version,
      storedAsHighRisk: protection.storedAsHighRisk,
      store: await call.stores.storeOf(lane),
      isShared: isShared(await call.catalog(), lane),
      lease,
      lacking,
      bound,
      readAgain,
    };
  } catch (error) {
    await lease?.revoke().catch(() => undefined);
    throw error;
  }
}

interface Protected {
  reading: Pick<Reading, "fields" | "version" | "lease">;
  protection: Protection;
  /** Why there is no value, if the whole secret is missing. */
  absence?: MissingSecret;
}

const UNREAD: Protected = {
  reading: { fields: new Map(), version: undefined },
  protection: { storedAsHighRisk: false, recordedPublic: new Set() },
};

async function readProtected(
  { stores }: Call,
  lane: ServedLane,
  options: ReadOptions,
): Promise<Protected> {
  const reading = (await stores.sourceOf(lane)).read(options);
  // It is awaited later, and until then a failure must not count as unhandled.
  reading.catch(() => undefined);
  try {
    return { protection: await stores.protectionOf(lane, reading), reading: await reading };
  } catch (error) {
    await reading.then(({ lease }) => lease?.revoke()).catch(() => undefined);
    if (error instanceof MissingSecret) return { ...UNREAD, absence: error };
    throw withLaneInHint(error, lane);
  }
}

/** Most deliveries have no hosts, and need not load the code for them. */
async function bindingsIfAny(
  call: Call,
  lane: ServedLane,
  { recordedHosts }: Protection,
): Promise<FetchedValues["bound"]> {
  const isDeclared = servedLanes(await call.catalog()).some(
    (each) => each.hosts && locate(each) === locate(lane),
  );
  if (!recordedHosts && !isDeclared) return undefined;
  const { bindingsOf } = await import("./bound.js");
  return bindingsOf(call, lane, recordedHosts);
}

function tooLarge({ id }: ServedLane, field: string): Error {
  const message = `${field} of ${id} is over the limit of ${MAX_VALUE_BYTES / 1024} KiB for a value`;
  return usageError(message, "keep large data elsewhere, encrypted, and its key here");
}
