// Finds the lanes that stand for the dotenv files around a working directory.
import { existsSync, readdirSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { type Catalog, type ServedLane, servedLanes } from "../../model/catalog/catalog.js";
import { usageError, WardenError } from "../../model/errors.js";
import { DEFAULT_ENVIRONMENT, filesFor, layerOf } from "../../model/catalog/layers.js";
import { shellWord } from "../../text/text.js";
import { realPath, repositoryOf, upward } from "../../os/paths.js";
import { inOtherCheckouts } from "../../os/worktrees.js";

/** Where the caller is, and for which environment it asks. */
export interface Whereabouts {
  cwd: string;
  /** From --env. */
  environment?: string;
  nodeEnv?: string;
}

export interface NearestLanes {
  /** Relative to the catalog. It is the catalog's own folder if no other has a lane. */
  folder: string;
  environment: string;
  /** The lanes of the file that wins in that folder. There are several only after `import --split`. */
  lanes: ServedLane[];
  /** The folders on the way there, which have no lane, nearest first. */
  nearer: string[];
}

export function dotenvLanes(catalog: Catalog): (ServedLane & { dotenv: string })[] {
  return servedLanes(catalog).filter(
    (lane): lane is ServedLane & { dotenv: string } => !!lane.dotenv,
  );
}

/** The path as a lane's `dotenv` spells it. Links among its folders must be resolved already. */
export function pathFromCatalog(catalogFile: string, path: string): string {
  if (!isAbsolute(path)) return path;
  const folder = realPath(dirname(catalogFile));
  const top = repositoryOf(path);
  // A file stands for the same lane in each checkout.
  const inCheckout =
    top === undefined || top === repositoryOf(folder)
      ? undefined
      : inOtherCheckouts(folder).find((each) => repositoryOf(each) === top);
  return relative(inCheckout ?? folder, path) || ".";
}

export async function nearestLanes(catalog: Catalog, where: Whereabouts): Promise<NearestLanes> {
  const environments = dotenvLanes(catalog).flatMap(
    ({ dotenv }) => layerOf(dotenv)?.environment ?? [],
  );
  return nearestAmong(
    catalog,
    foldersAbove(catalog, where.cwd),
    await chooseEnvironment(where, environments),
  );
}

/** The option that makes `run` and `env` choose this file's environment, with a space before it. */
export function envFlagFor(file: string): string {
  const { environment = DEFAULT_ENVIRONMENT } = layerOf(file) ?? {};
  return environment === DEFAULT_ENVIRONMENT ? "" : ` --env ${environment}`;
}

/** From the working directory up, as a lane's `dotenv` spells them. */
export function foldersAbove(catalog: Catalog, cwd: string): string[] {
  return upward(cwd).map((folder) => pathFromCatalog(catalog.file, folder));
}

export function nearestAmong(
  catalog: Catalog,
  above: readonly string[],
  environment: string,
): NearestLanes {
  for (const [at, folder] of above.entries()) {
    const lanes = lanesIn(catalog, folder, environment);
    if (lanes.length > 0) return { folder, environment, lanes, nearer: above.slice(0, at) };
  }
  return { folder: ".", environment, lanes: lanesIn(catalog, ".", environment), nearer: [] };
}

const TEST_FOLDERS = ["test", "tests", "spec", "e2e", "__tests__"];

/** The folders in which the project's tests keep a `.env.test` of their own. */
export function testFoldersOf(catalog: Catalog, { folder }: NearestLanes): string[] {
  return TEST_FOLDERS.map((name) => join(folder, name)).filter((each) =>
    existsSync(resolve(dirname(catalog.file), each, ".env.test")),
  );
}

/** For a command. Tests load such a file by its path, and a variable from warden would win over it. */
export function withTestFolders(catalog: Catalog, nearest: NearestLanes): NearestLanes {
  if (nearest.environment !== "test") return nearest;
  const folders = testFoldersOf(catalog, nearest);
  const own = folders.flatMap((folder) => lanesIn(catalog, folder, "test"));
  const nearer = [...new Set([...folders, ...nearest.nearer])];
  return { ...nearest, lanes: [...nearest.lanes, ...own], nearer };
}

/** The modes that have a lane or a file in these folders. */
export function modesIn(catalog: Catalog, folders: readonly string[]): string[] {
  const withLanes = dotenvLanes(catalog)
    .map(({ dotenv }) => dotenv)
    .filter((file) => folders.includes(dirname(file)));
  const onDisk = folders.flatMap((folder) => namesIn(resolve(dirname(catalog.file), folder)));
  const modes = [...withLanes, ...onDisk]
    .filter((file) => file.includes(".env."))
    .flatMap((file) => layerOf(file)?.environment ?? []);
  return [...new Set(modes)].filter((mode) => !NO_MODE.test(mode)).sort();
}

const NO_MODE = /^(example|sample|template|dist|defaults?|schema|vault|keys|bak|backup|old|orig)$/;

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The files that the app's loader may read, the weakest first: those of `chain`, and those that have no lane. */
export function filesInForce(
  catalog: Catalog,
  chain: readonly ServedLane[],
  nearest?: NearestLanes,
): string[] {
  const files = [...new Set(chain.flatMap(({ dotenv }) => dotenv ?? []))];
  const top = nearest ?? layerOf(files.at(-1) ?? "");
  if (!top) return files;
  const { folder, environment } = top;
  const nearer = nearest?.nearer ?? [];
  const layers = filesFor(folder, environment);
  const withLanes = dotenvLanes(catalog).map(({ dotenv }) => dotenv);
  for (const [at, file] of layers.entries()) {
    if (withLanes.includes(file)) continue;
    const lastWeaker = files.findLastIndex((other) => layers.slice(0, at).includes(other));
    files.splice(lastWeaker + 1, 0, file);
  }
  return [...files, ...nearer.toReversed().flatMap((each) => filesFor(each, environment))];
}

export function lanesIn(catalog: Catalog, folder: string, environment: string): ServedLane[] {
  const all = dotenvLanes(catalog).filter(({ status }) => status !== "draft");
  const layers = filesFor(folder, environment).map((file) =>
    all.filter(({ dotenv }) => dotenv === file),
  );
  return layers.findLast((lanes) => lanes.length > 0) ?? [];
}

const USUAL_ENVIRONMENTS = [DEFAULT_ENVIRONMENT, "test", "staging", "production"];

async function chooseEnvironment(
  { environment, nodeEnv = "" }: Whereabouts,
  known: string[],
): Promise<string> {
  // With NODE_ENV=test, the development database would be the wrong answer.
  const isKnown = (name: string): boolean =>
    known.includes(name) || USUAL_ENVIRONMENTS.includes(name);
  if (environment === undefined) return isKnown(nodeEnv) ? nodeEnv : DEFAULT_ENVIRONMENT;
  if (isKnown(environment)) return environment;
  if (!/^(?!local$)[\w-]{1,64}$/.test(environment))
    throw usageError(
      "--env takes the MODE of a file .env.MODE",
      "try development, test or production",
    );
  // A typo would get the values of `.env` alone, which are usually those for development.
  const guess = (await import("../../text/nearest.js")).nearest(environment, known);
  if (guess === undefined) return environment;
  throw usageError(
    `no lane stands for .env.${environment}`,
    `did you mean --env ${guess}? Or name the lane`,
  );
}

export function noLaneNear(catalog: Catalog, environment: string): WardenError {
  const others = servedLanes(catalog).slice(0, 8);
  return new WardenError(
    "catalog",
    `no lane stands for a dotenv file here or above, for ${environment}`,
    `move the project's files in with \`warden import\`${others.length > 0 ? ", or name a lane:" : ""}`,
    others.map(
      ({ id, dotenv }) => `warden run ${shellWord(id)} -- COMMAND${dotenv ? `  # ${dotenv}` : ""}`,
    ),
  );
}
