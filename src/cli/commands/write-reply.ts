import type { WriteOutcome } from "../../broker/write/submit.js";
import type { Context } from "../../context.js";
import type { ServedLane } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { REVIEW_RULE } from "../../rules/writes.js";

/** For the `--help` of each command that writes. */
export const RULE_HELP = `\nBy default, ${REVIEW_RULE}.\nA write that waits exits 10 with its id. One that a guard refuses exits 8, and changes nothing.\n`;

/** Prints `done` for a write that landed, and ends with status 10 for one that waits. `facts` join the JSON. */
export function reply(
  context: Context,
  lane: ServedLane,
  outcome: WriteOutcome,
  done: string,
  facts: object = {},
): void {
  const { io, options } = context;
  if (outcome.proposal === undefined) {
    if (options.json) io.json({ status: "done", lane: lane.id, version: outcome.version || null, ...facts });
    else io.print(`${lane.id}: ${done}`);
    return;
  }
  const { proposal: id, reason } = outcome;
  if (options.json) io.json({ status: "queued", lane: lane.id, id, ...facts });
  else io.print(`${lane.id}: queued as ${id}`);
  throw new WardenError(
    "queued",
    `nothing has changed yet, and ${id} is queued: ${reason}`,
    "do not send it again; a person decides with:",
    [`warden review show ${id}`, `warden review approve ${id}`],
  );
}
