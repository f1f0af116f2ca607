import { dataPath, locate, PERSONAL_MOUNT, type SecretRef } from "../store.js";

export const WRITE_POLICIES = ["open", "conflicts", "review", "locked"] as const;
export type WritePolicy = (typeof WRITE_POLICIES)[number];
export type Risk = "high" | "low";

/** Who added a draft, and why it waits. Publishing removes it. */
export interface Proposed {
  by: string;
  at: string;
  reason: string;
  verdict?: string;
  similarity?: number;
  nearest?: string[];
}

interface LaneBase {
  id: string;
  title?: string;
  keywords?: string[];
  owner?: string;
  /** High if any lane on the same secret is. */
  risk: Risk;
  interim?: { owner: string; until: string };
  status?: "draft";
  proposed?: Proposed;
}

export interface ServedLane extends LaneBase, SecretRef {
  route?: undefined;
  /** Variable: field. */
  env?: Record<string, string>;
  files?: Record<string, string>;
  public?: string[];
  /** Variables that may have no value. */
  optional?: string[];
  /** The file that it stands in for, relative to the catalog. */
  dotenv?: string;
  /** Variables of that file that a person said are no secrets, so that `import` leaves them there. */
  stays?: string[];
  /** Lanes whose variables it delivers too. A later one wins over an earlier one, and this lane over all. */
  extends?: string | string[];
  /** For all of its secret variables, or by variable. */
  hosts?: string[] | Record<string, string[]>;
  requests?: string[];
  commands?: string[];
  agents?: string[];
  writes?: WritePolicy;
  lock?: { writers?: string[]; approvals?: number; checksum?: boolean };
}

export interface RoutedLane extends LaneBase {
  route: string;
}

export type Lane = ServedLane | RoutedLane;

export interface Catalog {
  file: string;
  name?: string;
  store: "openbao" | "local";
  /** Its own part of the local store. Catalogs without one share a part. */
  project?: string;
  writes: WritePolicy;
  lanes: Lane[];
  /** In a session, the edits of the file that do not count yet. */
  unapproved?: Widening[];
}

/** An edit that would let an agent do more. */
export interface Widening {
  /** Absent where it concerns the whole catalog. */
  lane?: string;
  what: string;
  /** The lane cannot be used at all until then. */
  holdsLane?: true;
}

export function isServed(lane: Lane): lane is ServedLane {
  return lane.route === undefined;
}

export function variablesOf(lane: ServedLane): [variable: string, field: string][] {
  return [...Object.entries(lane.env ?? {}), ...Object.entries(lane.files ?? {})];
}

export function fieldsOf(lane: ServedLane): string[] {
  return [...new Set(variablesOf(lane).map(([, field]) => field))];
}

export function basesOf(lane: ServedLane): string[] {
  return [lane.extends ?? []].flat();
}

export function secretFieldsOf(lane: ServedLane): string[] {
  return fieldsOf(lane).filter((field) => !lane.public?.includes(field));
}

/** Undefined unless the lane binds the field. */
export function hostsOf(lane: ServedLane, field: string): string[] | undefined {
  const { hosts = {} } = lane;
  if (Array.isArray(hosts)) return lane.public?.includes(field) ? undefined : hosts;
  const bound = variablesOf(lane).filter(
    ([name, each]) => each === field && Object.hasOwn(hosts, name),
  );
  return bound.length > 0 ? bound.flatMap(([name]) => hosts[name] ?? []) : undefined;
}

export function lanesOn(catalog: Pick<Catalog, "lanes">, ref: SecretRef): ServedLane[] {
  const secret = locate(ref);
  return servedLanes(catalog).filter((lane) => locate(lane) === secret);
}

export function groupBySecret(
  lanes: readonly ServedLane[],
): Map<string, [ServedLane, ...ServedLane[]]> {
  const groups = new Map<string, [ServedLane, ...ServedLane[]]>();
  for (const lane of lanes) groups.set(locate(lane), [lane, ...(groups.get(locate(lane)) ?? [])]);
  return groups;
}

/** The names by which two lanes may mean one secret. */
export function spellings(lane: ServedLane): string[] {
  return [locate(lane), dataPath(lane)];
}

/** Each field that a lane on the secret delivers, and that is not public. */
export function secretFieldsOn(catalog: Catalog, ref: SecretRef): string[] {
  return lanesOn(catalog, ref).flatMap(secretFieldsOf);
}

export function servedLanes({ lanes }: Pick<Catalog, "lanes">): ServedLane[] {
  return lanes.filter(isServed);
}

export function storeOf(
  catalog: Pick<Catalog, "store">,
  { mount }: Pick<SecretRef, "mount">,
): Catalog["store"] {
  return mount === PERSONAL_MOUNT ? "local" : catalog.store;
}

/** Whether the catalog's store is a server, which has policies and tells people apart. */
export function hasServer({ store }: Pick<Catalog, "store">): boolean {
  return store !== "local";
}

/** Whether the lane's values are on that server, where the team gets them too. */
export function isShared(catalog: Pick<Catalog, "store">, ref: Pick<SecretRef, "mount">): boolean {
  return storeOf(catalog, ref) !== "local";
}

/** The catalog as one store sees it. */
export function partIn(catalog: Catalog, store: Catalog["store"]): Catalog {
  const lanes = catalog.lanes.filter((lane) => !isServed(lane) || storeOf(catalog, lane) === store);
  return { ...catalog, store, lanes };
}
