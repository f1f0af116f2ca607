// After `import` and `set`: the hosts that a well-known kind of value is for, and a person's yes to them.
import { declaredBindings } from "../model/bindings.js";
import { type ServedLane, servedLanes } from "../model/catalog.js";
import { WardenError } from "../model/errors.js";
import { copyChanges, strictest } from "../model/limits.js";
import { differences } from "../model/marks.js";
import { objectUnlessPerson } from "../rules/caller.js";
import { newlyBound } from "../rules/hosts.js";
import type { Call } from "./call.js";
import { readCurrent } from "./write/commit.js";
import { rememberHosts } from "./write/remember-hosts.js";

export interface HostOffer {
  lane: string;
  /** By variable. */
  hosts: Record<string, string[]>;
}

/** One list covers every variable already, and `requests` were written for another API. */
const takesOffers = ({ hosts, requests }: ServedLane): boolean => !Array.isArray(hosts) && !requests;

export async function acceptHosts(call: Call, { offers }: { offers: HostOffer[] }): Promise<void> {
  const mode = "hosts";
  call.enforce(objectUnlessPerson(call.caller, "record hosts", "warden policy apply"), { mode });
  await call.editCatalog((latest) => {
    const change = offers.map(({ lane: id, hosts }) => {
      const lane = servedLanes(latest).find((each) => each.id === id);
      if (lane && takesOffers(lane))
        return [id, { hosts: { ...(lane.hosts as HostOffer["hosts"]), ...hosts } }] as const;
      throw new WardenError(
        "conflict",
        `${id} changed in the catalog in the meantime`,
        "add its `hosts` by hand",
      );
    });
    return { change: new Map(change) };
  });
  for (const { lane, hosts } of offers) {
    call.audit({ event: "catalog", mode, outcome: "ok", lane });
    await record(call, { ...(await call.lane(lane)), hosts });
  }
}

/** `lane` has only the hosts that the person saw. */
async function record(call: Call, lane: ServedLane): Promise<void> {
  const store = await call.store();
  const current = await readCurrent(store, lane);
  const hosts = newlyBound(declaredBindings([lane]), current.applied?.hosts);
  if (!hosts) return;
  if (lane.engine === "kv2")
    await store.annotate(
      lane,
      differences(current.annotations, copyChanges(strictest(current.applied, { hosts }))),
    );
  if (!(await rememberHosts(call, lane, current, hosts)) && store.kind !== "local")
    call.note(
      `${lane.id}: its hosts are out of an agent's reach once an operator runs \`warden policy apply\``,
    );
}
