// The store's side of `warden bind`.
import { fromRecord, isWithin, toRecord } from "../model/hosts/bindings.js";
import type { ServedLane } from "../model/catalog/catalog.js";
import type { CurrentSecret } from "../model/change.js";
import { ignoring, WardenError } from "../model/errors.js";
import { describeDestinations, type Destination } from "../model/hosts/hosts.js";
import { encodeLimits, type Limits } from "../model/limits.js";
import { differences, HOSTS_KEY } from "../model/marks.js";
import { proposalsFolder } from "../model/store.js";
import { mayWiden } from "../rules/caller.js";
import { limitsInForce, readApplied, writeApplied } from "../stores/proposals/applied.js";
import { withoutRecords } from "../stores/proposals/records.js";
import type { Call } from "./call.js";
import { readCurrent } from "./write/commit.js";

/** Reading a dynamic secret would take a lease. */
export async function bindingState(call: Call, lane: ServedLane): Promise<CurrentSecret> {
  const store = await call.sourceOf(lane);
  if (lane.engine !== "dynamic") return readCurrent(store, lane);
  const applied = limitsInForce(await readApplied(store, lane, { fresh: true }), {});
  return { fields: new Map(), version: 0, annotations: {}, applied };
}

/** Changes this field alone, so that no other edit of the catalog comes to count unseen. */
export async function recordRoutes(
  call: Call,
  lane: ServedLane,
  field: string,
  routes: readonly Destination[] | undefined,
): Promise<void> {
  const store = await call.sourceOf(lane);
  const current = await bindingState(call, lane);
  const changed = (limits: Limits = {}): Limits => {
    const bindings = new Map(fromRecord(limits.hosts));
    if (routes) bindings.set(field, routes);
    else bindings.delete(field);
    return { ...limits, hosts: toRecord(bindings) };
  };
  const applied = mayWiden(call.caller)
    ? await readApplied(store, lane, { fresh: true })
    : undefined;
  let isOutOfReach = store.kind === "local";
  if (applied && (applied.size > 0 || !isOutOfReach)) {
    const own = proposalsFolder((await call.catalog()).name);
    // A first record takes the place of the copy beside the secret, so it starts as that.
    const limits = changed(applied.size > 0 ? applied.get(own) : current.applied);
    const writing = writeApplied(store, lane, new Map([[own, limits]]), applied.size > 0);
    isOutOfReach = (await writing.then(() => true, withoutRecords)) ?? false;
  }
  if (lane.engine === "kv2" && current.version > 0) {
    const { hosts } = changed(current.applied);
    const changes = differences(current.annotations, encodeLimits(HOSTS_KEY, hosts && { hosts }));
    if (Object.keys(changes).length > 0)
      await store.annotate(lane, changes).catch(ignoring("denied"));
  }

  const recorded = fromRecord((await bindingState(call, lane)).applied?.hosts).get(field);
  if (recorded && (!routes || !isWithin(routes, recorded)))
    throw new WardenError(
      "denied",
      `the catalog is changed, but the store's record still allows only ${describeDestinations(recorded)}`,
      "have an operator run `warden policy apply`",
    );
  if (routes && !isOutOfReach)
    call.note("the hosts are out of an agent's reach once an operator runs `warden policy apply`");
}
