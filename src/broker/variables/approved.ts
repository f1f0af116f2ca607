import { keysWith } from "../../catalog/lane-plan.js";
import { fieldsOf, lanesOn, type ServedLane, variablesOf } from "../../model/catalog/catalog.js";
import { hijacksProcess, VARIABLE_NAME } from "../../model/catalog/variables.js";
import { optionalFor } from "../../rules/personal.js";
import type { Proposal } from "../../stores/ledger/proposals.js";
import type { Call } from "../call.js";
import { dropVariables } from "./unset.js";

/** Makes the catalog edit that a `set` or an `unset` left until its write was approved. */
export async function updateVariables(
  call: Call,
  lane: ServedLane,
  proposal: Proposal,
): Promise<void> {
  const { mode, change } = proposal;
  if (change.action !== "put") return;
  const dropped = variablesOf(lane).flatMap(([name, field]) =>
    change.removes?.includes(field) ? name : [],
  );
  if (dropped.length > 0) await dropVariables(call, lane, dropped);
  if (mode !== "set") return;
  await call.editCatalog((latest) => {
    const lanes = lanesOn(latest, lane);
    const now = lanes.find(({ id }) => id === lane.id) ?? lane;
    const known = [...lanes.flatMap(fieldsOf), ...variablesOf(now).map(([name]) => name)];
    const added = [...change.changes.keys()].filter(
      (name) => !known.includes(name) && VARIABLE_NAME.test(name) && !hijacksProcess(name),
    );
    const env = Object.fromEntries(added.map((name) => [name, name]));
    const keys = keysWith(now, { env, ...optionalFor(proposal, latest, lane, added) });
    return added.length > 0 ? { change: new Map([[lane.id, keys]]) } : {};
  });
}
