// A session goes by the catalog as far as a person has approved it. Edits that narrow count at once.
import {
  type Catalog,
  hostsOf,
  isServed,
  type Lane,
  lanesOn,
  type ServedLane,
  servedLanes,
  spellings,
  variablesOf,
  type Widening,
  WRITE_POLICIES,
  type WritePolicy,
} from "../model/catalog/catalog.js";
import { type Objection, WardenError } from "../model/errors.js";
import { locate } from "../model/store.js";
import { withSharedHosts } from "./hosts.js";

export const APPROVE_COMMAND = "warden session --yes";

export const WAITING_EDITS = `these edits of the catalog count in a session once a person runs \`${APPROVE_COMMAND}\` outside it:`;

const NO_LOCK = { approvals: 0, checksum: false };

const isLooser = (a: WritePolicy, b: WritePolicy): boolean =>
  WRITE_POLICIES.indexOf(a) < WRITE_POLICIES.indexOf(b);
const isUsable = (lane: Lane | undefined): lane is ServedLane =>
  lane !== undefined && isServed(lane) && lane.status !== "draft";
const placeOf = (lane: ServedLane): string => `${locate(lane)} (${lane.engine})`;

const paramsOf = ({ params }: ServedLane): string =>
  params
    ? `params ${JSON.stringify(Object.fromEntries(Object.entries(params).sort()))}`
    : "no params";

/** The edited catalog, less each edit that widens. It is the same object if there is none. */
export function withinApproval(approved: Catalog, edited: Catalog): Catalog {
  const unapproved: Widening[] = [];
  const { store, name, project } = approved.lanes.length > 0 ? approved : edited;
  if (name !== edited.name) unapproved.push({ what: `is now named ${edited.name ?? "nothing"}` });
  const writes = isLooser(edited.writes, approved.writes) ? approved.writes : edited.writes;
  if (writes !== edited.writes)
    unapproved.push({ what: `writes is now ${edited.writes}, from ${writes}` });

  const known = new Map(approved.lanes.map((lane) => [lane.id, lane]));
  const lanes = edited.lanes.flatMap((lane): Lane[] => {
    if (!isUsable(lane)) return [lane];
    const before = known.get(lane.id);
    const hold = (what: string): [] => {
      unapproved.push({ lane: lane.id, what, holdsLane: true });
      return [];
    };
    if (!isUsable(before)) {
      const names = variablesOf(lane).map(([variable]) => variable);
      return hold(`is new: ${placeOf(lane)}, ${lane.risk} risk, gives ${names.join(", ")}`);
    }
    if (store !== edited.store) return hold(`is now on the ${edited.store} store`);
    if (project !== edited.project)
      return hold("is now in another project's part of the local store");
    if (placeOf(before) !== placeOf(lane)) return hold(`now points at ${placeOf(lane)}`);
    if (paramsOf(before) !== paramsOf(lane)) return hold(`now asks with ${paramsOf(lane)}`);
    const { kept, widened } = narrowerOf({ writes: approved.writes, ...before }, lane, writes);
    if (variablesOf(kept).length === 0 && widened.length > 0) return hold(widened.join("; "));
    unapproved.push(...widened.map((what) => ({ lane: lane.id, what })));
    known.delete(lane.id);
    return [kept];
  });

  // A removed or held lane's limits also cover other lanes on its secret, so it stays, closed to agents.
  const inUse = new Set(lanes.filter(isUsable).flatMap(spellings));
  const guards = [...known.values()]
    .filter(isUsable)
    .filter((lane) => spellings(lane).some((each) => inUse.has(each)));
  for (const guard of guards) {
    unapproved.push({ lane: guard.id, what: `no longer guards ${locate(guard)}`, holdsLane: true });
    lanes.push({ writes: approved.writes, ...guard, agents: [] });
  }

  // Hosts bind a field in every lane that gives it, so an edit of one lane can widen another.
  const narrowed = { ...edited, store, name, project, writes, lanes, unapproved };
  const bound = new Set(servedLanes(approved).flatMap((lane) => (lane.hosts ? locate(lane) : [])));
  narrowed.lanes = lanes.map((lane) => {
    if (bound.size === 0 || !isUsable(lane) || !bound.has(locate(lane))) return lane;
    const before = approved.lanes.find(({ id }) => id === lane.id);
    if (!isUsable(before)) return lane;
    const was = withSharedHosts({ writes: approved.writes, ...before }, lanesOn(approved, before));
    const { kept, widened } = narrowerOf(
      was,
      withSharedHosts(lane, lanesOn(narrowed, lane)),
      writes,
    );
    unapproved.push(...widened.map((what) => ({ lane: lane.id, what })));
    return widened.length > 0 ? kept : lane;
  });
  return unapproved.length === 0 ? edited : narrowed;
}

