import { type Catalog, fieldsOf, isServed, type Lane, type ServedLane, spellings } from "../model/catalog.js";
import type { LaneEntry } from "./schema.js";

const SERVING_KEYS = [
  "path",
  "mount",
  "engine",
  "env",
  "files",
  "public",
  "commands",
  "writes",
  "lock",
] as const;

/** Fills in defaults, and checks what involves more than one key. */
export function toLane(
  entry: LaneEntry,
  store: Catalog["store"],
  problem: (key: string, cause: string, hint: string) => Error,
): Lane {
  const { route, path, engine = "kv2", mount = "secret", ...rest } = entry;
  if (route !== undefined) {
    const extra = SERVING_KEYS.find((key) => entry[key] !== undefined);
    if (extra)
      throw problem(
        extra,
        `a lane with a route cannot have ${extra}`,
        "serve the lane or route it, not both",
      );
    return { ...rest, route };
  }
  if (path === undefined)
    throw problem("id", "the lane has neither path nor route", "add `path`, or `route` to point elsewhere");
  const lane: ServedLane = { ...rest, engine, mount, path };
  const fields = fieldsOf(lane);
  if (fields.length === 0)
    throw problem("path", "the lane has neither env nor files", "add `env: {VARIABLE: field}`");
  if (Object.keys(lane.files ?? {}).some((variable) => Object.hasOwn(lane.env ?? {}, variable))) {
    throw problem("files", "a variable is in both env and files", "keep it in one of them");
  }
  if (lane.public?.some((field) => !fields.includes(field))) {
    throw problem(
      "public",
      "public names a field that the lane does not deliver",
      "list field names, not variable names",
    );
  }
  if (store === "local" && engine !== "kv2") {
    throw problem("engine", `engine ${engine} needs a server`, "remove `engine`, or set `store: openbao`");
  }
  return lane;
}

/** Risk belongs to the secret, however a lane spells its way there. */
export function spreadHighRisk(lanes: readonly Lane[]): void {
  const served = lanes.filter(isServed);
  const low = served.filter(({ risk }) => risk === "low");
  if (low.length === 0) return;
  const high = new Set(served.filter(({ risk }) => risk === "high").flatMap(spellings));
  for (const lane of low) if (spellings(lane).some((spelling) => high.has(spelling))) lane.risk = "high";
}
