import { dirname, resolve } from "node:path";
import { describeLoss, lossesIn, RECOVERY_HINT } from "../../catalog/dotenv/comments.js";
import {
  filesInForce,
  foldersAbove,
  modesIn,
  nearestAmong,
  nearestLanes,
  type NearestLanes,
  noLaneNear,
  testFoldersOf,
  type Whereabouts,
  withTestFolders,
} from "../../catalog/dotenv/nearest.js";
import { chooseField } from "../../catalog/select.js";
import {
  type Catalog,
  fieldsOf,
  type ServedLane,
  servedLanes,
  variablesOf,
} from "../../model/catalog/catalog.js";
import { DEFAULT_ENVIRONMENT, idsWithBases, layerOf } from "../../model/catalog/layers.js";
import type { Delivery } from "../../model/delivery.js";
import { usageError, WardenError } from "../../model/errors.js";
import { isLeased } from "../../model/source.js";
import { objectToEnv, showsValues } from "../../rules/access.js";
import type { Call } from "../call.js";
import {
  type DeliveryRequest,
  type DotenvFile,
  permit,
  type Permit,
  type ValueOrigin,
} from "./deliver.js";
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
  if (ids.length !== 1 && delivery.mode !== "exec" && delivery.mode !== "env") {
    const hint = "end with `--exec -- COMMAND`, or name one lane";
    throw usageError("only --exec takes several lanes, or a command", hint);
  }
  const catalog = await call.catalog();
  const lanes = await call.lanesWithBases(ids);
  // The nearest lanes come in the order of their files.
  if (ids.length > 1 && !nearest) rejectSharedVariables(lanes, ids);
  const originOf = (lane: ServedLane, fields = fieldsOf(lane)): ValueOrigin => ({
    subject: lane,
    isLeased: isLeased(lane),
    read: (later) => readLane(later, lane, fields, { direct: showsValues(delivery) }),
  });
  const isOneField = field !== undefined || ("format" in delivery && delivery.format === "raw");
  const named = lanes.at(-1) as ServedLane;
  const holder = lanes.findLast((lane) => fieldsOf(lane).includes(field ?? "")) ?? named;
  const origins = isOneField
    ? [originOf(holder, [chooseField(holder, field)])]
    : lanes.map((lane) => originOf(lane));
  if (nearest) await objectToLosses(call, filesInForce(catalog, lanes, nearest), delivery);
  return {
    ...permit(call, origins, delivery),
    dotenvFiles: dotenvFilesOf(catalog, lanes, nearest),
  };
}

/** An import's comments may name values that the catalog no longer has. */
async function objectToLosses(
  call: Call,
  files: readonly string[],
  delivery: Delivery,
): Promise<void> {
  const catalog = await call.catalog();
  const callerHas = delivery.mode === "exec" ? delivery.callerHas : [];
  for (const loss of files.flatMap((file) => lossesIn(catalog, file))) {
    if (loss.names.every((name) => callerHas?.includes(name))) continue;
    if (loss.isWhole) throw new WardenError("missing", describeLoss(loss), RECOVERY_HINT);
    call.note(`${describeLoss(loss)}; ${RECOVERY_HINT}`);
  }
}

function dotenvFilesOf(
  catalog: Catalog,
  chain: readonly ServedLane[],
  nearest?: NearestLanes,
): DotenvFile[] {
  return filesInForce(catalog, chain, nearest).map((file) => {
    const lanes = chain.filter(({ dotenv }) => dotenv === file);
    return {
      file: resolve(dirname(catalog.file), file),
      lanes: lanes.map(({ id }) => id),
      variables: lanes.flatMap(variablesOf).map(([name]) => name),
    };
  });
}

interface NearestRequest {
  where: Whereabouts;
  delivery: Delivery;
}

/** What a mode would be made of. Only the caller's side can read the files, and the command's scripts. */
export interface ModeFiles {
  mode: string;
  files: DotenvFile[];
}

/** `access --exec`, for the lanes of the nearest dotenv files. If the mode is open and may matter, the caller has to choose. */
export async function run(
  call: Call,
  { where, delivery }: NearestRequest,
): Promise<Permit | ModeFiles[]> {
  if (where.environment !== undefined || where.nodeEnv)
    return permitNamedMode(call, { where, delivery });
  const catalog = await call.catalog();
  const above = foldersAbove(catalog, where.cwd);
  const usual = nearestAmong(catalog, above, DEFAULT_ENVIRONMENT);
  const folders = [usual.folder, ...usual.nearer, ...testFoldersOf(catalog, usual)];
  const found = usual.lanes.length > 0 ? modesIn(catalog, folders) : [];
  if (found.length === 0) return permitNearest(call, usual, delivery);
  const all = servedLanes(catalog);
  return [...new Set([DEFAULT_ENVIRONMENT, "test", ...found])].map((mode) => {
    const nearest = withTestFolders(catalog, nearestAmong(catalog, above, mode));
    const named = nearest.lanes.map(({ id }) => id);
    const chain = idsWithBases(all, named).flatMap(
      (id) => all.find((lane) => lane.id === id) ?? [],
    );
    const place = chain.length > 0 ? nearest : { ...usual, environment: mode };
    return { mode, files: dotenvFilesOf(catalog, chain, place) };
  });
}

/** The second step of such a `run`. A mode may have no lane, and then the command gets no value. */
export async function runInMode(
  call: Call,
  { cwd, mode, delivery }: { cwd: string; mode: string; delivery: Delivery },
): Promise<Permit> {
  const catalog = await call.catalog();
  const nearest = withTestFolders(catalog, nearestAmong(catalog, foldersAbove(catalog, cwd), mode));
  if (nearest.lanes.length > 0 || delivery.mode !== "exec")
    return permitNearest(call, nearest, delivery);
  return { ...permit(call, [], delivery), dotenvFiles: dotenvFilesOf(catalog, [], nearest) };
}

export function env(
  call: Call,
  request: NearestRequest & { delivery: { mode: "env" } },
): Promise<Permit> {
  call.enforce(objectToEnv(call.caller, request.delivery), { mode: "env" });
  return permitNamedMode(call, request);
}

async function permitNamedMode(call: Call, { where, delivery }: NearestRequest): Promise<Permit> {
  const catalog = await call.catalog();
  const nearest = withTestFolders(catalog, await nearestLanes(catalog, where));
  const { environment } = nearest;
  const lane = nearest.lanes.at(-1);
  const isNamed = where.environment && environment !== DEFAULT_ENVIRONMENT;
  if (lane && isNamed && !layerOf(lane.dotenv ?? "")?.environment)
    call.note(`no lane stands for .env.${environment}, so the values are those of ${lane.id}`);
  return permitNearest(call, nearest, delivery);
}

async function permitNearest(
  call: Call,
  nearest: NearestLanes,
  delivery: Delivery,
): Promise<Permit> {
  if (nearest.lanes.length === 0) throw noLaneNear(await call.catalog(), nearest.environment);
  return permitLanes(call, { lanes: nearest.lanes.map(({ id }) => id), delivery }, nearest);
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
        const hint =
          "use one of them, rename the variable in the catalog, or let one lane extend the other";
        throw usageError(`${other.winner} and ${winner} both set ${variable}`, hint);
      }
      earlier.set(variable, { winner, chain });
    }
  }
}