/** Keeps the stricter of each limit. `usualWrites` is the policy of a lane that states none. */
function narrowerOf(
  before: ServedLane,
  lane: ServedLane,
  usualWrites: WritePolicy,
): { kept: ServedLane; widened: string[] } {
  const widened: string[] = [];
  /** An absent list allows everything. */
  const list = (
    key: string,
    was: string[] | undefined,
    now: string[] | undefined,
  ): string[] | undefined => {
    const added = was ? (now?.filter((item) => !was.includes(item)) ?? ["any"]) : [];
    if (added.length === 0) return now;
    widened.push(now ? `${key} gains ${added.join(", ")}` : `${key} is no longer limited`);
    return was?.filter((item) => now?.includes(item) ?? true);
  };
  const value = <T extends string | number | boolean>(
    key: string,
    was: T,
    now: T,
    isWider: boolean,
  ): T => {
    if (isWider) widened.push(`${key} is now ${String(now)}, from ${String(was)}`);
    return isWider ? was : now;
  };
  const unchanged = <Key extends "dotenv" | "extends">(key: Key): ServedLane[Key] => {
    if (String(before[key]) !== String(lane[key]))
      widened.push(`${key} is now ${String(lane[key] ?? "nothing")}`);
    return before[key];
  };
  const variables = (key: "env" | "files"): Record<string, string> => {
    const pairs = (from: ServedLane): string[] =>
      Object.entries(from[key] ?? {}).map((pair) => pair.join(" from "));
    const kept = new Set(list(key, pairs(before), pairs(lane)));
    return Object.fromEntries(
      Object.entries(lane[key] ?? {}).filter((pair) => kept.has(pair.join(" from "))),
    );
  };
  const hosts = variablesOf(lane).flatMap(([variable, field]): [string, string[]][] => {
    const kept = list(`hosts of ${variable}`, hostsOf(before, field), hostsOf(lane, field));
    return kept ? [[variable, kept]] : [];
  });
  const oldWrites = before.writes ?? usualWrites;
  const newWrites = lane.writes ?? usualWrites;
  const oldLock = { ...NO_LOCK, ...before.lock };
  const newLock = { ...NO_LOCK, ...lane.lock };
  const kept: ServedLane = {
    ...lane,
    risk: value("risk", before.risk, lane.risk, before.risk === "high" && lane.risk === "low"),
    env: variables("env"),
    files: variables("files"),
    public: list("public", before.public ?? [], lane.public ?? []),
    optional: list("optional", before.optional ?? [], lane.optional ?? []),
    // These decide which value a command gets, and whether the caller's own may take its place.
    dotenv: unchanged("dotenv"),
    extends: unchanged("extends"),
    hosts: hosts.length > 0 ? Object.fromEntries(hosts) : undefined,
    requests: list("requests", before.requests, lane.requests),
    commands: list("commands", before.commands, lane.commands),
    agents: list("agents", before.agents, lane.agents),
    writes: value("writes", oldWrites, newWrites, isLooser(newWrites, oldWrites)),
    lock: {
      writers: list("lock.writers", oldLock.writers, newLock.writers),
      approvals: value(
        "lock.approvals",
        oldLock.approvals,
        newLock.approvals,
        newLock.approvals < oldLock.approvals,
      ),
      checksum: value(
        "lock.checksum",
        oldLock.checksum,
        newLock.checksum,
        oldLock.checksum && !newLock.checksum,
      ),
    },
  };
  return { kept: widened.length > 0 ? kept : lane, widened };
}

/** Records each narrowing as approved, so that restoring an older file counts as widening. */
export function approvedAfterNarrowing(approved: Catalog, inForce: Catalog): Catalog {
  const current = new Map(inForce.lanes.filter(isUsable).map((lane) => [lane.id, lane]));
  const held = new Set(
    inForce.unapproved?.flatMap(({ lane, holdsLane }) => (holdsLane ? lane : [])),
  );
  const lanes = approved.lanes.map((lane) => {
    if (!isUsable(lane)) return lane;
    if (held.has(lane.id)) return withSharedHosts(lane, lanesOn(approved, lane));
    return current.get(lane.id) ?? { ...lane, agents: [] };
  });
  return { ...approved, writes: inForce.writes, lanes };
}

/**
 * The lanes that warden itself wrote, which `named` lists, have passed its rules. They need no approval, unless
 * they build on an edit that does, or take the place of a lane that was removed by hand.
 */
export function approvedAfterEdit(
  approved: Catalog,
  before: Catalog,
  after: Catalog,
  named: ReadonlySet<string>,
): Catalog {
  const waiting = new Set(withinApproval(approved, before).unapproved?.map(({ lane }) => lane));
  const present = new Set(before.lanes.map(({ id }) => id));
  const removed = new Set(
    approved.lanes
      .filter(isUsable)
      .filter(({ id }) => !present.has(id))
      .flatMap(spellings),
  );
  const written = servedLanes(after).filter(
    (lane) =>
      named.has(lane.id) &&
      !waiting.has(lane.id) &&
      !spellings(lane).some((each) => removed.has(each)),
  );
  const ids = new Set(written.map(({ id }) => id));
  const { store, name, project } = approved.lanes.length > 0 ? approved : after;
  return {
    ...approved,
    store,
    name,
    project,
    lanes: [...approved.lanes.filter(({ id }) => !ids.has(id)), ...written],
  };
}

/**
 * A worktree's `own` approval was given while its base's was `earlier`. It takes in what the base has gained since,
 * and lapses once the base is narrowed.
 */
export function approvedInWorktree(own: Catalog, earlier: Catalog, base: Catalog): Catalog {
  if (withinApproval(base, earlier).unapproved) return base;
  const textsOf = ({ lanes }: Catalog): Map<string, string> =>
    new Map(lanes.map((lane) => [lane.id, JSON.stringify(lane)]));
  const before = textsOf(earlier);
  const after = textsOf(own);
  const isChanged = ({ id }: Lane): boolean => before.get(id) !== after.get(id);
  return {
    ...own,
    lanes: [...base.lanes.filter((lane) => !isChanged(lane)), ...own.lanes.filter(isChanged)],
  };
}

export function objectToUnapproved({ file, unapproved }: Catalog, id: string): Objection {
  const held = unapproved?.find(({ lane, holdsLane }) => lane === id && holdsLane);
  const hint = `ask a person to check the edit of ${file}, and to run beside it, in their own terminal:`;
  return (
    held &&
    new WardenError("refused", `${id} ${held.what}, and no person has approved that`, hint, [
      APPROVE_COMMAND,
    ])
  );
}

export function describeWidening({ lane, what }: Widening): string {
  return `${lane ?? "the catalog"}: ${what}`;
}
