// The proxies of one delivery. They run in the broker's process, and the bound values stay there.
import type { ServedLane } from "../../model/catalog.js";
import { describeRoutes, type Route } from "../../model/hosts.js";
import { type Fields, namedValues, type Secret } from "../../model/secret.js";
import type { BoundValue } from "../../proxy/credential.js";
import { type Proxies, startProxies } from "../../proxy/proxies.js";
import type { Use } from "../../proxy/scope.js";
import type { BindingsInForce } from "../../rules/hosts.js";
import { APPROVE_COMMAND } from "../../rules/widening.js";
import type { Call } from "../call.js";

/** What this needs of a lane's values as the store gave them. */
export interface Bindable {
  lane: Pick<ServedLane, "id" | "env" | "files">;
  values: Fields;
  secretFields: Fields;
  version: number | undefined;
  bound?: BindingsInForce;
  /** Absent where another read would take a lease or spend a token. */
  readAgain?: () => Promise<Bindable>;
}

export interface Proxied<Values> extends Omit<Proxies, "standIns" | "placeholders"> {
  /** With a stand-in for each bound value, which is no longer among those to mask. */
  fetched: Values[];
}

export async function proxy<Values extends Bindable>(
  call: Call,
  fetched: readonly Values[],
): Promise<Proxied<Values>> {
  const lanes = fetched.map((each) => ({
    each,
    bound: boundValuesOf(call, each),
    settings: namedValues(each.lane.env, unbound(each, each.values)),
  }));
  const onUse = ({ protocol, ...use }: Use, times: number): void =>
    call.audit({ event: use.outcome === "refused" ? "refusal" : "proxy", mode: protocol, ...use }, times);
  const hiddenFolder = call.session && call.folders.state;
  const { standIns, placeholders, ...proxies } = await startProxies(lanes, {
    env: call.env,
    hiddenFolder,
    onUse,
  });
  call.session?.sparePlaceholders(placeholders);
  const replaced = lanes.map(({ each, bound }): Values => {
    const values = new Map(unbound(each, each.values));
    for (const value of bound) values.set(value.field, standIns.get(value) as Secret);
    return { ...each, values, secretFields: unbound(each, each.secretFields) };
  });
  return { ...proxies, fetched: replaced };
}

function unbound({ bound }: Bindable, fields: Fields): Fields {
  return new Map([...fields].filter(([field]) => !bound?.bindings.has(field)));
}

function boundValuesOf(call: Call, fetched: Bindable): BoundValue[] {
  const { lane, values, bound } = fetched;
  const variables = Object.entries({ ...lane.env, ...lane.files });
  const boundValues = [...values].flatMap(([field, value]): BoundValue[] => {
    const routes = bound?.bindings.get(field);
    if (!routes) return [];
    const names = variables.flatMap(([name, each]) => (each === field ? name : []));
    return [
      {
        lane: lane.id,
        field,
        variables: names,
        value,
        routes,
        reread: rereader(call, fetched, field, routes),
      },
    ];
  });
  const heldBack = boundValues.filter(({ field }) => bound?.heldBack.includes(field));
  if (heldBack.length > 0)
    call.note(
      `${lane.id}: the catalog's hosts count once a person runs \`warden policy apply\`; until then:`,
      ...heldBack.map(({ variables: [name = ""], routes }) => `${name} goes to ${describeRoutes(routes)}`),
    );
  // Only a session leaves a lane with no host: one that was taken out has to be approved again.
  for (const { variables, routes } of boundValues.filter((each) => !heldBack.includes(each)))
    if (routes.length === 0)
      call.note(`${variables.join(", ")} goes to no host until a person runs \`${APPROVE_COMMAND}\``);
  return boundValues;
}

/** A newer value counts only if it is bound to the same hosts. */
function rereader(
  call: Call,
  { lane, readAgain, values }: Bindable,
  field: string,
  routes: readonly Route[],
): BoundValue["reread"] {
  let latest = values.get(field);
  return async () => {
    const again = await readAgain?.();
    const value = again?.values.get(field);
    if (!value || describeRoutes(again?.bound?.bindings.get(field) ?? []) !== describeRoutes(routes)) return;
    if (!value.equals(latest))
      call.audit({
        event: "delivery",
        mode: "refresh",
        outcome: "ok",
        lane: lane.id,
        version: again?.version,
      });
    return (latest = value);
  };
}
