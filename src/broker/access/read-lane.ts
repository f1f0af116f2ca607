import { chooseField } from "../../catalog/select.js";
import { fieldsOf, type ServedLane, variablesOf } from "../../model/catalog.js";
import { usageError, WardenError, withLaneInHint } from "../../model/errors.js";
import { MAX_VALUE_BYTES, type Secret } from "../../model/secret.js";
import { locate, type ReadOptions } from "../../model/store.js";
import { shellWord } from "../../model/text.js";
import { isPublicField, showsValues } from "../../rules/access.js";
import type { Call } from "../call.js";
import { type DeliveryRequest, type FetchedValues, type Permit, permit, type Source } from "./deliver.js";
import { narrowedTo } from "./public-fields.js";

export async function access(call: Call, { lanes: ids, field, delivery }: DeliveryRequest): Promise<Permit> {
  if (ids.length !== 1 && delivery.mode !== "exec") {
    const hint = "end with `--exec -- COMMAND`, or name one lane";
    throw usageError("only --exec takes several lanes, or a command", hint);
  }
  const lanes = await Promise.all([...new Set(ids)].map((id) => call.lane(id)));
  rejectSharedVariables(lanes);
  const isOneField = field !== undefined || ("format" in delivery && delivery.format === "raw");
  const fields = (lane: ServedLane): string[] => (isOneField ? [chooseField(lane, field)] : fieldsOf(lane));
  const sourceOf = (lane: ServedLane): Source => ({
    subject: lane,
    isLeased: lane.engine === "dynamic",
    read: (later) => readLane(later, lane, fields(lane), { direct: showsValues(delivery) }),
  });
  return permit(call, lanes.map(sourceOf), delivery);
}

function rejectSharedVariables(lanes: readonly ServedLane[]): void {
  const setBy = new Map<string, string>();
  for (const lane of lanes) {
    for (const [variable] of variablesOf(lane)) {
      const other = setBy.get(variable);
      if (other) {
        const hint = "use one of them, or rename the variable in the catalog";
        throw usageError(`${other} and ${lane.id} both set ${variable}`, hint);
      }
      setBy.set(variable, lane.id);
    }
  }
}

export async function readLane(
  call: Call,
  lane: ServedLane,
  fields = fieldsOf(lane),
  options: ReadOptions = {},
): Promise<FetchedValues> {
  const store = await call.store();
  const reading = await store.read(lane, options).catch((error: unknown) => {
    throw withLaneInHint(error, lane);
  });
  const { version, storedAsHighRisk, lease } = reading;
  try {
    const values = new Map(fields.map((field) => [field, checked(reading.fields.get(field), lane, field)]));
    const narrowed = await narrowedTo(lane, values);
    const secretFields = new Map([...values].filter(([field]) => !isPublicField(narrowed, reading, field)));
    call.session?.learn(lane, secretFields);
    return { lane, values, secretFields, version, storedAsHighRisk, store, lease };
  } catch (error) {
    await lease?.revoke().catch(() => undefined);
    throw error;
  }
}

function checked(value: Secret | undefined, lane: ServedLane, field: string): Secret {
  if (!value) {
    const hint = `store it with \`warden put ${shellWord(lane.id)} --field ${shellWord(field)}\`, or correct the lane`;
    throw new WardenError("missing", `${locate(lane)} has no field ${field}`, hint);
  }
  if (value.byteLength > MAX_VALUE_BYTES) {
    const message = `${field} of ${lane.id} is over the limit of ${MAX_VALUE_BYTES / 1024} KiB for a value`;
    throw usageError(message, "keep large data elsewhere, encrypted, and its key here");
  }
  return value;
}
