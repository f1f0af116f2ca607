import { dirname, resolve } from "node:path";
import { describeLoss, lossesIn, RECOVERY_HINT } from "../../catalog/dotenv/comments.js";
import {
  filesInForce,
  type NearestLanes,
  nearestLanes,
  noLaneNear,
  type Whereabouts,
} from "../../catalog/dotenv/nearest.js";
import { chooseField } from "../../catalog/select.js";
import { fieldsOf, type ServedLane, variablesOf } from "../../model/catalog.js";
import type { Delivery } from "../../model/delivery.js";
import { usageError, WardenError } from "../../model/errors.js";
import { DEFAULT_ENVIRONMENT, idsWithBases, layerOf } from "../../model/layers.js";
import { showsValues } from "../../rules/access.js";
import type { Call } from "../call.js";
import { type DeliveryRequest, type Permit, permit, type Source } from "./deliver.js";
import { readLane } from "./read-lane.js";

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
  const files = filesInForce(catalog, lanes, nearest);
  const callerHas = delivery.mode === "exec" ? delivery.callerHas : [];
  for (const loss of nearest ? files.flatMap((file) => lossesIn(catalog, file)) : []) {
    if (loss.names.every((name) => callerHas?.includes(name))) continue;
    if (loss.isWhole) throw new WardenError("missing", describeLoss(loss), RECOVERY_HINT);
    call.note(`${describeLoss(loss)}; ${RECOVERY_HINT}`);
  }
  const dotenvFiles = files.map((file) => ({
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
