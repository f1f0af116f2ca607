import { fieldsOf, type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import { usageError, withLaneInHint } from "../../model/errors.js";
import { HOSTS_KEY, marksOf } from "../../model/marks.js";
import { MAX_VALUE_BYTES } from "../../model/secret.js";
import { locate, MissingSecret, type Reading, type ReadOptions } from "../../model/store.js";
import { isPublicField } from "../../rules/access.js";
import type { Call } from "../call.js";
import type { FetchedValues } from "./layered.js";
import { narrowedTo } from "./public-fields.js";

/** Those of `fields` that have a value. Whether one may lack is for the caller to say. */
export async function readLane(
  call: Call,
  lane: ServedLane,
  fields = fieldsOf(lane),
  options: ReadOptions = {},
): Promise<FetchedValues> {
  const store = await call.sourceOf(lane);
  let absence: MissingSecret | undefined;
  const nothing: Reading = {
    fields: new Map(),
    version: undefined,
    annotations: {},
    ...marksOf({}),
  };
  const reading =
    fields.length === 0
      ? nothing
      : await store.read(lane, options).catch((error: unknown) => {
          if (!(error instanceof MissingSecret)) throw withLaneInHint(error, lane);
          absence = error;
          return nothing;
        });
  const { version, storedAsHighRisk, lease } = reading;
  try {
    const values = new Map(
      fields.flatMap((field) => {
        const value = reading.fields.get(field);
        if (value && value.byteLength > MAX_VALUE_BYTES) throw tooLarge(lane, field);
        return value ? [[field, value] as const] : [];
      }),
    );
    const narrowed = await narrowedTo(lane, values);
    const bound = (await mayBeBound(call, lane, reading))
      ? await (await import("./bound.js")).bindingsOf(call, narrowed, reading)
      : undefined;
    const isSecret = (field: string): boolean =>
      bound?.bindings.has(field) === true || !isPublicField(narrowed, reading, field);
    const secretFields = new Map([...values].filter(([field]) => isSecret(field)));
    call.session?.learn(lane, secretFields);
    const lacking = { lane, fields: fields.filter((field) => !values.has(field)), absence };
    const readAgain =
      lane.engine === "dynamic" ? undefined : () => readLane(call, lane, fields, options);
    return {
      lane,
      values,
      secretFields,
      version,
      storedAsHighRisk,
      store,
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

/** Spares most deliveries the loading of all that concerns hosts. */
async function mayBeBound(call: Call, lane: ServedLane, reading: Reading): Promise<boolean> {
  if (reading.appliedHosts ?? reading.annotations[HOSTS_KEY]) return true;
  return servedLanes(await call.catalog()).some(
    (each) => each.hosts && locate(each) === locate(lane),
  );
}

function tooLarge({ id }: ServedLane, field: string): Error {
  const message = `${field} of ${id} is over the limit of ${MAX_VALUE_BYTES / 1024} KiB for a value`;
  return usageError(message, "keep large data elsewhere, encrypted, and its key here");
}
