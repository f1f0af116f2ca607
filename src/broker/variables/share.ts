// Moves a value from a personal lane to the shared one beside it.
import { hostsOf, variablesOf } from "../../model/catalog/catalog.js";
import { isPersonal } from "../../model/catalog/layers.js";
import { WardenError } from "../../model/errors.js";
import type { Call } from "../call.js";
import { reportTaint } from "../exposure/taint.js";
import { storeLanes } from "../import/store-lanes.js";
import type { Written } from "../write/submit.js";
import { homeInFile, homeOf, plansFor, type VariableRequest } from "./choose-lane.js";
import { unset } from "./unset.js";

export async function share(
  call: Call,
  request: VariableRequest & { message?: string },
): Promise<Written> {
  const { name, message = "shared from a personal lane" } = request;
  call.requirePerson("share a personal value", `warden set ${name} --share`, { mode: "set" });
  const { lane } = await homeOf(call, request);
  const field = lane && isPersonal(lane) && new Map(variablesOf(lane)).get(name);
  const value = field && (await call.stores.current(lane)).fields.get(field);
  if (!value)
    throw new WardenError(
      "missing",
      `you have no value of your own for ${name}`,
      `store a shared one with \`warden set ${name}\``,
    );
  // The shared lane would get neither the binding nor the mark.
  if (hostsOf(lane, field) ?? (await reportTaint(call, [lane]))[0]?.state === "tainted")
    throw new WardenError(
      "guard",
      `${name} is bound to hosts, or ${lane.id} was exposed`,
      "unbind or replace it first",
    );

  const plans = await plansFor(
    call,
    await homeInFile(call, lane.dotenv?.replace(/\.local$/, "") ?? "", name),
    { name, value },
  );
  const [stored] = await storeLanes(call, plans, { mode: "set", message, replace: true });
  if (stored?.written?.proposal === undefined)
    await unset(call, { name, lane: lane.id, where: { cwd: request.where.cwd } });
  return stored?.written ?? { lane: plans[0].lane.id, version: 0 };
}
