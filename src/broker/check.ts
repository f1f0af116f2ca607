import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { describeLoss, lossesIn, RECOVERY_HINT } from "../catalog/dotenv/comments.js";
import { findDotenvFiles } from "../catalog/dotenv/find.js";
import { pathFromCatalog } from "../catalog/dotenv/nearest.js";
import { selectLanes } from "../catalog/select.js";
import { describePlainFiles } from "../credentials/contents.js";
import { isShared, type ServedLane } from "../model/catalog/catalog.js";
import { type CheckResult, failing, ok, remark } from "../model/check-result.js";
import { mapConcurrently } from "../os/concurrently.js";
import { homeFolder } from "../os/folders.js";
import { realPath } from "../os/paths.js";
import { objectToUse } from "../rules/access.js";
import { breachOf, tokenDemands } from "../rules/boundary.js";
import { describeCaller } from "../rules/caller.js";
import { count } from "../text/text.js";
import type { Call } from "./call.js";
import { usabilityOf } from "./check-lane.js";
import { sessionChecks } from "./session/route.js";

const NO_BOUNDARY: CheckResult = {
  check: "boundary",
  ...remark("kept by warden alone: the local store has no tokens or policies"),
};

/** Reads no value. A lane that is not the caller's to use is a finding only if it was named. */
export async function check(call: Call, request: { lanes: string[] }): Promise<CheckResult[]> {
  const { caller, session } = call;
  const first: CheckResult = { check: "caller", ...ok(describeCaller(caller)) };
  if (session && !existsSync(call.catalogFile().file))
    return [
      first,
      ...sessionChecks(session, undefined),
      { check: "catalog", ...remark("there is none; `warden init` starts one") },
    ];
  const catalog = await call.catalog();
  const lanes = await selectLanes(catalog, request.lanes);
  const boundary = await call.stores.boundary();
  const results: CheckResult[] = [
    first,
    ...(session ? sessionChecks(session, catalog) : []),
    ...(session?.uncovered() ?? []).map(([what, cause]) => ({
      check: "masking",
      ...remark(`the filter does not know ${what}: ${cause}`),
    })),
    {
      check: "catalog",
      ...ok(`${call.catalogFile().file}, with ${count(catalog.lanes.length, "lane")}`),
    },
  ];
  const plainFiles = describePlainFiles(dirname(catalog.file), call.env);
  if (plainFiles) results.push({ check: "files", ...remark(plainFiles) });

  for (const file of findDotenvFiles(realPath(dirname(catalog.file)), homeFolder(call.env)).layers)
    for (const loss of lossesIn(catalog, pathFromCatalog(catalog.file, file)))
      results.push({ check: "files", ...failing(`${describeLoss(loss)}; ${RECOVERY_HINT}`) });
  const onServer = await boundary?.check({
    lanes: lanes.filter((lane) => isShared(catalog, lane)),
    ...tokenDemands(caller),
  });
  results.push(...(onServer?.results ?? [NO_BOUNDARY]));
  if (onServer && !onServer.reach) return results;
  const checkLane = async (lane: ServedLane): Promise<CheckResult> => {
    const reach = isShared(catalog, lane) ? onServer?.reach : undefined;
    const objection = objectToUse(caller, lane);
    const refusal = objection && (request.lanes.length > 0 ? failing : remark)(objection.message);
    const outcome =
      breachOf(caller, lane, reach) ??
      refusal ??
      (await usabilityOf(call, lane, { reach, laneCount: lanes.length }));
    return { check: "lane", lane: lane.id, ...outcome };
  };
  return [...results, ...(await mapConcurrently(lanes, checkLane))];
}
