// Like `put`, this takes two steps, so that no value is asked for that could not be stored.
import { dirname, resolve } from "node:path";
import type { LanePlan } from "../../catalog/lane-plan.js";
import { isSetting } from "../../detect/stored.js";
import type { Risk } from "../../model/catalog/catalog.js";
import { Secret } from "../../model/secret.js";
import { mayWiden } from "../../rules/caller.js";
import { messageFor } from "../../rules/variables.js";
import { fingerprinter } from "../../stores/fingerprint.js";
import type { Call } from "../call.js";
import { placePersonal } from "../import/personal.js";
import { checkPlan, intentFor, storeLanes, type Storing } from "../import/store-lanes.js";
import { boundaryNote } from "../lanes/usage.js";
import { admitWrite, withFailureAudit } from "../write/admit.js";
import { valueToPut } from "../write/put.js";
import type { Written } from "../write/submit.js";
import {
  hasVariable,
  type Home,
  homeForValue,
  plansFor,
  type VariableRequest,
} from "./choose-lane.js";
import { closeRequests } from "./requests.js";

interface SetRequest extends VariableRequest {
  /** For a request that was made before its lane: the dotenv file that it is for. */
  file?: string;
  message?: string;
  force?: boolean;
  generate?: boolean;
}

class OpenSet {
  constructor(
    readonly name: string,
    readonly home: Home,
    readonly storing: Storing,
  ) {}
}

/** `file` is the dotenv file that the lane stands for. */
export async function beginSet(
  call: Call,
  request: SetRequest,
): Promise<{ id: string; lane: string; risk: Risk; file?: string }> {
  const { name, force, generate } = request;
  const home =
    request.file === undefined ? await homeForValue(call, request) : { file: request.file };
  const message = messageFor(call.caller, request.message, "set");
  const storing = { mode: "set", message, force, unverified: !generate, replace: true };
  const plans = await placePersonal(
    call,
    await plansFor(call, home, { name, value: new Secret("") }),
  );
  const [plan] = plans as [LanePlan];
  const intent = intentFor(plan, storing);
  await checkPlan(call, plan, plans, storing);
  await withFailureAudit(call, intent, () => admitWrite(call, intent));
  const { id: lane, risk, dotenv } = plan.lane;
  const file = dotenv && resolve(dirname(call.catalogFile().place), dotenv);
  return {
    id: call.leaveOpen(
      new OpenSet(name, home.lane ? { lane: await call.lane(lane) } : home, storing),
    ),
    lane,
    risk,
    file,
  };
}

export interface SetResult {
  /** Absent if the lane had this value already. */
  written?: Written;
  fingerprint: string;
  /** The lane did not have the variable. */
  isNew: boolean;
  /** Why its new lane is a draft. */
  waits?: string;
}

/** With no input, the value is random, and never leaves the broker. */
export async function set(
  call: Call,
  { id, input }: { id: string; input?: Buffer },
): Promise<SetResult> {
  const { name, home, storing } = call.close(id, OpenSet);
  const value = valueToPut(storing.unverified ? (input ?? Buffer.alloc(0)) : undefined, false);
  const isNew = !home.lane || !hasVariable(home.lane, name);
  const isPublic = isNew && mayWiden(call.caller) && isSetting(name, value);
  const fingerprint = fingerprinter(call)(value);
  const plans = await plansFor(call, home, { name, value, isPublic });
  const stored = await storeLanes(call, plans, storing);
  const [{ written, waits } = {}] = stored;
  const [{ lane, entry }] = plans;
  const note = entry && boundaryNote(await call.catalog(), lane.id);
  if (note) call.note(note);
  if (written?.proposal === undefined) await closeRequests(call, lane, name);
  return { written, fingerprint, waits, isNew };
}
