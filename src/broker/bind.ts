// `warden bind`: sets one variable's hosts, in the catalog and in the store's record.
import { kindOfSecretIn } from "../detect/find.js";
import { kindOfValue, usualHostsFor } from "../detect/stored.js";
import {
  hostsOf,
  lanesOn,
  type ServedLane,
  servedLanes,
  variablesOf,
} from "../model/catalog/catalog.js";
import { usageError, WardenError } from "../model/errors.js";
import { declaredBindings, isWithin } from "../model/hosts/bindings.js";
import {
  describeDestinations,
  type Destination,
  formatHost,
  HOST_FORMS,
  hostsIn,
  parseHost,
} from "../model/hosts/hosts.js";
import type { CurrentSecret } from "../model/remembered.js";
import { namedValues, Secret } from "../model/secret.js";
import { objectToUse } from "../rules/access.js";
import { caveatsFor, objectToCandidate } from "../rules/binding-pitfalls.js";
import { bindingsInForce, routesToRecord } from "../rules/hosts.js";
import { shellWord } from "../text/text.js";
import type { Call } from "./call.js";
import { fieldOf } from "./fields.js";
import { recordDestinations } from "./record-hosts.js";
import { laneHolding, type VariableRequest } from "./variables/choose-lane.js";

interface BindRequest extends VariableRequest {
  hosts: string[];
  /** Takes away `hosts`, or with none the whole binding. */
  remove?: boolean;
}

interface Variable {
  name: string;
  field: string;
  lane: ServedLane;
  current: CurrentSecret;
}

const mode = "bind";

/** The result has no host if the variable is no longer bound. */
export async function bind(
  call: Call,
  request: BindRequest,
): Promise<{ lane: string; hosts: string[] }> {
  const { name } = request;
  const ifMissing = `store it first, with \`warden set ${name}\``;
  const lane = await laneHolding(call, request, "bind", ifMissing);
  call.enforce(objectToUse(call.caller, lane), { mode, lane: lane.id });
  const field = fieldOf(lane, name);
  const variable = { name, field, lane, current: await call.stores.current(lane) };
  const lanes = lanesOn(await call.catalog(), lane);
  const record = variable.current.applied.hosts;
  const before = bindingsInForce(lane, lanes, record).bindings.get(field);

  const hosts = request.remove
    ? hostsLeft(variable, request.hosts, before)
    : hostsFor(variable, request.hosts);
  const routes = routesToRecord(lane, lanes, field, hosts, record);
  const widens =
    before !== undefined && (!hosts || !isWithin([{ hosts, requests: lane.requests }], before));
  if (widens) {
    const words = [
      name,
      ...request.hosts,
      "--lane",
      lane.id,
      ...(request.remove ? ["--remove"] : []),
    ];
    const action = hosts ? "add a host" : "remove a binding";
    const command = `warden bind ${words.map(shellWord).join(" ")}`;
    call.requirePerson(action, command, { mode, lane: lane.id });
  }
  if (hosts && !request.remove) await checkAhead(call, variable, hosts);

  await call.editLane(lane, (now) => keysWithHosts(now, variable, hosts));
  call.audit({ event: "catalog", mode, outcome: "ok", lane: lane.id });
  await recordDestinations(call, lane, field, routes);
  await noteWhatElse(call, variable, hosts, before, routes);
  return { lane: lane.id, hosts: hosts ?? [] };
}

/** No error repeats what was typed, since it may be a value. */
function spelled({ name, field, current }: Variable, typed: readonly string[]): string[] {
  const value = current.fields.get(field);
  const isForDatabase = name === "PGPASSWORD" || (value && kindOfValue(value) === "URL postgres");
  const [ownServer] = hostsIn([{ hosts: value ? usualHostsFor(value) : [] }], "postgres");
  const hosts = typed.map((text) => {
    const host = parseHost(isForDatabase && !text.includes("://") ? `postgres://${text}` : text);
    if (!host || kindOfSecretIn(text) || value?.equals(new Secret(text)))
      throw usageError("a host has no path, password or token", `give each as ${HOST_FORMS}`);
    return formatHost(text === ownServer?.name ? ownServer : host);
  });
  return [...new Set(hosts)];
}

