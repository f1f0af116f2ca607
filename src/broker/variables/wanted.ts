// What `warden set` asks a person for when it is given no name.
import {
  dotenvLanes,
  lanesIn,
  type NearestLanes,
  nearestLanes,
  type Whereabouts,
} from "../../catalog/dotenv/nearest.js";
import { type Catalog, type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import { layerOf } from "../../model/catalog/layers.js";
import { hasCode } from "../../model/errors.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { layered } from "../access/layered.js";
import { readLane } from "../access/read-lane.js";
import type { Call } from "../call.js";
import { isExportable } from "../export.js";
import { hasVariable } from "../fields.js";
import { listRequests } from "./requests.js";

export interface Wanted {
  name: string;
  lane: string;
  /** Where the lane is yet to be made, the dotenv file that it will stand for. */
  file?: string;
  reason: string;
}

/** Each request, then each value that the nearest lanes lack in this environment. At the project's top, that is every folder's. */
export async function wantedVariables(
  call: Call,
  { lane: named, where }: { lane?: string; where: Whereabouts },
): Promise<Wanted[]> {
  call.requirePerson("fill in what is missing", "warden set", { mode: "set" });
  const catalog = await call.catalog();
  const all = servedLanes(catalog);
  const wanted = new Map<string, Wanted>();
  const requests = await listRequests(call).catch((error: unknown) => {
    if (!hasCode(error, "denied", "catalog")) throw error;
    call.note(
      `warning: the requests could not be read, so name a variable that was asked for: ${error.message}`,
    );
    return [];
  });
  for (const { variable: name, lane, file, by, message } of requests) {
    const isKnown = all.some(({ id }) => id === lane);
    const replaces = all.some((each) => each.id === lane && hasVariable(each, name))
      ? " (this replaces any value that it has)"
      : "";
    if ((named ?? lane) === lane && (isKnown || file))
      wanted.set(`${lane} ${name}`, {
        name,
        lane,
        file: isKnown ? undefined : file,
        reason: `${by} asks: ${message}${replaces}`,
      });
  }

  const nearest = await nearestLanes(catalog, where);
  const tops = named === undefined ? topLanes(catalog, nearest) : [[await call.lane(named)]];
  const results = await mapConcurrently(tops, async (lanes) => {
    const chain = await call.lanesWithBases(lanes.map(({ id }) => id));
    return layered(
      await Promise.all(chain.filter(isExportable).map((lane) => readLane(call, lane))),
    );
  });
  const lacking = results.flatMap(({ missing, unsupplied }) => [
    ...missing,
    ...unsupplied.map(({ lane, variable }) => ({ lane, variables: [variable] })),
  ]);
  for (const { lane, variables } of lacking)
    for (const name of variables)
      if (!wanted.has(`${lane.id} ${name}`))
        wanted.set(`${lane.id} ${name}`, { name, lane: lane.id, reason: "it has no value" });
  return [...wanted.values()];
}

/** The lanes of each folder that is asked about. Without dotenv lanes, every lane counts by itself. */
function topLanes(catalog: Catalog, { environment, folder }: NearestLanes): ServedLane[][] {
  const folders = new Set(
    dotenvLanes(catalog).flatMap(({ dotenv }) => layerOf(dotenv)?.folder ?? []),
  );
  if (folders.size === 0) return servedLanes(catalog).map((lane) => [lane]);
  const asked = folder === "." ? [...folders] : [folder];
  return asked.map((each) => lanesIn(catalog, each, environment));
}
