// The proxies of one delivery. They run in the broker's process, and the bound values stay there.
import { dirname, resolve } from "node:path";
import type { ServedLane } from "../../model/catalog/catalog.js";
import { describeDestinations, type Destination } from "../../model/hosts/hosts.js";
import { type Fields, namedValues, type Secret } from "../../model/secret.js";
import type { BoundValue } from "../../proxy/bound-value.js";
import type { Use, Whereabouts } from "../../proxy/group.js";
import { type Proxies, startProxies } from "../../proxy/proxies.js";
import { APPROVE_COMMAND } from "../../rules/widening.js";
import type { Call } from "../call.js";
import { onlyFields } from "../fields.js";
import type { FetchedValues } from "./layered.js";

export interface Proxied<Values> extends Pick<Proxies, "grant" | "passwords" | "close"> {
  /** With a stand-in for each bound value, which is no longer among those to mask. */
  fetched: Values[];
}

export async function proxy<Values extends FetchedValues>(
  call: Call,
  fetched: readonly Values[],
): Promise<Proxied<Values>> {
  const lanes = fetched.map((each) => ({
    each,
    bound: boundValuesOf(call, each),
    settings: namedValues(each.lane.env, unbound(each, each.values)),
  }));
  const onUse = ({ protocol, ...use }: Use, times: number): void =>
    call.audit(
      { event: use.outcome === "refused" ? "refusal" : "proxy", mode: protocol, ...use },
      times,
    );
  const hiddenFolder = call.session && call.folders.state;
  const { standIns, placeholders, ...proxies } = await startProxies(lanes, {
    ...whereaboutsOf(
      call,
      fetched.map(({ lane }) => lane),
    ),
    hiddenFolder,
    onUse,
  });
  call.session?.sparePlaceholders(placeholders);
  const replaced = lanes.map(({ each, bound }): Values => {
    const values = new Map(unbound(each, each.values));
    for (const value of bound) values.set(value.field, standIns.get(value) as Secret);
    return { ...each, values, secretFields: unbound(each, each.secretFields) };
  });
  const grant = { ...proxies.grant, id: call.leaveOpen(new OpenProxies(proxies)) };
  return { ...proxies, grant, fetched: replaced };
}

export function whereaboutsOf(
  call: Call,
  lanes: readonly Pick<ServedLane, "dotenv">[],
): Whereabouts {
  const top = dirname(call.catalogFile().file);
  const dotenvFiles = lanes.flatMap(({ dotenv }) => (dotenv ? resolve(top, dotenv) : []));
  // A session's parent has a working directory of its own.
  const folders = [call.binding.cwd(), ...dotenvFiles.map((file) => dirname(file)), top];
  return { env: call.env, folders, dotenvFiles };
}

class OpenProxies {
  constructor(readonly proxies: Pick<Proxies, "nextNotes" | "unseen">) {}
}

/** Answers once the proxies have something to say, or with nothing once they are closed. */
export function awaitProxyNotes(call: Call, { id }: { id: string }): Promise<string[]> {
  return call.resume(id, OpenProxies).proxies.nextNotes();
}

/** For a command that tells of a rejected login. warden sees no request that goes round it, or to another host. */
export function explainRejection(call: Call, { id }: { id: string }): string[] {
  const names = call.resume(id, OpenProxies).proxies.unseen();
  if (names.length === 0) return [];
  return [
    `if ${names.join(" or ")} was rejected, the host got only its placeholder: the client skips the proxy in ` +
      "HTTPS_PROXY, as aiohttp does without trust_env=True, or that host is not bound",
  ];
}

function unbound({ bound }: FetchedValues, fields: Fields): Fields {
  return onlyFields(fields, (field) => !bound?.bindings.has(field));
}

function boundValuesOf(call: Call, fetched: FetchedValues): BoundValue[] {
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
      ...heldBack.map(
        ({ variables: [name = ""], routes }) => `${name} goes to ${describeDestinations(routes)}`,
      ),
    );
  // This happens only in a session, where a host that was removed needs approval to come back.
  for (const { variables, routes } of boundValues.filter((each) => !heldBack.includes(each)))
    if (routes.length === 0)
      call.note(
        `${variables.join(", ")} goes to no host until a person runs \`${APPROVE_COMMAND}\``,
      );
  return boundValues;
}

/** A newer value counts only if it is bound to the same hosts. */
function rereader(
  call: Call,
  { lane, readAgain, values }: FetchedValues,
  field: string,
  routes: readonly Destination[],
): BoundValue["reread"] {
  let latest = values.get(field);
  return async () => {
    const again = await readAgain?.();
    const value = again?.values.get(field);
    const routesNow = again?.bound?.bindings.get(field) ?? [];
    if (!value || describeDestinations(routesNow) !== describeDestinations(routes)) return;
    if (!value.equals(latest))
      call.audit({
        event: "delivery",
        mode: "refresh",
        outcome: "ok",
        lane: lane.id,
        version: again?.version,
      });
    latest = value;
    return value;
  };
}
