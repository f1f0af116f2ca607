// An agent asks for a value that only a person has.
import { kindOfSecretIn } from "../../detect/find.js";
import type { ServedLane } from "../../model/catalog/catalog.js";
import { ignoring, usageError } from "../../model/errors.js";
import { Secret } from "../../model/secret.js";
import { proposalsFolder, type SecretRef } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { mayWiden, signatureOf } from "../../rules/caller.js";
import { checkMessage } from "../../rules/guards.js";
import { recordRef } from "../../stores/proposals/records.js";
import {
  decodeRequest,
  encodeRequest,
  isRequestId,
  newRequestId,
  type ValueRequest,
} from "../../stores/proposals/request.js";
import type { Call } from "../call.js";
import { recordDecision } from "../decisions.js";
import { runNotify } from "../notify.js";
import { homeForValue, plansFor, type VariableRequest } from "./choose-lane.js";

export async function request(
  call: Call,
  asked: VariableRequest & { reason: string },
): Promise<{ id: string; lane: string }> {
  const { name: variable, reason: message } = asked;
  checkMessage(message, undefined);
  if (message.trim() === "")
    throw usageError("--message is empty", "say what the value is for, and where to get it");
  const pasted = kindOfSecretIn(message);
  if (pasted)
    throw usageError(
      `--message seems to hold ${pasted}`,
      "messages are shown to everyone: reword it",
    );
  const home = await homeForValue(call, asked);
  const [{ lane, entry }] = await plansFor(call, home, { name: variable, value: new Secret("") });
  const earlier = (await listRequests(call).catch(ignoring("denied")))?.find(isFor(lane, variable));
  if (earlier) return { id: earlier.id, lane: lane.id };

  const id = newRequestId();
  const { caller: by, agent, session } = signatureOf(call.caller);
  const details = {
    variable,
    lane: lane.id,
    file: entry && home.file,
    by,
    agent,
    session,
    message,
  };
  const fields = encodeRequest({ ...details, at: new Date().toISOString() });
  await (await call.store()).write(await requestRef(call, id), fields, { cas: 0 });
  call.audit({ event: "write", mode: "request", outcome: "queued", lane: lane.id, proposal: id });
  await runNotify(call, {
    event: "proposal",
    lane: lane.id,
    proposal: id,
    rule: "request",
    message,
  });
  return { id, lane: lane.id };
}

/** Without an id, the catalog's folder. */
async function requestRef(call: Call, ...id: string[]): Promise<SecretRef> {
  return recordRef(
    await call.store(),
    "_requests",
    proposalsFolder((await call.catalog()).name),
    ...id,
  );
}

const isFor =
  ({ id }: ServedLane, variable: string) =>
  (each: ValueRequest): boolean =>
    each.lane === id && each.variable === variable;

export async function findRequest(call: Call, id: string): Promise<ValueRequest | undefined> {
  if (!isRequestId(id)) return undefined;
  const store = await call.store();
  const ref = await requestRef(call, id);
  const stored = await store.read(ref, { direct: true, fresh: true }).catch(ignoring("missing"));
  return stored && decodeRequest(id, stored.fields);
}

/** Oldest first. */
export async function listRequests(call: Call): Promise<ValueRequest[]> {
  const ids = await (
    await call.store()
  )
    .list(await requestRef(call), { fresh: true })
    .catch(ignoring("missing"));
  const found = await mapConcurrently(ids ?? [], (id) => findRequest(call, id));
  return found.flatMap((each) => each ?? []).sort((a, b) => a.at.localeCompare(b.at));
}

export async function closeRequest(
  call: Call,
  { id, lane }: ValueRequest,
  mode: "approve" | "reject",
  reason?: string,
): Promise<void> {
  await (await call.store()).purge(await requestRef(call, id));
  await recordDecision(
    call,
    id,
    { event: "review", mode, outcome: "ok", lane, proposal: id },
    reason,
  );
}

/** Once a person has given the value. One who may not see the requests has answered none. */
export async function closeRequests(call: Call, lane: ServedLane, variable: string): Promise<void> {
  if (!mayWiden(call.caller)) return;
  const waiting = await listRequests(call).catch(ignoring("denied", "catalog"));
  for (const each of waiting?.filter(isFor(lane, variable)) ?? [])
    await closeRequest(call, each, "approve").catch(ignoring("denied"));
}
