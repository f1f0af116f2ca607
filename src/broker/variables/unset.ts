import { dirname, resolve } from "node:path";
import { mayBeEmpty } from "../../catalog/entry.js";
import { keysWith, keysWithout } from "../../catalog/lane-plan.js";
import {
  fieldsOf,
  lanesOn,
  type ServedLane,
  servedLanes,
  variablesOf,
} from "../../model/catalog/catalog.js";
import { idsWithBases, isPersonal } from "../../model/catalog/layers.js";
import { messageFor } from "../../rules/variables.js";
import type { Call } from "../call.js";
import { fieldOf, hasVariable } from "../fields.js";
import { permitPublic, type PutBack } from "../import/put-back.js";
import { admitWrite, withFailureAudit } from "../write/admit.js";
import { performWrite, type Written } from "../write/submit.js";
import { laneHolding, type VariableRequest } from "./choose-lane.js";

/** `written` is absent if only the catalog changed. `file` is the dotenv file that the lane stands for. */
export async function unset(
  call: Call,
  request: VariableRequest & { message?: string },
): Promise<{ lane: string; written?: Written; file?: string }> {
  const { name } = request;
  const lane = await laneHolding(call, request, "remove", "see the variables with `warden list`");
  const catalog = await call.catalog();
  const field = fieldOf(lane, name);
  const isShared = lanesOn(catalog, lane).some((other) =>
    variablesOf(other).some(
      ([variable, its]) => its === field && (other.id !== lane.id || variable !== name),
    ),
  );
  const message = messageFor(call.caller, request.message, "unset");
  const intent = { lane, action: "put", mode: "unset", message } as const;
  const written = await withFailureAudit(call, intent, async () => {
    const base = await admitWrite(call, intent);
    if (isShared || !base.fields.has(field)) return undefined;
    return performWrite(call, intent, base, {
      action: "put",
      changes: new Map(),
      removes: [field],
    });
  });
  if (written?.proposal === undefined) {
    const below = idsWithBases(servedLanes(catalog), [lane.id]).slice(0, -1);
    const next = below.findLast((id) =>
      servedLanes(catalog).some((each) => each.id === id && hasVariable(each, name)),
    );
    // A teammate may override it too.
    if (!next || !isPersonal(lane)) await dropVariables(call, lane, [name]);
    if (next) call.note(`${name} now comes from ${next}, which ${lane.id} extends`);
  }
  return {
    lane: lane.id,
    written,
    file: lane.dotenv && resolve(dirname(catalog.file), lane.dotenv),
  };
}

/** The last step of putting lines back. The stored fields stay, for teammates to do the same. */
export async function leaveInFiles(call: Call, request: { putBack: PutBack[] }): Promise<void> {
  permitPublic(call);
  for (const { lane, variables } of request.putBack)
    await dropVariables(call, await call.lane(lane), variables, "import");
}

/** What an import drops is in the dotenv file again, and `stays` there. */
export async function dropVariables(
  call: Call,
  lane: ServedLane,
  names: string[],
  mode: "unset" | "import" = "unset",
): Promise<void> {
  await call.editLane(lane, (now) => {
    const keys = {
      ...keysWithout(now, names),
      ...(mode === "import" && keysWith(now, { stays: names })),
    };
    if (mayBeEmpty(now) || fieldsOf({ ...now, ...keys }).length > 0) return keys;
    call.note(
      `${lane.id} still names ${names.join(", ")}, as it has no other variable; take the lane out of the catalog`,
    );
    return undefined;
  });
  call.audit({ event: "catalog", mode, outcome: "ok", lane: lane.id });
}
