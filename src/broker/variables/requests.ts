// An agent asks for a value that only a person has.
import { kindOfSecretIn } from "../../detect/find.js";
import type { ServedLane } from "../../model/catalog/catalog.js";
import { ignoring, usageError } from "../../model/errors.js";
import { Secret } from "../../model/secret.js";
import { signatureOf } from "../../rules/caller.js";
import { checkMessage } from "../../rules/guards.js";
import { requestsAnswered } from "../../rules/variables.js";
import { isRequestId, type ValueRequest } from "../../stores/ledger/requests.js";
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
  const { requests } = await call.stores.ledgerOf();
  const earlier = (await requests.list().catch(ignoring("denied")))?.find(isFor(lane, variable));
  if (earlier) return { id: earlier.id, lane: lane.id };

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
  const id = await requests.add(details);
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

const isFor =
  ({ id }: ServedLane, variable: string) =>
  (each: ValueRequest): boolean =>
    each.lane === id && each.variable === variable;

export async function findRequest(call: Call, id: string): Promise<ValueRequest | undefined> {
  // Deciding on a draft lane must not need the store.
  if (!isRequestId(id)) return undefined;
  return (await call.stores.ledgerOf()).requests.find(id);
}

export async function listRequests(call: Call): Promise<ValueRequest[]> {
  return (await call.stores.ledgerOf()).requests.list();
}

export async function closeRequest(
  call: Call,
  { id, lane }: ValueRequest,
  mode: "approve" | "reject",
  reason?: string,
): Promise<void> {
  await (await call.stores.ledgerOf()).requests.remove(id);
  await recordDecision(
    call,
    id,
    { event: "review", mode, outcome: "ok", lane, proposal: id },
    reason,
  );
}

/** For a value that was just stored. Requests that the caller may not see stay open. */
export async function closeRequests(call: Call, lane: ServedLane, variable: string): Promise<void> {
  const answered = await requestsAnswered(call.caller, async () => {
    const waiting = await listRequests(call).catch(ignoring("denied", "catalog"));
    return waiting?.filter(isFor(lane, variable));
  });
  for (const each of answered) await closeRequest(call, each, "approve").catch(ignoring("denied"));
}
