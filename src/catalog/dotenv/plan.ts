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
import { claim, slug } from "../../text/names.js";
import { PERSONAL_MOUNT } from "../../model/store.js";
import { trimSlashes } from "../../text/text.js";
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

/** Also plans the lanes that only have to extend another now. */
export function planLanes(
  catalog: Catalog,
  asked: readonly FileToPlan[],
  placement: Placement & Loading,
): LanePlan[] {
  const existing = dotenvLanes(catalog);
  const idsByFile = new Map<string, string[]>();
  for (const { id, dotenv, status } of existing)
    if (status !== "draft") idsByFile.set(dotenv, [...(idsByFile.get(dotenv) ?? []), id]);
  const present = new Set([...idsByFile.keys(), ...asked.map(({ path }) => path)]);
  const extra = [...new Set(topLayersNeeded(present, placement))].filter(
    (path) => !present.has(path),
  );
  const files: FileToPlan[] = [...asked, ...extra.map((path) => ({ path, values: [] }))];

  const known = new Map(catalog.lanes.map((lane) => [lane.id, lane]));
  const taken = new Set(existing.map(({ id }) => id));
  const groups = files.flatMap((file) => {
    const own = existing.filter(({ dotenv }) => dotenv === file.path);
    // A second lane for one file would clash with the first in `run`.
    const standsForFile =
      placement.id === undefined || placement.split || own.every(({ id }) => id === placement.id);
    return [...groupByLane(file, own, taken, placement)].map(([id, values]) => {
      if (standsForFile)
        idsByFile.set(file.path, [...new Set([...(idsByFile.get(file.path) ?? []), id])]);
      return { id, values, file, dotenv: standsForFile ? file.path : undefined };
    });
  });

  const layered = new Set(idsByFile.keys());
  const basesFor = (path: string, sameAs?: string): string[] =>
    [...new Set([...filesBelow(path, layered, placement), sameAs ?? ""])].flatMap(
      (file) => idsByFile.get(file) ?? [],
    );
  const arriving = new Set(
    groups.flatMap(({ id, values }) => (values.length > 0 || !known.has(id) ? id : [])),
  );
  /** A person's own `extends` stands, unless a layer is arriving that it lacks. */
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

  const shared = new Set([
    ...files.flatMap(({ path, values }) => values.map(({ name }) => `${path} ${name}`)),
    ...existing.flatMap((lane) => variablesOf(lane).map(([name]) => `${lane.dotenv} ${name}`)),
  ]);
  /** `.env.local` is one person's, so a teammate need not have what it overrides in `.env`. */
  const isOwnOverride = (path: string, name: string): boolean =>
    basename(path) === ".env.local" && shared.has(`${path.replace(/\.local$/, "")} ${name}`);

  const folder = placement.path ?? projectFolder(realpathSync(dirname(catalog.file)), catalog.name);
  const plans = groups.map(
    ({ id, values, file: { path, sameAs, stays = [] }, dotenv }): LanePlan => {
      const earlier = known.get(id);
      if (earlier) {
        const lane = requireReusable(earlier, placement);
        const isItsFile = dotenv !== undefined && (lane.dotenv ?? dotenv) === dotenv;
        return planForLane(
          lane,
          values,
          isItsFile ? { dotenv, stays, extends: newBases(lane, path, sameAs) } : {},
        );
      }
      const names = [...new Set(values.map(({ name }) => name))];
      const publicNames = names.filter((name) =>
        values.some((each) => each.name === name && each.isPublic),
      );
      const bases = basesFor(path, sameAs);
      const optional = names.filter((name) => isOwnOverride(path, name));
      const entry = {
        id,
        title: `${placement.split && names[0] ? names[0] : "Variables"} from ${path.startsWith("..") ? basename(path) : path}`,
        owner: placement.owner,
        risk: "high",
        dotenv: dotenv ?? (names.length + bases.length > 0 ? undefined : path),
        extends: bases.length > 1 ? bases : bases[0],
        agents: files.some(
          (each) => [each.path, each.sameAs].includes(path) && isForProduction(each.path),
        )
          ? []
          : undefined,
        mount: placement.mount,
        path:
          values.find(({ home }) => home)?.home?.path ??
          (placement.path !== undefined && !placement.split ? folder : `${folder}/${id}`),
        env: names.length > 0 ? Object.fromEntries(names.map((name) => [name, name])) : undefined,
        public: publicNames.length > 0 ? publicNames : undefined,
        optional: optional.length > 0 ? optional : undefined,
        stays: stays.length > 0 ? stays : undefined,
      };
      const lane = checkEntry(entry, catalog.store) as ServedLane;
      return { lane, values: new Map(values.map((value) => [value.name, value])), entry };
    },
  );
  const others = existing.filter(({ id }) => !groups.some((group) => group.id === id));
  const rewired = others.map((lane) =>
    planForLane(lane, [], { extends: newBases(lane, lane.dotenv) }),
  );
  return [...plans, ...rewired.filter(({ more }) => more)];
}

export function usualLaneId(path: string): string {
  return slug(path.startsWith("..") ? basename(path) : path) || "env";
}

/** A variable stays with the lane that has it. */
function groupByLane(
  { path, values }: FileToPlan,
  own: readonly ServedLane[],
  taken: Set<string>,
  { id: named, split }: Placement,
): Map<string, FoundValue[]> {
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
  const fileId =
    named ?? (split ? usual : (ids.get(usual) ?? [...ids.values()][0])) ?? claim(usual, taken);
  const groups = new Map<string, FoundValue[]>();
  for (const value of values) {
    const fresh = split
      ? `${fileId === "env" ? "" : `${fileId}-`}${slug(value.name) || "_"}`
      : fileId;
    const id = (named === undefined ? holders.get(value.name) : undefined) ?? fresh;
    if (!groups.get(id)?.push(value)) groups.set(id, [value]);
  }
  return groups.size > 0 || (split && own.length > 0) ? groups : new Map([[fileId, []]]);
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
  if (!isServed(lane) || lane.engine !== "kv2") throw refuse("is not a KV v2 lane");
  if (lane.risk === "low") throw refuse("is low risk, so its values could be printed");
  const wantedPath =
    path === undefined ? lane.path : trimSlashes(path) + (split ? `/${lane.id}` : "");
  const wantedMount = lane.mount === PERSONAL_MOUNT ? lane.mount : trimSlashes(mount ?? lane.mount);
  if (wantedPath !== lane.path || wantedMount !== lane.mount) throw refuse("is on another path");
  if ((id ?? path ?? lane.dotenv) === undefined && !/-\d{8}\//.test(lane.path))
    throw refuse("did not come from an import");
  return lane;
}
