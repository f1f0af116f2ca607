// From a lane as the file spells it to a checked Lane.
import { kindOfSecretIn } from "../detect/find.js";
import {
  basesOf,
  type Catalog,
  fieldsOf,
  isServed,
  type Lane,
  type ServedLane,
  spellings,
  variablesOf,
} from "../model/catalog/catalog.js";
import { usageError } from "../model/errors.js";
import { asParsed, flow, type YamlMapping } from "../yaml/render.js";
import { firstProblem } from "../yaml/schema-problem.js";
import { hostsProblem } from "./hosts.js";
import { type LaneEntry, laneSchema } from "./schema.js";

/** The lane that `entry` would be once it is in the file. */
export function checkEntry(entry: YamlMapping, store: Catalog["store"]): Lane {
  refusePasted(entry);
  const result = laneSchema.safeParse(asParsed(entry), { reportInput: true });
  if (result.success)
    return toLane(result.data, store, (_, cause, hint) => usageError(cause, hint));
  const { cause, hint } = firstProblem(result.error.issues, []);
  throw usageError(`the lane's ${cause}`, hint ?? "correct it, then try again");
}

function refusePasted(entry: YamlMapping): void {
  for (const [key, value] of Object.entries(entry)) {
    if (key === "proposed") continue;
    const kind = kindOfSecretIn(flow(value), ["id", "mount", "path"].includes(key));
    if (!kind) continue;
    const hint = "a catalog holds names, never values: store the value with `warden put`";
    throw usageError(`the lane's ${key} looks like ${kind}`, hint);
  }
}

/** Keys that a lane with a route cannot have. */
const SERVING_KEYS = [
  "path",
  "mount",
  "engine",
  "params",
  "env",
  "files",
  "public",
  "optional",
  "dotenv",
  "stays",
  "extends",
  "hosts",
  "requests",
  "commands",
  "writes",
  "lock",
] as const;

/** What is wrong with a lane, at one of its keys. */
type Problem = [key: string, cause: string, hint: string] | undefined;

/** Fills in defaults, and checks what involves more than one key. */
export function toLane(
  entry: LaneEntry,
  store: Catalog["store"],
  toError: (key: string, cause: string, hint: string) => Error,
): Lane {
  const { route, path, params, engine = "kv2", mount = "secret", ...rest } = entry;
  if (route !== undefined) {
    const extra = SERVING_KEYS.find((key) => entry[key] !== undefined);
    const hint = "serve the lane or route it, not both";
    if (extra) throw toError(extra, `a lane with a route cannot have ${extra}`, hint);
    return { ...rest, route };
  }
  if (path === undefined) {
    const hint = "add `path`, or `route` to point elsewhere";
    throw toError("id", "the lane has neither path nor route", hint);
  }
  const lane: ServedLane = { ...rest, engine, mount, path };
  if (params)
    lane.params = Object.fromEntries(
      Object.entries(params).map(([name, value]) => [name, [value].flat().join(",")]),
    );
  const problem =
    paramsProblem(lane) ??
    pathProblem(lane, store) ??
    fieldsProblem(lane) ??
    hostsProblem(lane) ??
    engineProblem(lane, store);
  if (problem) throw toError(...problem);
  return lane;
}

/** Params make a read a POST. A cloned catalog must not send one that changes or destroys something. */
function paramsProblem({ params, engine, path }: ServedLane): Problem {
  const issues = engine === "dynamic" && /(^|\/)(issue|sign|creds|sts)\/[^/]+$/.test(path);
  if (!params || issues) return undefined;
  const hint = "use a path such as issue/ROLE, sign/ROLE or creds/ROLE";
  return ["params", "params need `engine: dynamic`, and a path that issues", hint];
}

function pathProblem(lane: ServedLane, store: Catalog["store"]): Problem {
  if (store === "local") return undefined;
  for (const key of ["mount", "path"] as const) {
    const odd = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u.exec(lane[key])?.[0].codePointAt(0);
    if (odd === undefined) continue;
    const name = `U+${odd.toString(16).toUpperCase().padStart(4, "0")}`;
    const cause = `${key} holds a no-break space or another invisible character (${name}), which a server refuses`;
    return [key, cause, "type it again"];
  }
  return undefined;
}

function fieldsProblem(lane: ServedLane): Problem {
  const fields = fieldsOf(lane);
  if (fields.length === 0 && !mayBeEmpty(lane))
    return ["path", "the lane has neither env nor files", "add `env: {VARIABLE: field}`"];
  if (Object.keys(lane.files ?? {}).some((variable) => Object.hasOwn(lane.env ?? {}, variable)))
    return ["files", "a variable is in both env and files", "keep it in one of them"];
  if (lane.public?.some((field) => !fields.includes(field))) {
    const hint = "list field names, not variable names";
    return ["public", "public names a field that the lane does not deliver", hint];
  }
  if (lane.optional?.some((name) => !variablesOf(lane).some(([variable]) => variable === name))) {
    const hint = "list variable names, not field names";
    return ["optional", "optional names a variable that the lane does not deliver", hint];
  }
  return undefined;
}

function engineProblem({ engine }: ServedLane, store: Catalog["store"]): Problem {
  if (store !== "local" || engine === "kv2") return undefined;
  return ["engine", `engine ${engine} needs a server`, "remove `engine`, or set `store: openbao`"];
}

/** A file of plain settings has a lane too, so that `run` and `set` find one for it. */
export function mayBeEmpty(lane: ServedLane): boolean {
  return lane.dotenv !== undefined || basesOf(lane).length > 0;
}

/** If any lane on a secret is high risk, all become so, however each writes its mount and path. */
export function spreadHighRisk(lanes: readonly Lane[]): void {
  const served = lanes.filter(isServed);
  const low = served.filter(({ risk }) => risk === "low");
  if (low.length === 0) return;
  const high = new Set(served.filter(({ risk }) => risk === "high").flatMap(spellings));
  for (const lane of low)
    if (spellings(lane).some((spelling) => high.has(spelling))) lane.risk = "high";
}
