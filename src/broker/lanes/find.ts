import { type LaneMatch, searchLanes } from "../../catalog/search/search.js";
import type { Call } from "../call.js";
import { nextStep } from "./usage.js";

export async function find(
  call: Call,
  { need, limit }: { need: string; limit: number },
): Promise<(LaneMatch & { next: string })[]> {
  const matches = searchLanes((await call.catalog()).lanes, need, limit);
  return matches.map((match) => ({ ...match, next: nextStep(match.lane, call.caller) }));
}
