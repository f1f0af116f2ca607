// Which lane a variable belongs to, for `set`, `unset` and `request`.
import { dirname } from "node:path";
import {
  dotenvLanes,
  nearestLanes,
  pathFromCatalog,
  type Whereabouts,
} from "../../catalog/dotenv/nearest.js";
import { type LanePlan, type NewValue, planForLane } from "../../catalog/lane-plan.js";
import { kindOfSecretIn } from "../../detect/find.js";
import { type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import { DEFAULT_ENVIRONMENT, fileOf, isPersonal, layerOf } from "../../model/catalog/layers.js";
import { hijacksProcess, VARIABLE_NAME } from "../../model/catalog/variables.js";
import { ignoring, usageError, WardenError } from "../../model/errors.js";
import { homeFolder } from "../../os/folders.js";
import { realPath } from "../../os/paths.js";
import { ownerOfNewLane } from "../../rules/new-lanes.js";
import { shellWord } from "../../text/text.js";
import type { Call } from "../call.js";
import { fieldOf, hasVariable } from "../fields.js";

export interface VariableRequest {
  name: string;
  lane?: string;
  /** The value is for the caller alone. */
  local?: boolean;
  where: Whereabouts;
}

/** A lane of the catalog, or the dotenv file that a new one will stand for. `inheritedFrom` has the variable now. */
export type Home = ({ lane: ServedLane; file?: undefined } | { lane?: undefined; file: string }) & {
  inheritedFrom?: ServedLane;
};

export async function homeOf(call: Call, request: VariableRequest): Promise<Home> {
  const { name, lane: id, where, local: isLocal = false } = request;
  checkName(name);
  if (id !== undefined && (where.environment !== undefined || isLocal))
    throw usageError(
      `--${isLocal ? "local" : "env"} chooses a lane, so it does not go with --lane`,
      "leave one of them out",
    );
  if (id !== undefined) return { lane: await call.lane(id) };
  const catalog = await call.catalog();
  const all = servedLanes(catalog);
  const { folder, environment, lanes } = await nearestLanes(catalog, where);
  const chain = await call.lanesWithBases(lanes.map((lane) => lane.id));
  const holder = await holderIn(call, chain, name);
  const isForAll = environment === DEFAULT_ENVIRONMENT && where.environment === undefined;
  if (isLocal) {
    // It has to win over the lane that gives the variable now.
    const own = isForAll ? layerOf(holder?.dotenv ?? "")?.environment : environment;
    return homeInFile(call, fileOf({ folder, environment: own, isLocal }), name);
  }
  const shared = chain.findLast((lane) => !isPersonal(lane));
  if (isForAll) {
    // A project with no dotenv lanes has its variables in others.
    const elsewhere = all.some(({ dotenv }) => dotenv)
      ? []
      : all.filter((lane) => hasVariable(lane, name));
    if (elsewhere.length > 1) {
      const ids = elsewhere.slice(0, 8).map((lane) => lane.id);
      throw usageError(`several lanes have ${name}`, `choose with --lane: ${ids.join(", ")}`);
    }
    const chosen = holder ?? elsewhere[0] ?? shared;
    return chosen
      ? { lane: await call.lane(chosen.id) }
      : { file: fileOf({ folder, isLocal: false }) };
  }
  // A value for one environment must not land in a lane that the others share.
  const own = [holder, shared].find(
    (lane) => layerOf(lane?.dotenv ?? "")?.environment === environment,
  );
  const inheritedFrom = holder === own ? undefined : holder;
  return own
    ? { lane: own, inheritedFrom }
    : { file: fileOf({ folder, environment, isLocal: false }), inheritedFrom };
}

/** The lane that has the variable as its own. `verb` and `ifMissing` are for the hint where none has. */
export async function laneHolding(
  call: Call,
  request: VariableRequest,
  verb: string,
  ifMissing: string,
): Promise<ServedLane> {
  const { lane, inheritedFrom } = await homeOf(call, request);
  if (lane && hasVariable(lane, request.name)) return lane;
  const cause = `${lane?.id ?? "the environment"} has no variable ${request.name} of its own`;
  const hint = inheritedFrom
    ? `it comes from a lane that other environments share; to ${verb} it there, use --lane ${shellWord(inheritedFrom.id)}`
    : ifMissing;
  throw new WardenError("missing", cause, hint);
}

/** A personal lane counts only if it has a value here, since it also lists what teammates override. */
async function holderIn(
  call: Call,
  chain: readonly ServedLane[],
  name: string,
): Promise<ServedLane | undefined> {
  const holders = chain.filter((lane) => hasVariable(lane, name)).reverse();
  for (const lane of holders) {
    if (!isPersonal(lane)) return lane;
    const versions = await call.stores.versionsOf(lane);
    const fields = await versions.fieldNames().catch(ignoring("missing", "denied"));
    if (fields?.includes(fieldOf(lane, name))) return lane;
  }
  return holders[0];
}

export async function homeInFile(call: Call, file: string, name: string): Promise<Home> {
  const lanes = dotenvLanes(await call.catalog()).filter(({ dotenv }) => dotenv === file);
  const lane = lanes.find((each) => hasVariable(each, name)) ?? lanes.at(-1);
  return lane ? { lane: await call.lane(lane.id) } : { file };
}

/** As `homeOf`, for a new value. At a monorepo's top, no app would get it from a new lane. */
export async function homeForValue(call: Call, request: VariableRequest): Promise<Home> {
  const home = await homeOf(call, request);
  if (home.file === undefined || dirname(home.file) !== ".") return home;
  const catalog = await call.catalog();
  const { findDotenvFiles } = await import("../../catalog/dotenv/find.js");
  const { layers } = findDotenvFiles(realPath(dirname(catalog.file)), homeFolder(call.env));
  const files = [
    ...dotenvLanes(catalog).map(({ dotenv }) => dotenv),
    ...layers.map((file) => pathFromCatalog(catalog.file, file)),
  ];
  const folders = [...new Set(files.flatMap((file) => layerOf(file)?.folder ?? []))].sort();
  if (folders.length === 0 || folders.includes(".")) return home;
  throw usageError(
    `no app would get ${request.name} from the project's top, since the dotenv files are in ${folders.slice(0, 8).join(", ")}${folders.length > 8 ? " and more" : ""}`,
    "run this in the app's folder, after `warden import` if it has no lane yet. If the variable is for the top itself, create .env there first",
  );
}

/** The first plan is for the variable's own lane. Any others only come to extend it. */
export async function plansFor(
  call: Call,
  { lane, file }: Home,
  value: NewValue,
): Promise<[LanePlan, ...LanePlan[]]> {
  if (lane) return [planForLane(lane, [value])];
  const { planLanes } = await import("../../catalog/dotenv/plan.js");
  const placement = { owner: ownerOfNewLane(call.caller), foldersInNextOrder: [] };
  const [own, ...others] = planLanes(
    await call.catalog(),
    [{ path: file, values: [value] }],
    placement,
  ) as [LanePlan];
  // Only an import makes a lane that is there stand for a file.
  return own.entry ? [own, ...others] : [planForLane(await call.lane(own.lane.id), [value])];
}

/** No error repeats it, since it may be a value typed in the wrong place. */
function checkName(name: string): void {
  if (!VARIABLE_NAME.test(name) || name.length > 256 || kindOfSecretIn(name)) {
    const hint =
      "pipe the value in, or leave it to the prompt; treat one that was typed here as exposed";
    throw usageError(
      "give a variable's name alone, of letters, digits and _, and never its value",
      hint,
    );
  }
  if (hijacksProcess(name))
    throw usageError(
      `warden never sets ${name}: it changes what a process runs or trusts`,
      "set it in your shell",
    );
}
