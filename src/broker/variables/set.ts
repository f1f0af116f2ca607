// The part of a write that is `set`'s own: one variable, in a lane that may have to be made.
import { type ServedLane, variablesOf } from "../../model/catalog/catalog.js";
import { dirname, resolve } from "node:path";
import type { LanePlan } from "../../catalog/lane-plan.js";
import { isSetting } from "../../detect/stored.js";
import { Secret } from "../../model/secret.js";
import { messageFor } from "../../rules/variables.js";
import { becomesPublic } from "../../rules/writes.js";
import { fingerprinter } from "../../stores/fingerprint.js";
import type { Call } from "../call.js";
import { hasVariable } from "../fields.js";
import { placePersonal } from "../import/personal.js";
import { checkPlan, intentFor, storeLanes, type Storing } from "../import/store-lanes.js";
import { boundaryNote } from "../lanes/usage.js";
import { admitWrite, withFailureAudit } from "../write/admit.js";
import { OpenWrite, valueToWrite, type WriteResult } from "../write/open-write.js";
import { type Home, homeForValue, plansFor, type VariableRequest } from "./choose-lane.js";
import { closeRequests } from "./requests.js";

export interface SetRequest extends VariableRequest {
  mode: "set";
  from: "input" | "random";
  /** For a request that was made before its lane: the dotenv file that it is for. */
  file?: string;
  message?: string;
  force?: boolean;
}

export async function openSet(call: Call, request: SetRequest): Promise<OpenWrite> {
  const { name, force, from } = request;
  const asked: Home =
    request.file === undefined ? await homeForValue(call, request) : { file: request.file };
  const message = messageFor(call.caller, request.message, "set");
  const storing = { mode: "set", message, force, unverified: from === "input", replace: true };
  const plans = await placePersonal(
    call,
    await plansFor(call, asked, { name, value: new Secret("") }),
  );
  const [plan] = plans as [LanePlan];
  const intent = intentFor(plan, storing);
  await checkPlan(call, plan, plans, storing);
  const base = await withFailureAudit(call, intent, () => admitWrite(call, intent));
  const { id, dotenv } = plan.lane;
  const dotenvFile = dotenv && resolve(dirname(call.catalogFile().place), dotenv);
  // Placing a personal lane may have changed its entry, so it is looked up again.
  const home = asked.lane ? { lane: await call.lane(id) } : asked;
  return new OpenWrite({ intent, base, name, from, raw: false, dotenvFile }, (laterCall, given) =>
    storeVariable(laterCall, home, name, valueToWrite(given.input, false), storing),
  );
}

async function storeVariable(
  call: Call,
  home: Home,
  name: string,
  value: Secret,
  storing: Storing,
): Promise<WriteResult> {
  const isNew = !home.lane || !hasVariable(home.lane, name);
  const isPublic = becomesPublic(call.caller, {
    isPlain: isSetting(name, value),
    isSettled: !isNew,
  });
  const fingerprint = fingerprinter(call)(value);
  const plans = await plansFor(call, home, { name, value, isPublic });
  const stored = await storeLanes(call, plans, storing);
  const [{ written, waits } = {}] = stored;
  const [{ lane, entry }] = plans;
  const note = entry && boundaryNote(await call.catalog(), lane.id);
  if (note) call.note(note);
  if (isNew && home.lane) await noteNew(call, home.lane, name);
  if (written?.proposal === undefined) await closeRequests(call, lane, name);
  return { written, fingerprint, waits, isNew };
}

/** A slip in the name would otherwise look like a finished rotation. */
async function noteNew({ note }: Call, lane: ServedLane, name: string): Promise<void> {
  const { nearest } = await import("../../text/nearest.js");
  const names = new Map(variablesOf(lane).map(([each]) => [each.toLowerCase(), each]));
  const like = names.get(nearest(name, [...names.keys()]) ?? "");
  if (like) note(`${name} is new to ${lane.id}, and ${like} keeps its value`);
}
