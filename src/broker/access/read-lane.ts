import { dirname, resolve } from "node:path";
import {
  filesInForce,
  type NearestLanes,
  nearestLanes,
  noLaneNear,
  type Whereabouts,
} from "../../catalog/dotenv/nearest.js";
import { chooseField } from "../../catalog/select.js";
import { fieldsOf, type ServedLane, servedLanes, variablesOf } from "../../model/catalog.js";
import type { Delivery } from "../../model/delivery.js";
import { usageError, withLaneInHint } from "../../model/errors.js";
import { DEFAULT_ENVIRONMENT, idsWithBases, layerOf } from "../../model/layers.js";
import { HOSTS_KEY, marksOf } from "../../model/marks.js";
import { MAX_VALUE_BYTES } from "../../model/secret.js";
import { locate, MissingSecret, type Reading, type ReadOptions } from "../../model/store.js";
import { isPublicField, showsValues } from "../../rules/access.js";
import type { Call } from "../call.js";
import { type DeliveryRequest, type Permit, permit, type Source } from "./deliver.js";
import type { FetchedValues } from "./layered.js";
import { narrowedTo } from "./public-fields.js";

/** An operation takes one request, so a caller cannot supply `nearest`. */
export function access(call: Call, request: DeliveryRequest): Promise<Permit> {
  return permitLanes(call, request);
}

async function permitLanes(
  call: Call,
  { lanes: ids, field, delivery }: DeliveryRequest,
  nearest?: NearestLanes,
): Promise<Permit> {
  if (ids.length !== 1 && delivery.mode !== "exec") {
    const hint = "end with `--exec -- COMMAND`, or name one lane";
    throw usageError("only --exec takes several lanes, or a command", hint);
  }
  const catalog = await call.catalog();
  const lanes = await call.lanesWithBases(ids);
  if (ids.length > 1) rejectSharedVariables(lanes, ids);
  const sourceOf = (lane: ServedLane, fields = fieldsOf(lane)): Source => ({
    subject: lane,
    isLeased: lane.engine === "dynamic",
    read: (later) => readLane(later, lane, fields, { direct: showsValues(delivery) }),
  });
  const isOneField = field !== undefined || ("format" in delivery && delivery.format === "raw");
  const named = lanes.at(-1) as ServedLane;
  const holder = lanes.findLast((lane) => fieldsOf(lane).includes(field ?? "")) ?? named;
  const sources = isOneField
    ? [sourceOf(holder, [chooseField(holder, field)])]
    : lanes.map((lane) => sourceOf(lane));
  const dotenvFiles = filesInForce(catalog, lanes, nearest).map((file) => ({
    file: resolve(dirname(catalog.file), file),
    lanes: lanes.flatMap(({ id, dotenv }) => (dotenv === file ? id : [])),
  }));
  return { ...permit(call, sources, delivery), dotenvFiles };
}

/** `access --exec`, for the lanes of the nearest dotenv files. */
export async function run(call: Call, request: { where: Whereabouts; delivery: Delivery }): Promise<Permit> {
  const catalog = await call.catalog();
  const nearest = await nearestLanes(catalog, request.where);
  const { lanes, environment } = nearest;
  const [{ id, dotenv = "" } = { id: undefined }] = lanes;
  if (id === undefined) throw noLaneNear(catalog, environment);
  if (
    request.where.environment &&
    environment !== DEFAULT_ENVIRONMENT &&
    layerOf(dotenv)?.environment === undefined
  )
    call.note(`no lane stands for .env.${environment}, so the values are those of ${id}`);
  return permitLanes(call, { lanes: lanes.map((lane) => lane.id), delivery: request.delivery }, nearest);
}

/** Two lanes may set one variable only if `extends` says which of them wins. */
function rejectSharedVariables(lanes: readonly ServedLane[], named: readonly string[]): void {
  const earlier = new Map<string, { winner: string; chain: string[] }>();
  for (const chain of named.map((id) => idsWithBases(lanes, [id]))) {
    const winners = new Map(
      chain
        .flatMap((id) => lanes.filter((lane) => lane.id === id))
        .flatMap((lane) => variablesOf(lane).map(([variable]) => [variable, lane.id] as const)),
    );
    for (const [variable, winner] of winners) {
      const other = earlier.get(variable);
      if (other && !chain.includes(other.winner) && !other.chain.includes(winner)) {
        const hint = "use one of them, rename the variable in the catalog, or let one lane extend the other";
        throw usageError(`${other.winner} and ${winner} both set ${variable}`, hint);
      }
      earlier.set(variable, { winner, chain });
    }
  }
}

/** Those of `fields` that have a value. Whether one may lack is for the caller to say. */
export async function readLane(
  call: Call,
  lane: ServedLane,
  fields = fieldsOf(lane),
  options: ReadOptions = {},
): Promise<FetchedValues> {
  const store = await call.store();
  let absence: MissingSecret | undefined;
  const nothing: Reading = { fields: new Map(), version: undefined, annotations: {}, ...marksOf({}) };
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
    const readAgain = lane.engine === "dynamic" ? undefined : () => readLane(call, lane, fields, options);
    return { lane, values, secretFields, version, storedAsHighRisk, store, lease, lacking, bound, readAgain };
  } catch (error) {
    await lease?.revoke().catch(() => undefined);
    throw error;
  }
}

/** Spares most deliveries the loading of all that concerns hosts. */
async function mayBeBound(call: Call, lane: ServedLane, reading: Reading): Promise<boolean> {
  if (reading.appliedHosts ?? reading.annotations[HOSTS_KEY]) return true;
  return servedLanes(await call.catalog()).some((each) => each.hosts && locate(each) === locate(lane));
}

function tooLarge({ id }: ServedLane, field: string): Error {
  const message = `${field} of ${id} is over the limit of ${MAX_VALUE_BYTES / 1024} KiB for a value`;
  return usageError(message, "keep large data elsewhere, encrypted, and its key here");
}
