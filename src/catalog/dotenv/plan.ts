// Decides which lanes a dotenv file becomes, before anything is stored.
import { createHash } from "node:crypto";
import { realpathSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { type Catalog, isServed, type Lane, type ServedLane } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { slug } from "../../model/names.js";
import { trimSlashes } from "../../model/text.js";
import type { YamlMapping } from "../../yaml/render.js";
import { checkEntry } from "../entry.js";
import type { Variable } from "./parse.js";

export interface Placement {
  id?: string;
  mount?: string;
  path?: string;
  owner?: string;
  split?: boolean;
}

export interface LanePlan {
  /** As it will be. */
  lane: ServedLane;
  /** By field. */
  values: Map<string, Variable>;
  /** A lane that is not in the catalog yet. */
  entry?: YamlMapping;
  /** What an earlier import's lane lacks. */
  more?: { env: Record<string, string>; public: string[] };
}

/** The folder of `file` has its links resolved. */
export function planLanes(
  catalog: Catalog,
  file: string,
  variables: readonly Variable[],
  isPublic: (variable: Variable) => boolean,
  placement: Placement,
): LanePlan[] {
  const root = realpathSync(dirname(catalog.file));
  const inProject = relative(root, dirname(file));
  const label =
    inProject === "" || inProject.startsWith("..") ? basename(file) : `${inProject}/${basename(file)}`;
  const fileId = placement.id ?? (slug(label) || "env");
  const groups = new Map<string, Variable[]>();
  for (const variable of variables) {
    const id = placement.split
      ? `${fileId === "env" ? "" : `${fileId}-`}${slug(variable.name) || "_"}`
      : fileId;
    if (!groups.get(id)?.push(variable)) groups.set(id, [variable]);
  }
  const known = new Map(catalog.lanes.map((lane) => [lane.id, lane]));
  const folder = placement.path ?? projectFolder(catalog, root);
  return [...groups].map(([id, members]) => {
    const earlier = known.get(id);
    if (earlier) return planExtension(requireReusable(earlier, placement), members, isPublic);
    const names = [...new Set(members.map(({ name }) => name))];
    const publicNames = [...new Set(members.filter(isPublic).map(({ name }) => name))];
    const entry = {
      id,
      title: `${placement.split ? names.join(", ") : "Variables"} from ${label}`,
      owner: placement.owner,
      risk: "high",
      mount: placement.mount,
      path: placement.path !== undefined && !placement.split ? folder : `${folder}/${id}`,
      env: Object.fromEntries(names.map((name) => [name, name])),
      public: publicNames.length > 0 ? publicNames : undefined,
    };
    const values = new Map(members.map((variable) => [variable.name, variable]));
    return { lane: checkEntry(entry, catalog.store) as ServedLane, values, entry };
  });
}

/** Two projects that are both called app share one local store, so a hash of the folder goes into the name. */
function projectFolder({ name }: Catalog, root: string): string {
  const hash = createHash("sha256").update(root).digest().readUInt32BE() % 1e8;
  return `${name ?? (slug(basename(root)) || "project")}-${String(hash).padStart(8, "0")}`;
}

/** Values go into an existing lane only if an import made it, or the caller named it. */
function requireReusable(lane: Lane, { id, path, mount, split }: Placement): ServedLane {
  const refuse = (cause: string): Error =>
    new WardenError("conflict", `the lane ${lane.id} exists and ${cause}`, "name another lane with --id");
  if (!isServed(lane) || lane.engine !== "kv2") throw refuse("is not a KV v2 lane");
  if (lane.risk === "low") throw refuse("is low risk, so its values could be printed");
  const wantedPath = path === undefined ? lane.path : trimSlashes(path) + (split ? `/${lane.id}` : "");
  const wantedMount = trimSlashes(mount ?? lane.mount);
  if (wantedPath !== lane.path || wantedMount !== lane.mount) throw refuse("is on another path");
  if (id === undefined && path === undefined && !/-\d{8}\//.test(lane.path))
    throw refuse("did not come from an import");
  return lane;
}

function planExtension(
  lane: ServedLane,
  members: readonly Variable[],
  isPublic: (variable: Variable) => boolean,
): LanePlan {
  const fields = new Map(Object.entries({ ...lane.env, ...lane.files }));
  const values = new Map<string, Variable>();
  for (const variable of members) {
    const field = fields.get(variable.name) ?? variable.name;
    if (values.get(field)?.value.equals(variable.value) === false) {
      const message = `${lane.id} keeps ${variable.name} in one field with another variable, and their values differ`;
      throw new WardenError("conflict", message, "name another lane with --id");
    }
    values.set(field, variable);
  }
  const more = {
    env: Object.fromEntries(members.filter(({ name }) => !fields.has(name)).map(({ name }) => [name, name])),
    public: [...values]
      .filter(([field, variable]) => isPublic(variable) && !lane.public?.includes(field))
      .map(([field]) => field),
  };
  if (Object.keys(more.env).length + more.public.length === 0) return { lane, values };
  const extended = { env: { ...lane.env, ...more.env }, public: [...(lane.public ?? []), ...more.public] };
  return { lane: { ...lane, ...extended }, values, more };
}