function hostsFor(variable: Variable, typed: readonly string[]): string[] {
  const { name, field, lane, current } = variable;
  if (lane.public?.includes(field))
    throw usageError(
      `${name} is public, so there is nothing to bind`,
      `take it out of \`public\` in ${lane.id}`,
    );
  const value = current.fields.get(field);
  const usual = value ? usualHostsFor(value) : [];
  const hosts = typed.length > 0 ? spelled(variable, typed) : usual;
  const objection = objectToCandidate({ name, kind: value ? kindOfValue(value) : "", hosts });
  if (objection) throw objection;
  if (hosts.length > 0) return hosts;
  throw usageError(`warden knows no usual host for ${name}`, "name its hosts:", [
    `warden bind ${name} HOST...`,
  ]);
}

function hostsLeft(
  variable: Variable,
  typed: readonly string[],
  before: readonly Destination[] = [],
): string[] | undefined {
  if (typed.length === 0) return undefined;
  const { name } = variable;
  const bound = hostsIn(before).map(formatHost);
  const dropped = spelled(variable, typed);
  if (!dropped.every((host) => bound.includes(host)))
    throw usageError(
      `${name} is not bound to that host`,
      `it goes to ${describeDestinations(before)}`,
    );
  const left = bound.filter((host) => !dropped.includes(host));
  if (left.length > 0) return left;
  throw usageError(`${name} would have no host left`, "to hand commands its real value again:", [
    `warden bind ${name} --remove`,
  ]);
}

/** Says what may fail, and throws if a database cannot be reached safely. */
async function checkAhead(
  call: Call,
  { name, field, lane, current }: Variable,
  hosts: string[],
): Promise<void> {
  const value = current.fields.get(field) ?? new Secret("");
  const kind = kindOfValue(value);
  const caveats = caveatsFor({ name, kind, hosts });
  if (caveats.length > 0) call.note(`what will not work once ${name} is bound:`, ...caveats);
  if (kind !== "URL postgres" && hostsIn([{ hosts }], "postgres").length === 0) return;
  const { tryServers } = await import("../proxy/postgres/probe.js");
  const { whereaboutsOf } = await import("./access/proxied.js");
  const bound = { lane: lane.id, field, variables: [name], value, routes: [{ hosts }] };
  const where = whereaboutsOf(call, await call.lanesWithBases([lane.id]));
  await tryServers(bound, namedValues(lane.env, current.fields), where).catch((error: unknown) => {
    if (!(error instanceof WardenError)) throw error;
    // Exit 7 is the agent boundary's.
    const code = error.code === "refused" ? "unreachable" : error.code;
    throw new WardenError(code, `nothing was changed: ${error.message}`, error.hint);
  });
}

/** One list for the whole lane becomes a list for each variable. */
function keysWithHosts(
  lane: ServedLane,
  { name, field }: Variable,
  hosts: string[] | undefined,
): Pick<ServedLane, "hosts" | "requests"> {
  const lists = variablesOf(lane).flatMap(([each, its]): [string, string[]][] => {
    const list = its === field ? each === name && hosts : hostsOf(lane, its);
    return list ? [[each, [...new Set(list)]]] : [];
  });
  return lists.length > 0
    ? { hosts: Object.fromEntries(lists) }
    : { hosts: undefined, requests: undefined };
}

async function noteWhatElse(
  call: Call,
  { name, field, lane }: Variable,
  hosts: readonly string[] | undefined,
  before: readonly Destination[] | undefined,
  routes: readonly Destination[] | undefined,
): Promise<void> {
  const catalog = await call.catalog();
  const sharing = lanesOn(catalog, lane).filter((each) => declaredBindings([each]).has(field));
  if (!hosts) {
    if (routes)
      call.note(
        `${name} stays bound by ${sharing.map(({ id }) => id).join(", ")}, on the same secret`,
      );
    return;
  }
  const dropped = hostsIn(before ?? [])
    .map(formatHost)
    .filter((host) => !hosts.includes(host));
  if (dropped.length > 0) call.note(`${name} no longer goes to ${dropped.join(", ")}`);
  if (routes?.some(({ requests }) => requests))
    call.note(`only some requests get it: ${describeDestinations(routes)}`);
  const unbound = servedLanes(catalog).filter((each) =>
    variablesOf(each).some(
      ([its, held]) => its === name && !declaredBindings(lanesOn(catalog, each)).has(held),
    ),
  );
  if (unbound.length > 0)
    call.note(
      `${name} is not bound in ${unbound.map(({ id }) => id).join(", ")}; use --lane for each`,
    );
}
