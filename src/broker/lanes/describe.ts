import { findLane } from "../../catalog/select.js";
import { isServed, type Lane, type WritePolicy } from "../../model/catalog/catalog.js";
import { describeWidening, objectToUnapproved, WAITING_EDITS } from "../../rules/widening.js";
import { writePolicyFor } from "../../rules/writes.js";
import type { Call } from "../call.js";
import { workingCommands } from "./usage.js";

export async function list(call: Call): Promise<Lane[]> {
  const catalog = await call.catalog();
  if (!catalog.unapproved) return catalog.lanes;
  call.note(WAITING_EDITS, ...catalog.unapproved.map(describeWidening));
  return catalog.lanes.filter(({ id }) => !objectToUnapproved(catalog, id));
}

/** `use` is what this caller can run, and `writes` is the policy for agents. */
export async function show(
  call: Call,
  { lane: id }: { lane: string },
): Promise<{ lane: Lane; use: string[]; writes?: WritePolicy }> {
  const catalog = await call.catalog();
  const lane = await findLane(catalog, id);
  const waiting = catalog.unapproved?.filter((each) => each.lane === lane.id) ?? [];
  if (waiting.length > 0) call.note(WAITING_EDITS, ...waiting.map(describeWidening));
  return {
    lane,
    use: workingCommands(lane, call.caller),
    writes: isServed(lane) ? writePolicyFor(catalog, lane) : undefined,
  };
}
