import { findLane } from "../../catalog/select.js";
import { isServed, type Lane, type WritePolicy } from "../../model/catalog/catalog.js";
import { objectToUnapproved } from "../../rules/widening.js";
import { writePolicyFor } from "../../rules/writes.js";
import type { Call } from "../call.js";
import { workingCommands } from "./usage.js";

export async function list(call: Call): Promise<Lane[]> {
  const catalog = await call.catalog();
  call.noteWaitingEdits(catalog);
  return catalog.lanes.filter(({ id }) => !objectToUnapproved(catalog, id));
}

/** `use` is what this caller can run, and `writes` is the policy for agents. */
export async function show(
  call: Call,
  { lane: id }: { lane: string },
): Promise<{ lane: Lane; use: string[]; writes?: WritePolicy }> {
  const catalog = await call.catalog();
  const lane = await findLane(catalog, id);
  call.noteWaitingEdits(catalog, lane.id);
  return {
    lane,
    use: workingCommands(lane, call.caller),
    writes: isServed(lane) ? writePolicyFor(catalog, lane) : undefined,
  };
}
