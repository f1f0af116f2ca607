// Decides which lanes dotenv files become, before anything is stored.
import { createHash } from "node:crypto";
import { realpathSync } from "node:fs";
import { basename, dirname } from "node:path";
import {
  basesOf,
  type Catalog,
  isServed,
  type Lane,
  type ServedLane,
  variablesOf,
} from "../../model/catalog/catalog.js";
import { WardenError } from "../../model/errors.js";
import { isForProduction, layerOf } from "../../model/catalog/layers.js";
import { hasVersions } from "../../model/source.js";
import { claim, slug } from "../../text/names.js";
import { PERSONAL_MOUNT } from "../../model/store.js";
import { trimSlashes } from "../../text/text.js";
import type { YamlMapping } from "../../yaml/render.js";
import { checkEntry } from "../entry.js";
import { type LanePlan, type NewValue, planForLane } from "../lane-plan.js";
import { dotenvLanes } from "./nearest.js";
import { filesBelow, type Loading, topLayersNeeded } from "./order.js";

export interface Placement {
  id?: string;
  mount?: string;
  path?: string;
  owner?: string;
  split?: boolean;
}

export interface FoundValue extends NewValue {
  /** The lane that had it, in a catalog that is lost. */
  home?: { id: string; path: string };
}

export interface FileToPlan {
  /** Relative to the catalog. */
  path: string;
  values: FoundValue[];
  /** For a link, the path under which its file is planned. */
  sameAs?: string;
  /** The variables in it that a person has just said are no secrets. */
  stays?: string[];
}

/** The values of one file that go into one lane. */
interface Group {
  id: string;
  file: FileToPlan;
  values: FoundValue[];
  /** The file, unless another lane stands for it already. */
  dotenv: string | undefined;
}

/** Also plans the lanes that get no value, but have to extend a new lane. */
export function planLanes(
  catalog: Catalog,
  asked: readonly FileToPlan[],
  placement: Placement & Loading,
): LanePlan[] {
  const existing = dotenvLanes(catalog);
  const known = new Map(catalog.lanes.map((lane) => [lane.id, lane]));
  const published = existing.filter(({ status }) => status !== "draft");
  const present = new Set([
    ...published.map(({ dotenv }) => dotenv),
    ...asked.map(({ path }) => path),
  ]);
  const files = [...asked];
  for (const path of new Set(topLayersNeeded(present, placement)))
    if (!present.has(path)) files.push({ path, values: [] });
  const taken = new Set(existing.map(({ id }) => id));
  const groups = files.flatMap((file) => groupsOf(file, existing, taken, placement));

  const basesFor = basesFinder([...published, ...groups], placement);
  const arriving = new Set(
    groups.filter(({ id, values }) => values.length > 0 || !known.has(id)).map(({ id }) => id),
  );
  /** Undefined keeps the lane's `extends`. It changes only if it lacks a lane that is arriving. */
  const newBases = (lane: ServedLane, path: string, sameAs?: string): string[] | undefined => {
    const bases = basesOf(lane);
    const wanted = basesFor(path, sameAs);
    if (!wanted.some((id) => !bases.includes(id) && (arriving.has(id) || !lane.dotenv)))
      return undefined;
    const isLayerHere = (id: string): boolean =>
      existing.some(
        (other) => other.id === id && layerOf(other.dotenv)?.folder === layerOf(path)?.folder,
      );
    return [...bases.filter((id) => !isLayerHere(id) && !wanted.includes(id)), ...wanted];
  };

  const folder = placement.path ?? projectFolder(realpathSync(dirname(catalog.file)), catalog.name);
  const plans = groups.map((group): LanePlan => {
    const { id, values, dotenv } = group;
    const { path, sameAs, stays } = group.file;
    const earlier = known.get(id);
    if (!earlier) {
      const entry = newEntry(group, basesFor(path, sameAs), { files, existing, folder, placement });
      const lane = checkEntry(entry, catalog.store) as ServedLane;
      return { lane, values: new Map(values.map((value) => [value.name, value])), entry };
    }
    const lane = requireReusable(earlier, placement);
    const isItsFile = dotenv !== undefined && (lane.dotenv ?? dotenv) === dotenv;
    if (!isItsFile) return planForLane(lane, values);
    return planForLane(lane, values, { dotenv, stays, extends: newBases(lane, path, sameAs) });
  });
  const rewired = existing
    .filter(({ id }) => !groups.some((group) => group.id === id))
    .map((lane) => planForLane(lane, [], { extends: newBases(lane, lane.dotenv) }));
  return [...plans, ...rewired.filter(({ more }) => more)];
}

/** Returns a function that gives the ids which a file's lane has to extend. */
function basesFinder(
  lanes: readonly Pick<Group, "id" | "dotenv">[],
  loading: Loading,
): (path: string, sameAs?: string) => string[] {
  const idsByFile = new Map<string, Set<string>>();
  for (const { id, dotenv } of lanes)
    if (dotenv !== undefined) idsByFile.set(dotenv, new Set(idsByFile.get(dotenv)).add(id));
  const layered = new Set(idsByFile.keys());
  return (path, sameAs = "") => {
    const below = new Set([...filesBelow(path, layered, loading), sameAs]);
    return [...below].flatMap((file) => [...(idsByFile.get(file) ?? [])]);
  };
}

interface Project {
  files: readonly FileToPlan[];
  existing: readonly ServedLane[];
  /** The folder in the store for its new lanes. */
  folder: string;
  placement: Placement;
}

