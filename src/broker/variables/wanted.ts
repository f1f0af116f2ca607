// What `warden set` asks a person for when it is given no name.
import { dotenvLanes, lanesIn, nearestLanes, type Whereabouts } from "../../catalog/dotenv/nearest.js";
import { type ServedLane, servedLanes } from "../../model/catalog.js";
import { ignoring } from "../../model/errors.js";
import { idsWithBases, layerOf } from "../../model/layers.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { objectUnlessPerson } from "../../rules/caller.js";
import { layered } from "../access/layered.js";
import { readLane } from "../access/read-lane.js";
import type { Call } from "../call.js";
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
  call.enforce(objectUnlessPerson(call.caller, "fill in what is missing", "warden set"), { mode: "set" });
  const catalog = await call.catalog();
  const all = servedLanes(catalog);
  const wanted = new Map<string, Wanted>();
  for (const { variable: name, lane, file, by, message } of (await listRequests(call).catch(
    ignoring("denied", "missing", "catalog"),
  )) ?? []) {
    const isKnown = all.some(({ id }) => id === lane);
    if ((named ?? lane) === lane && (isKnown || file))
      wanted.set(`${lane} ${name}`, {
        name,
        lane,
        file: isKnown ? undefined : file,
        reason: `${by} asks: ${message}`,
      });
  }

  const { environment, folder: nearest } = await nearestLanes(catalog, where);
  const folders = new Set(dotenvLanes(catalog).flatMap(({ dotenv }) => layerOf(dotenv)?.folder ?? []));
  const isStored = ({ engine, status }: ServedLane): boolean => engine !== "dynamic" && status !== "draft";
  const tops =
    named !== undefined
      ? [[await call.lane(named)]]
      : folders.size > 0
        ? (nearest === "." ? [...folders] : [nearest]).map((folder) => lanesIn(catalog, folder, environment))
        : all.map((lane) => [lane]);
  const missing = await mapConcurrently(tops, async (lanes) => {
    const chain = await Promise.all(
      idsWithBases(
        all,
        lanes.map(({ id }) => id),
      ).map((id) => call.lane(id)),
    );
    return layered(await Promise.all(chain.filter(isStored).map((lane) => readLane(call, lane)))).missing;
  });
  for (const { lane, variables } of missing.flat())
    for (const name of variables)
      if (!wanted.has(`${lane.id} ${name}`))
        wanted.set(`${lane.id} ${name}`, { name, lane: lane.id, reason: "it has no value" });
  return [...wanted.values()];
}
