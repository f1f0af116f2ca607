import type { ServedLane } from "../../model/catalog/catalog.js";
import { hijacksProcess } from "../../model/catalog/variables.js";
import { usageError, WardenError } from "../../model/errors.js";
import { type Fields, Secret } from "../../model/secret.js";
import { handsOver, objectToBoundValue } from "../../rules/access.js";
import { shellWord } from "../../text/text.js";
import type { Call } from "../call.js";
import { onlyFields } from "../fields.js";
import { type DeliveryRequest, permit, type Permit, type ValueOrigin } from "./deliver.js";

const ID = "a wrapped value";

/** For the content of a wrapping token, which comes with `collect`. A lane names the variables, and its limits apply. */
export async function unwrap(
  call: Call,
  { lanes, field, delivery }: DeliveryRequest,
): Promise<Permit> {
  const lane = lanes[0] === undefined ? undefined : await call.lane(lanes[0]);
  // Before the token is spent.
  if (lane?.hosts && handsOver(delivery))
    call.enforce(objectToBoundValue(call.caller, lane), { mode: delivery.mode, lane: lane.id });
  return permit(call, [wrappedOrigin(lane, field)], delivery);
}

function wrappedOrigin(lane: ServedLane | undefined, field: string | undefined): ValueOrigin {
  const invocation = `warden unwrap${lane ? ` ${shellWord(lane.id)}` : ""}`;
  return {
    // Nothing proves where a token's content came from.
    subject: { ...lane, id: lane?.id ?? ID, risk: "high", invocation },
    async read(call, input) {
      const token = tokenIn(input);
      const store = await call.stores.makerOf(token);
      const held = await store.unwrap(new Secret(token));
      const values = onlyFields(held, (name) => field === undefined || name === field);
      const named = Object.values({ ...lane?.env, ...lane?.files });
      if (values.size === 0 || (lane && ![...values.keys()].some((name) => named.includes(name)))) {
        const message = `the token held ${field === undefined ? "none of the fields asked for" : `no field ${field}`}, and is now spent`;
        const hint = `ask for a new one; it held: ${[...held.keys()].join(", ")}`;
        throw new WardenError("missing", message, hint);
      }
      const standIn = lane ?? { id: ID, env: variablesFor(values) };
      call.session?.learn(standIn, held);
      return {
        lane: standIn,
        values,
        secretFields: values,
        version: undefined,
        storedAsHighRisk: true,
        store,
        isShared: false,
        bound:
          lane?.hosts && (await (await import("./bound.js")).bindingsOf(call, lane, undefined)),
      };
    },
  };
}

function tokenIn(input: Buffer | undefined): string {
  const token = new TextDecoder().decode(input).trim();
  if (/^[\w.=+/-]+$/.test(token)) return token;
  const cause = token === "" ? "stdin is empty" : "stdin holds more than a wrapping token";
  throw usageError(cause, "pipe in the token alone, as `warden access LANE --wrap` prints it");
}

/** Each field's name in capitals. The sender chose those, so one that would hijack the child or clash gets a prefix. */
function variablesFor(values: Fields): Record<string, string> {
  const variables = new Map<string, string>();
  for (const field of values.keys()) {
    let name = field.toUpperCase().replace(/\W/g, "_");
    if (!/^[A-Z_]/.test(name) || hijacksProcess(name)) name = `SECRET_${name}`;
    while (variables.has(name) || hijacksProcess(name)) name += "_";
    variables.set(name, field);
  }
  return Object.fromEntries(variables);
}