function newEntry(group: Group, bases: string[], project: Project): YamlMapping {
  const { id, values, dotenv } = group;
  const { path, stays = [] } = group.file;
  const { files, folder, placement } = project;
  const names = [...new Set(values.map(({ name }) => name))];
  const isPublic = (name: string): boolean =>
    values.some((each) => each.name === name && each.isPublic);
  const isProduction = files.some(
    (each) => [each.path, each.sameAs].includes(path) && isForProduction(each.path),
  );
  const subject = (placement.split && names[0]) || "Variables";
  const isPathGiven = placement.path !== undefined && !placement.split;
  const recovered = values.find(({ home }) => home)?.home?.path;
  const isEmpty = names.length === 0 && bases.length === 0;
  return {
    id,
    title: `${subject} from ${shortPath(path)}`,
    owner: placement.owner,
    risk: "high",
    dotenv: dotenv ?? (isEmpty ? path : undefined),
    extends: bases.length > 1 ? bases : bases[0],
    agents: isProduction ? [] : undefined,
    mount: placement.mount,
    path: recovered ?? (isPathGiven ? folder : `${folder}/${id}`),
    env: names.length > 0 ? Object.fromEntries(names.map((name) => [name, name])) : undefined,
    public: unlessEmpty(names.filter(isPublic)),
    optional: unlessEmpty(ownOverrides(path, names, project)),
    stays: unlessEmpty(stays),
  };
}

/** `.env.local` is one person's, so a teammate need not have what it overrides in `.env`. */
function ownOverrides(path: string, names: string[], { files, existing }: Project): string[] {
  if (basename(path) !== ".env.local") return [];
  const sharedFile = path.replace(/\.local$/, "");
  const toImport = files.filter((file) => file.path === sharedFile).flatMap(({ values }) => values);
  const stored = existing.filter(({ dotenv }) => dotenv === sharedFile).flatMap(variablesOf);
  const shared = new Set([...toImport.map(({ name }) => name), ...stored.map(([name]) => name)]);
  return names.filter((name) => shared.has(name));
}

const unlessEmpty = (list: string[]): string[] | undefined => (list.length > 0 ? list : undefined);
const shortPath = (path: string): string => (path.startsWith("..") ? basename(path) : path);

export function usualLaneId(path: string): string {
  return slug(shortPath(path)) || "env";
}

/** A variable stays with the lane that has it. */
function groupsOf(
  file: FileToPlan,
  existing: readonly ServedLane[],
  taken: Set<string>,
  { id: named, split }: Placement,
): Group[] {
  const { path, values } = file;
  const own = existing.filter(({ dotenv }) => dotenv === path);
  const usual = usualLaneId(path);
  const holders = new Map(
    own.flatMap((lane) => variablesOf(lane).map(([variable]) => [variable, lane.id])),
  );
  const ids = new Map(own.map(({ id }) => [id, id]));
  for (const { name, home } of values) {
    if (!home) continue;
    const id = ids.get(home.id) ?? claim(home.id, taken);
    ids.set(home.id, id);
    holders.set(name, id);
  }
  const knownId = split ? usual : (ids.get(usual) ?? [...ids.values()][0]);
  const fileId = named ?? knownId ?? claim(usual, taken);
  const prefix = fileId === "env" ? "" : `${fileId}-`;
  // A second lane for one file would clash with the first in `run`.
  const standsForFile = named === undefined || split || own.every(({ id }) => id === named);
  const dotenv = standsForFile ? path : undefined;
  const groups = new Map<string, Group>();
  for (const value of values) {
    const holder = named === undefined ? holders.get(value.name) : undefined;
    const id = holder ?? (split ? prefix + (slug(value.name) || "_") : fileId);
    const group = groups.get(id) ?? { id, file, dotenv, values: [] };
    group.values.push(value);
    groups.set(id, group);
  }
  if (groups.size > 0 || (split && own.length > 0)) return [...groups.values()];
  return [{ id: fileId, file, dotenv, values: [] }];
}

/** Two projects that are both called app may share one store, so a hash of the folder goes into the name. */
export function projectFolder(root: string, name?: string): string {
  const hash = createHash("sha256").update(root).digest().readUInt32BE() % 1e8;
  return `${name ?? (slug(basename(root)) || "project")}-${String(hash).padStart(8, "0")}`;
}

/** Values go into an existing lane only if it stands for the file, an import made it, or the caller named it. */
function requireReusable(lane: Lane, { id, path, mount, split }: Placement): ServedLane {
  const refuse = (cause: string): Error =>
    new WardenError(
      "conflict",
      `the lane ${lane.id} exists and ${cause}`,
      "import that file alone, and name another lane with --id",
    );
  if (!isServed(lane) || !hasVersions(lane)) throw refuse("is not a KV v2 lane");
  if (lane.risk === "low") throw refuse("is low risk, so its values could be printed");
  const wantedPath =
    path === undefined ? lane.path : trimSlashes(path) + (split ? `/${lane.id}` : "");
  const wantedMount = lane.mount === PERSONAL_MOUNT ? lane.mount : trimSlashes(mount ?? lane.mount);
  if (wantedPath !== lane.path || wantedMount !== lane.mount) throw refuse("is on another path");
  if ((id ?? path ?? lane.dotenv) === undefined && !/-\d{8}\//.test(lane.path))
    throw refuse("did not come from an import");
  return lane;
}
