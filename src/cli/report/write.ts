import type { Written } from "../../broker/write/submit.js";
import { WardenError } from "../../model/errors.js";
import { REVIEW_RULE } from "../../rules/writes.js";
import type { Cli } from "../cli.js";

/** For the `--help` of each command that writes. */
export const RULE_HELP = `By default, ${REVIEW_RULE}.\nA write that waits exits 10 with its id. One that a guard refuses exits 8, and changes nothing.`;

/** Prints `done` for a write that landed, and ends with status 10 for one that waits. `facts` join the JSON. */
export function printWrite(
  { io, json }: Cli,
  written: Written,
  done: string,
  facts: object = {},
): void {
  const { lane } = written;
  if (written.proposal === undefined) {
    if (json) io.json({ status: "done", lane, version: written.version || null, ...facts });
    else io.print(`${lane}: ${done}`);
    return;
  }
  const { proposal: id, reason } = written;
  if (json) io.json({ status: "queued", lane, id, ...facts });
  else io.print(`${lane}: queued as ${id}`);
  const cause = `nothing has changed yet, and ${id} is queued: ${reason}`;
  const hint = "do not send it again; a person decides with:";
  throw new WardenError("queued", cause, hint, [
    `warden review show ${id}`,
    `warden review approve ${id}`,
  ]);
}
